// Package devkit is the client of Valve's devkit service, the small HTTP server of a Deck in Developer Mode.
package devkit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/crypto/ssh"
)

const (
	// marker follows the key in a request from Valve's client; some services are said to insist on it.
	marker = "900b919520e4cf601998a71eec318fec"

	connectTimeout  = 4 * time.Second
	queryTimeout    = 6 * time.Second
	registerTimeout = 90 * time.Second // the service waits 30 s for the user, then starts sshd
	maxReply        = 64 << 10
)

// client uses no proxy and follows no redirect: the Deck is the only machine to hear from us.
var client = &http.Client{
	Transport: &http.Transport{
		DialContext:       (&net.Dialer{Timeout: connectTimeout}).DialContext,
		DisableKeepAlives: true,
	},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Service is one Deck's devkit service.
type Service struct {
	Address string
	Port    int
}

func (s Service) String() string { return net.JoinHostPort(s.Address, strconv.Itoa(s.Port)) }

// Properties say how to log in to the Deck.
type Properties struct {
	Login   string
	SSHPort int
	Name    string // if its settings give one

	Temporary bool // its settings say that it has a new host key each time it starts
}

// Refusal is a reply other than success.
type Refusal struct {
	Reason string // in the Deck's own words
}

func (r *Refusal) Error() string { return r.Reason }

// NotInPairingMode reports whether Steam asks for its "Pair new host" screen to be opened.
func (r *Refusal) NotInPairingMode() bool {
	return strings.Contains(strings.ToLower(r.Reason), "pairing mode")
}

// Properties asks the service about the Deck.
func (s Service) Properties(ctx context.Context) (Properties, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	reply, err := s.request(ctx, http.MethodGet, "/properties.json", "")
	if err != nil {
		return Properties{}, err
	}
	var properties struct{ Login, Settings string }
	if json.Unmarshal(reply, &properties) != nil {
		return Properties{}, errors.New("the reply is not a devkit service's")
	}
	if properties.Login == "" {
		if reply, err = s.request(ctx, http.MethodGet, "/login-name", ""); err != nil {
			return Properties{}, err
		}
		properties.Login = string(reply)
	}
	var settings struct {
		SSHPort   uint16 `json:"ssh_port"`
		Name      string `json:"name"`
		Temporary bool   `json:"temporary"`
	}
	_ = json.Unmarshal([]byte(properties.Settings), &settings) // free-form, and set by the Deck's owner
	return Properties{
		Login:     oneLine(properties.Login),
		SSHPort:   int(cmp.Or(settings.SSHPort, 22)),
		Name:      oneLine(settings.Name),
		Temporary: settings.Temporary,
	}, nil
}

// Register asks the Deck's user to let an RSA key log in, and waits for the answer.
// The Deck shows who asks, and cuts that text at its first space.
func (s Service) Register(ctx context.Context, key ssh.PublicKey, who string) error {
	ctx, cancel := context.WithTimeout(ctx, registerTimeout)
	defer cancel()
	body := fmt.Sprintf("%s devkit-client:%s %s\n",
		strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))), strings.ReplaceAll(oneLine(who), " ", "_"), marker)
	_, err := s.request(ctx, http.MethodPost, "/register", body)
	return err
}

func (s Service) request(ctx context.Context, method, path, body string) ([]byte, error) {
	target := url.URL{Scheme: "http", Host: s.String(), Path: path}
	request, err := http.NewRequestWithContext(ctx, method, target.String(), strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "text/plain")
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL, which callers say better
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil || response.StatusCode == http.StatusOK {
		return reply, err
	}
	var explained struct{ Error string }
	_ = json.Unmarshal(reply, &explained) // a failed hook's reply is plain text
	reason := oneLine(cmp.Or(explained.Error, string(reply)))
	return nil, &Refusal{Reason: fmt.Sprintf("%.300s", cmp.Or(reason, response.Status))}
}

// oneLine makes the Deck's words safe to print.
func oneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return strings.Join(words, " ")
}
