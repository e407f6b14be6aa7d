package link

import (
	"context"
	"io"
	"net"
	"os/exec"

	"golang.org/x/crypto/ssh"

	"deckhand/internal/host/decks"
	"deckhand/internal/host/sshconn"
	"deckhand/internal/progress"
)

// machine is a login on the Deck. Closing it ends whatever it started.
type machine interface {
	dial(socket string) (net.Conn, error)
	// run runs a line of sh, which holds no single quote, and returns when it has ended.
	run(script string, stdin io.Reader, stdout, stderr io.Writer) error
	io.Closer
}

func login(ctx context.Context, deck decks.Deck, report progress.Func) (machine, error) {
	if deck.Local() {
		life, end := context.WithCancel(context.Background())
		return local{life, end}, nil
	}
	client, err := sshconn.Dial(ctx, deck, report)
	return remote{client}, err
}

type remote struct{ *ssh.Client }

func (r remote) dial(socket string) (net.Conn, error) { return r.Dial("unix", socket) }

func (r remote) run(script string, stdin io.Reader, stdout, stderr io.Writer) error {
	session, err := r.NewSession()
	if err != nil {
		return err
	}
	defer session.Close()
	session.Stdout, session.Stderr = stdout, stderr
	in, err := session.StdinPipe()
	if err != nil {
		return err
	}
	// The login shell may be fish or csh, and single quotes mean the same in all.
	if err := session.Start("/bin/sh -c '" + script + "'"); err != nil {
		return err
	}
	go feed(in, stdin)
	return session.Wait()
}

type local struct {
	life context.Context
	end  context.CancelFunc
}

func (l local) dial(socket string) (net.Conn, error) {
	conn, err := net.Dial("unix", socket)
	if err == nil {
		context.AfterFunc(l.life, func() { _ = conn.Close() })
	}
	return conn, err
}

func (l local) run(script string, stdin io.Reader, stdout, stderr io.Writer) error {
	cmd := exec.CommandContext(l.life, "/bin/sh", "-c", script)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go feed(in, stdin)
	return cmd.Run()
}

func (l local) Close() error {
	l.end()
	return nil
}

// feed stands in for a command's Stdin field, with which waiting for it would also wait for its input to end.
func feed(to io.WriteCloser, from io.Reader) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}
