package sshconn

import (
	"cmp"
	"context"
	"os"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/term"

	"deckhand/internal/pause"
)

// The size is polled because Windows has no signal for it.
const resizeInterval = 200 * time.Millisecond

// terminal returns the stream as a file if it is a terminal, else nil.
func terminal(stream any) *os.File {
	if file, ok := stream.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return file
	}
	return nil
}

// attachTerminal gives the session a pty that follows the user's window, and hands it every key.
func attachTerminal(ctx context.Context, session *ssh.Session, keyboard, screen *os.File) (restore func(), err error) {
	screen = cmp.Or(screen, keyboard)
	window := int(screen.Fd())
	size := func() (width, height int) {
		width, height, _ = term.GetSize(window)
		return cmp.Or(width, 80), cmp.Or(height, 24)
	}
	width, height := size()
	if err := session.RequestPty(cmp.Or(os.Getenv("TERM"), "xterm-256color"), height, width, nil); err != nil {
		return nil, err
	}
	cooked, err := term.MakeRaw(int(keyboard.Fd()))
	if err != nil {
		return nil, err
	}
	restoreScreen := enableEscapes(screen)

	go func() {
		for pause.For(ctx, resizeInterval) == nil {
			if w, h := size(); w != width || h != height {
				width, height = w, h
				_ = session.WindowChange(height, width) // a lost connection ends the session anyway
			}
		}
	}()
	return func() {
		restoreScreen()
		_ = term.Restore(int(keyboard.Fd()), cooked)
	}, nil
}
