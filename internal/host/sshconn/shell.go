package sshconn

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"deckhand/internal/fault"
	"deckhand/internal/pause"
)

const (
	keepaliveInterval = 2 * time.Second
	keepaliveTimeout  = 15 * time.Second
	closeDelay        = time.Second
)

// Shell runs a command on the Deck, or a login shell if there is none, and returns
// its exit status. As with ssh, the words are joined by spaces for the Deck's shell to read.
// When the context ends or the Deck stops answering, Shell closes the client.
func Shell(
	ctx context.Context, client *ssh.Client, command []string, stdin io.Reader, stdout, stderr io.Writer,
) (int, error) {
	ctx, lost := context.WithCancelCause(ctx)
	defer lost(nil)
	go keepAlive(ctx, client, lost)
	// Closing the connection is what frees a call that waits on a silent Deck.
	defer context.AfterFunc(ctx, func() { time.AfterFunc(closeDelay, func() { client.Close() }) })()

	err := runSession(ctx, client, command, stdin, stdout, stderr)
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		return exit.ExitStatus(), nil
	}
	if _, cut := errors.AsType[*ssh.ExitMissingError](err); cut || errors.Is(err, io.EOF) {
		return 0, connectionLost()
	}
	return 0, err
}

func runSession(
	ctx context.Context, client *ssh.Client, command []string, stdin io.Reader, stdout, stderr io.Writer,
) error {
	session, err := client.NewSession()
	if err != nil {
		return err
	}
	defer session.Close()
	session.Stdin, session.Stdout, session.Stderr = stdin, stdout, stderr

	// A pty would turn LF into CRLF in a command's redirected output.
	keyboard, screen := terminal(stdin), terminal(stdout)
	if keyboard != nil && (screen != nil || len(command) == 0) {
		restore, err := attachTerminal(ctx, session, keyboard, screen)
		if err != nil {
			return err
		}
		defer restore()
	}
	if len(command) == 0 {
		err = session.Shell()
	} else {
		err = session.Start(strings.Join(command, " "))
	}
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = session.Signal(ssh.SIGHUP) })()
	return session.Wait()
}

// keepAlive notices a Deck that went to sleep, which TCP alone takes many minutes to do.
func keepAlive(ctx context.Context, client *ssh.Client, lost context.CancelCauseFunc) {
	for pause.For(ctx, keepaliveInterval) == nil {
		silent := time.AfterFunc(keepaliveTimeout, func() { lost(connectionLost()) })
		_, _, err := client.SendRequest("keepalive@openssh.com", true, nil)
		silent.Stop()
		if err != nil {
			return
		}
	}
}

func connectionLost() error {
	return fault.New(fault.Unreachable, "lost the connection to the Deck").
		Fix("Wake the Deck and check that it is on this network.")
}
