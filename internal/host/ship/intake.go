package ship

import (
	"context"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/glitchless"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
)

// Intake asks that a game report to a Glitchless server.
type Intake struct {
	On  bool   `json:"glitchless,omitempty"` // to the one on this computer
	URL string `json:"intake,omitempty"`     // to this one
}

const healthLimit = 3 * time.Second

// CheckIntake finds out what it can without a Deck, so that no build is waited for in vain.
func (i Intake) CheckIntake(ctx context.Context) error {
	if i.URL != "" {
		_, err := i.parseURL()
		return err
	} else if !i.On {
		return nil
	}
	local := onThisComputer("127.0.0.1")
	if err := glitchless.Health(ctx, local, healthLimit); err != nil && ctx.Err() == nil {
		return fault.New(fault.NoIntake, "no Glitchless server answers at %s: %w", local, err).
			Fix("Start it with `npm run server` in the Glitchless repository, or name another with --glitchless-intake.")
	}
	return ctx.Err()
}

// ReachIntake returns the URL for the game, once the Deck has had an answer from it, or "" if none was asked for.
func (i Intake) ReachIntake(ctx context.Context, deck *session.Session, report progress.Func) (server string, err error) {
	remedy := "Check the URL, and that the Deck is on a network that reaches it."
	switch {
	case i.URL != "":
		server, err = i.parseURL()
	case i.On:
		server, err = serverFor(ctx, deck.Deck)
		remedy = "Allow incoming connections to Node: on macOS in System Settings > Network > Firewall > Options; " +
			"on Windows, allow Node.js on private networks; on Linux, open that port."
	}
	if server == "" || err != nil {
		return "", err
	}
	if _, err = session.Do(ctx, deck, api.ReachIntake, server, nil, report); !fault.Is(err, fault.Failed) {
		return server, err
	}
	if parsed, _ := url.Parse(server); i.URL != "" && decks.Loopback(parsed.Hostname()) {
		remedy = "On the Deck, that address is the Deck itself. For a server on this computer, use --glitchless."
	}
	return "", fault.New(fault.NoIntake, "the Deck cannot reach the Glitchless server at %s: %w", server, err).
		Fix("%s", remedy)
}

func (i Intake) parseURL() (string, error) {
	text := strings.TrimSpace(i.URL)
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "", fault.New(fault.Usage, "%q is not the URL of a server", i.URL).Fix("Write it as http://HOST:7777.")
	}
	return strings.TrimSuffix(parsed.String(), "/"), nil
}

// serverFor is this computer's server, at the address from which we reach the Deck.
func serverFor(ctx context.Context, deck decks.Deck) (string, error) {
	// A UDP socket sends nothing when it connects, but has the system choose the route.
	route, err := new(net.Dialer).DialContext(ctx, "udp4", net.JoinHostPort(deck.Address, glitchless.Port))
	if err != nil {
		return "", fault.New(fault.NoIntake, "this computer has no IPv4 address that faces %s: %w", deck.Name, err).
			Fix("Name the server with --glitchless-intake.")
	}
	defer route.Close()
	server := onThisComputer(route.LocalAddr().(*net.UDPAddr).IP.String())
	if err := glitchless.Health(ctx, server, healthLimit); err != nil {
		return "", fault.New(fault.NoIntake,
			"the Glitchless server answers on localhost but not at %s, where the Deck would find it: %w", server, err).
			Fix("Have it listen on 0.0.0.0 rather than 127.0.0.1.")
	}
	return server, nil
}

func onThisComputer(address string) string {
	port := glitchless.Port
	if parsed, err := url.Parse(os.Getenv("GLITCHLESS_URL")); err == nil && parsed.Port() != "" {
		port = parsed.Port()
	}
	return "http://" + net.JoinHostPort(address, port)
}
