//go:build linux

package devkit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"deckhand/internal/durable"
)

const approvalWait = 30 * time.Second

// Valve's own words.
const (
	badKey     = "Failed to write the ssh key"
	noSteam    = "Steam is not running"
	noApproval = "timeout - Steam did not respond to the pairing request"
)

func (s *Service) register(body string, client net.IP) (status int, reply string) {
	key, comment, ok := parseKey(body)
	refusal := badKey
	if ok {
		refusal = s.askSteam(fmt.Sprintf("Development host at IP %s key: '%s'", client, comment))
	}
	if refusal != "" {
		return http.StatusForbidden, encode(map[string]any{"error": refusal})
	}
	if err := s.authorize(key, comment); err != nil {
		return http.StatusInternalServerError, "install-ssh-key:\n" + err.Error()
	}
	return http.StatusOK, "Registered\n"
}

// parseKey takes one line with an RSA key and at least one word after it.
func parseKey(body string) (key, comment string, ok bool) {
	line := strings.TrimSuffix(body, "\n")
	words := strings.Fields(line)
	if len(body) >= maxKeyLine || !strings.HasPrefix(line, "ssh-rsa ") ||
		strings.ContainsAny(line, "\x00\n") || len(words) < 3 {
		return "", "", false
	}
	key = words[0] + " " + words[1]
	public, _, _, _, err := ssh.ParseAuthorizedKey([]byte(key))
	return key, words[2], err == nil && public.Type() == ssh.KeyAlgoRSA
}

// askSteam gives Steam's refusal, or "" for approval.
func (s *Service) askSteam(question string) (refusal string) {
	pipe, err := os.OpenFile(filepath.Join(s.Home, ".steam", "steam.pipe"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return noSteam
	}
	defer pipe.Close()
	token, err := os.ReadFile(filepath.Join(s.Home, ".steam", "steam.token"))
	if err != nil {
		return noSteam
	}
	dir, err := os.MkdirTemp(s.TempDir, "approve-")
	if err != nil {
		return err.Error()
	}
	defer os.RemoveAll(dir)
	response := filepath.Join(dir, "response")

	deadline := time.Now().Add(approvalWait)
	_ = pipe.SetWriteDeadline(deadline)
	fmt.Fprintf(pipe, "devkit-1 steam://devkit-1/%s/approve-ssh-key?response=%s&request=%s\n",
		token, url.QueryEscape(response), url.QueryEscape(question))
	for ; time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if exists(response) {
			return ""
		}
		if exists(response+".error") && !exists(response+".lock") {
			text, err := os.ReadFile(response + ".error")
			if err != nil {
				return err.Error()
			}
			return string(text)
		}
	}
	return noApproval
}

func (s *Service) authorize(key, comment string) error {
	path := filepath.Join(s.Home, ".ssh", "authorized_keys")
	keys, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if bytes.Contains(keys, []byte(key)) {
		return nil
	}
	if len(keys) > 0 && !bytes.HasSuffix(keys, []byte("\n")) {
		keys = append(keys, '\n')
	}
	return durable.WriteFile(path, fmt.Appendf(keys, "%s %s\n", key, comment), 0o600)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
