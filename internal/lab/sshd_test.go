//go:build linux

package lab_test

import (
	"os"
	"slices"
	"syscall"
	"testing"

	"golang.org/x/crypto/ssh"

	"deckhand/internal/lab"
)

func login(t *testing.T, server *lab.SSHD, hostKey ssh.PublicKey) (*ssh.Client, error) {
	t.Helper()
	pem, err := os.ReadFile(server.KeyFile)
	lab.Must(t, err)
	key, err := ssh.ParsePrivateKey(pem)
	lab.Must(t, err)
	return ssh.Dial("tcp", server.Addr, &ssh.ClientConfig{
		User: server.User, Auth: []ssh.AuthMethod{ssh.PublicKeys(key)},
		HostKeyCallback: ssh.FixedHostKey(hostKey), HostKeyAlgorithms: []string{hostKey.Type()},
	})
}

func runOn(t *testing.T, server *lab.SSHD, command string) string {
	t.Helper()
	client, err := login(t, server, server.HostKey)
	lab.Must(t, err)
	defer client.Close()
	session, err := client.NewSession()
	lab.Must(t, err)
	out, err := session.CombinedOutput(command)
	lab.Must(t, err)
	return string(out)
}

func TestSSHDKeepsToItsOwnHome(t *testing.T) {
	server := lab.StartSSHD(t)
	got := runOn(t, server, `echo ~; pwd; ls -A "$XDG_RUNTIME_DIR"`)
	if want := server.Home + "\n" + server.Home + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSSHDEndsItsDaemons(t *testing.T) {
	lab.Needs(t, "sshd")
	pid := 0
	t.Run("a test that leaves one", func(t *testing.T) {
		server := lab.StartSSHD(t)
		runOn(t, server, "setsid sleep 600 >/dev/null 2>&1 &")
		lab.Eventually(t, "the daemon is listed", func() bool {
			for _, process := range server.Processes() {
				if slices.Equal(process.Argv, []string{"sleep", "600"}) {
					pid = process.PID
				}
			}
			return pid != 0
		})
	})
	lab.Eventually(t, "the daemon is gone", func() bool { return syscall.Kill(pid, 0) != nil })
}

func TestSSHDRestartsAsAnotherMachine(t *testing.T) {
	server := lab.StartSSHD(t)
	oldKey := server.HostKey
	client, err := login(t, server, oldKey)
	lab.Must(t, err)
	server.RestartWithNewHostKeys()
	_ = client.Wait()
	if _, err := login(t, server, oldKey); err == nil {
		t.Error("the old host key still answers")
	}
	runOn(t, server, "true")
}
