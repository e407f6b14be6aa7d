//go:build linux

package sshconn

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

func startAgent(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "a")
	agent := exec.Command(lab.Tool(t, "ssh-agent"), "-D", "-a", socket)
	lab.Must(t, agent.Start())
	t.Cleanup(func() { _ = agent.Process.Kill(); _ = agent.Wait() })
	t.Setenv("SSH_AUTH_SOCK", socket)
	lab.Eventually(t, "ssh-agent answers", func() bool {
		conn, err := dialAgent(t.Context())
		return err == nil && conn.Close() == nil
	})
}

func TestKeysInEveryForm(t *testing.T) {
	home, server := lab.EmptyHome(t), lab.StartSSHD(t)
	t.Setenv("PATH", "") // no outside ssh is needed
	clean, err := os.ReadFile(server.KeyFile)
	lab.Must(t, err)
	fromPowerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
		String(strings.ReplaceAll(string(clean), "\n", "\r\n"))
	lab.Must(t, err)
	lab.WriteFiles(t, home, map[string]string{"saved": fromPowerShell, "putty.ppk": "PuTTY-User-Key-File-3: ssh-rsa\n"})

	deck := deckOf(t, server, server.Addr)
	deck.Identity = filepath.Join(home, "saved") // and readable by all
	dial(t, deck)
	deck.Identity = filepath.Join(home, "putty.ppk")
	expectDialFault(t, deck, fault.LoginRefused, "OpenSSH or PEM format")
	deck.Identity = filepath.Join(home, "missing")
	expectDialFault(t, deck, fault.LoginRefused, "missing")

	deck.Identity = ""
	expectDialFault(t, deck, fault.LoginRefused, "no usable key")
	deck.Key = clean
	dial(t, deck)

	deck.Key = nil
	lab.WriteFiles(t, home, map[string]string{".ssh/id_rsa": string(clean)})
	lab.NewKey(t, filepath.Join(home, ".ssh/id_ed25519"))
	if met, err := TryLogin(t.Context(), deck); err != nil || met.Identity != filepath.Join(home, ".ssh/id_rsa") {
		t.Errorf("among the default keys: %+v, %v", met, err)
	}
}

func TestKeyWithAPassphraseComesFromTheAgent(t *testing.T) {
	home, server := lab.EmptyHome(t), lab.StartSSHD(t)
	startAgent(t)
	lab.Run(t, home, "ssh-keygen", "-q", "-t", "rsa", "-b", "2048", "-N", "", "-f", "open")
	lab.Run(t, home, "cp", "open.pub", filepath.Join(server.Home, ".ssh/authorized_keys"))
	lab.Run(t, home, "cp", "open", "locked")
	lab.Run(t, home, "ssh-keygen", "-p", "-a", "1", "-N", "passphrase", "-f", "locked")

	deck := deckOf(t, server, server.Addr)
	deck.Identity = filepath.Join(home, "locked")
	expectDialFault(t, deck, fault.LoginRefused, `ssh-add "`+deck.Identity)

	lab.Run(t, home, "ssh-add", "open")
	for _, deck.Identity = range []string{deck.Identity, filepath.Join(home, "open.pub"), ""} {
		dial(t, deck)
	}
}

func TestAgentWithMoreKeysThanTheServerTries(t *testing.T) {
	home, server := lab.EmptyHome(t), lab.StartSSHD(t, "MaxAuthTries 2")
	startAgent(t)
	for i := range 3 {
		path := filepath.Join(home, fmt.Sprint(i))
		lab.NewKey(t, path)
		lab.Run(t, home, "ssh-add", path)
	}
	deck := deckOf(t, server, server.Addr)
	dial(t, deck)
	deck.Identity = ""
	expectDialFault(t, deck, fault.LoginRefused, "--identity FILE")
}
