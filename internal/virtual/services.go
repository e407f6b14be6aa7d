//go:build linux

package virtual

import (
	"bufio"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	"deckhand/internal/peer"
	"deckhand/internal/virtual/devkit"
	"deckhand/internal/virtual/sshd"
)

// greetingWait is how long a client may stay silent before it is taken for one that waits for ssh's banner.
const greetingWait = 2 * time.Second

type servicesConfig struct {
	Options
	TemporaryHome bool
}

// runServices serves HTTP and ssh on one port, so that one address is all there is to keep stable.
func runServices(config servicesConfig, ready func(address string)) error {
	state := filepath.Join(config.Home, stateFolder)
	shells, err := sshd.New(login, config.Home, filepath.Join(state, "ssh_host_ed25519_key"))
	if err != nil {
		return err
	}
	listener, err := listen(config.Listen, filepath.Join(state, "port.json"))
	if err != nil {
		return err
	}
	pairing := &devkit.Service{
		Home: config.Home, Login: login, Name: config.Name, TempDir: os.Getenv("XDG_RUNTIME_DIR"),
		SSHPort: listener.Addr().(*net.TCPAddr).Port, Temporary: config.TemporaryHome,
	}
	ready(listener.Addr().String())
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go func() {
			defer conn.Close()
			if !peer.IsOwnUser(conn) {
				return
			}
			peeked := peekedConn{conn, bufio.NewReader(conn)}
			if peeked.speaksSSH() {
				shells.Serve(peeked)
			} else {
				pairing.Serve(peeked)
			}
		}()
	}
}

type peekedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c peekedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

func (c peekedConn) speaksSSH() bool {
	_ = c.SetReadDeadline(time.Now().Add(greetingWait))
	greeting, err := c.reader.Peek(len("SSH-"))
	_ = c.SetReadDeadline(time.Time{})
	return string(greeting) == "SSH-" || errors.Is(err, os.ErrDeadlineExceeded)
}
