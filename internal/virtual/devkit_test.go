//go:build linux

package virtual_test

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"deckhand/internal/lab"
	"deckhand/internal/virtual"
)

func get(path string) string { return "GET " + path + " HTTP/1.1\r\nHost: deck\r\n\r\n" }

func TestDevkitDescribesTheDeck(t *testing.T) {
	t.Parallel()
	deck := start(t, virtual.Options{Name: "bench"})
	var properties struct{ Login, Settings string }
	var settings struct {
		SSHPort int `json:"ssh_port"`
		Name    string
	}
	_, body, _ := strings.Cut(deck.http(get("/properties.json")), "\r\n\r\n")
	lab.Must(t, json.Unmarshal([]byte(body), &properties))
	lab.Must(t, json.Unmarshal([]byte(properties.Settings), &settings))
	if properties.Login != "deck" || settings.Name != "bench" || fmt.Sprint("127.0.0.1:", settings.SSHPort) != deck.Address {
		t.Errorf("got %s", body)
	}
	wantText(t, deck.http(get("/login-name")), "\r\n\r\ndeck")
	wantText(t, deck.http(get("/?command=ping")), "\r\n\r\npong\n")
	wantText(t, deck.http(get("/?command=other")), "HTTP/1.0 404")
}

func TestRegisterIsAsPickyAsValves(t *testing.T) {
	t.Parallel()
	deck := start(t, virtual.Options{})
	edKey, _, err := ed25519.GenerateKey(nil)
	lab.Must(t, err)
	rsaKey, line := publicKey(t, &clientKey().PublicKey), keyLine(t)
	for _, body := range []string{
		"", rsaKey + "\n", line + line, rsaKey + " a\x00b", "ssh-rsa AAAA comment", rsaKey + " " + strings.Repeat("x", 64<<10),
		publicKey(t, edKey) + " comment", strings.Replace(publicKey(t, edKey), "ssh-ed25519", "ssh-rsa", 1) + " comment",
	} {
		wantText(t, deck.register(body), "HTTP/1.0 403", "text/plain", `{"error":"Failed to write the ssh key"}`)
	}
	chunked := fmt.Sprintf("POST /register HTTP/1.1\r\nHost: deck\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", len(line), line)
	if reply := deck.http(chunked); reply != "" {
		t.Errorf("a chunked request got %q", reply)
	}
	wantText(t, deck.http(strings.Replace(registration(line), "Host:", "Origin: null\r\nHost:", 1)), "HTTP/1.0 403")
	if keys := deck.read(".ssh/authorized_keys"); keys != "" {
		t.Fatalf("authorized: %s", keys)
	}

	deck.paired().paired()
	if keys, want := deck.read(".ssh/authorized_keys"), rsaKey+" devkit-client:dev@desk\n"; keys != want {
		t.Errorf("got %q, want %q", keys, want)
	}
}

func TestRehearsedRefusals(t *testing.T) {
	t.Parallel()
	for options, text := range map[virtual.Options]string{
		{Pairing: "decline"}: "declined",
		{Pairing: "closed"}:  "please put the Steam client in pairing mode",
		{NoSteam: true}:      "Steam is not running",
	} {
		deck := start(t, options)
		wantText(t, deck.register(keyLine(t)), "HTTP/1.0 403", text)
		if deck.ssh("true").Run() == nil {
			t.Errorf("%+v: the key was let in", options)
		}
	}
}

func TestPendingPairingHoldsUpOtherRequests(t *testing.T) {
	t.Parallel()
	deck := start(t, virtual.Options{}).paired()
	runtime, steam := deck.run("echo $XDG_RUNTIME_DIR"), number(t, deck.read(".steam/steam.pid"))
	lab.Must(t, syscall.Kill(steam, syscall.SIGSTOP))
	fmt.Fprint(deck.dial(), registration(keyLine(t)))
	lab.Eventually(t, "Steam is asked", func() bool { return deck.run("ls "+runtime) != "" })

	ping := deck.dial()
	fmt.Fprint(ping, get("/?command=ping"))
	lab.Must(t, ping.SetReadDeadline(time.Now().Add(100*time.Millisecond)))
	if early, _ := io.ReadAll(ping); len(early) > 0 {
		t.Errorf("answered out of turn: %s", early)
	}
	lab.Must(t, syscall.Kill(steam, syscall.SIGCONT))
	lab.Must(t, ping.SetReadDeadline(time.Now().Add(time.Minute)))
	late, _ := io.ReadAll(ping)
	wantText(t, string(late), "pong")
}
