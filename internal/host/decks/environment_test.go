package decks

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

func TestKeyAsSecretStoresMangleIt(t *testing.T) {
	home := lab.EmptyHome(t)
	path := filepath.Join(home, "key")
	t.Setenv("DECKHAND_SSH", "ci@192.0.2.1:2222")
	t.Setenv("DECKHAND_SSH_HOST_KEY", Pin(lab.NewKey(t, path)))
	clean, err := os.ReadFile(path)
	lab.Must(t, err)
	text := string(clean)

	for _, secret := range []string{
		text, strings.TrimSpace(text), strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", `\n`),
		`"` + strings.ReplaceAll(text, "\n", `\r\n`) + `"`, "\ufeff" + strings.ReplaceAll(text, "\n", "\n    "),
	} {
		t.Setenv("DECKHAND_SSH_KEY", secret)
		if deck, err := Choose(""); err != nil || string(deck.Key) != text || deck.SSHAddress() != "192.0.2.1:2222" {
			t.Errorf("%q: %+v, %v", secret, deck, err)
		}
	}
	for _, typed := range []string{path, "~/key\n"} {
		t.Setenv("DECKHAND_SSH_KEY", typed)
		if deck, err := Choose(""); err != nil || deck.Identity != path {
			t.Errorf("%q: %+v, %v", typed, deck, err)
		}
	}
	body := strings.Split(text, "\n")[1]
	t.Setenv("DECKHAND_SSH_KEY", body)
	if _, err := Choose(""); !fault.Is(err, fault.Usage) || strings.Contains(err.Error(), body) {
		t.Errorf("half a key: %v", err)
	}
	if _, err := os.Stat(filepath.Join(home, "state")); err == nil {
		t.Error("something was stored")
	}
}

func TestHostKeyFromTheEnvironment(t *testing.T) {
	home := lab.EmptyHome(t)
	add(t, "192.0.2.9", "stored", "")
	key, other := lab.NewKey(t, filepath.Join(home, "a")), lab.NewKey(t, filepath.Join(home, "b"))
	t.Setenv("DECKHAND_SSH", "ci@deck.test")
	for _, value := range []string{
		Pin(key) + " root@steamdeck\r\n",
		ssh.FingerprintSHA256(key),
		"256 " + ssh.FingerprintSHA256(key) + " root@steamdeck (ED25519)",
		`# 192.0.2.1:22 SSH-2.0-OpenSSH_9.9\n192.0.2.1 ` + Pin(key),
		"[192.0.2.1]:2222 " + Pin(key),
		"other.test " + Pin(other) + "\ndeck.test " + Pin(key),
	} {
		t.Setenv("DECKHAND_SSH_HOST_KEY", value)
		if deck, err := Choose(""); err != nil || !deck.Trusts(key) || deck.Trusts(other) || deck.Searchable() {
			t.Errorf("%q: %+v, %v", value, deck, err)
		}
	}
	for _, value := range []string{"", "yes", "SHA256:short"} {
		t.Setenv("DECKHAND_SSH_HOST_KEY", value)
		if _, err := Choose(""); !fault.Is(err, fault.Usage) {
			t.Errorf("%q: %v", value, err)
		}
	}
	if deck, err := Choose("steamdeck"); err != nil || deck.FromEnvironment {
		t.Errorf("a name should beat the environment: %+v, %v", deck, err)
	}
}
