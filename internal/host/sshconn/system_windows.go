package sshconn

import (
	"context"
	"net"
	"os"
	"strings"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"
)

const errRefused = windows.WSAECONNREFUSED

func dialAgent(ctx context.Context) (net.Conn, error) {
	pipe := strings.ReplaceAll(os.Getenv("SSH_AUTH_SOCK"), "/", `\`)
	if !strings.HasPrefix(pipe, `\\.\pipe\`) { // unset, or Git Bash's emulated socket
		pipe = `\\.\pipe\openssh-ssh-agent`
	}
	return winio.DialPipeContext(ctx, pipe)
}

// enableEscapes makes the console act on the remote terminal's escape sequences.
func enableEscapes(screen *os.File) (restore func()) {
	console := windows.Handle(screen.Fd())
	var mode uint32
	if windows.GetConsoleMode(console, &mode) != nil {
		return func() {}
	}
	_ = windows.SetConsoleMode(console,
		mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING|windows.DISABLE_NEWLINE_AUTO_RETURN)
	return func() { _ = windows.SetConsoleMode(console, mode) }
}
