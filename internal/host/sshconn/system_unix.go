//go:build unix

package sshconn

import (
	"context"
	"net"
	"os"
	"syscall"
)

const errRefused = syscall.ECONNREFUSED

func dialAgent(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", os.Getenv("SSH_AUTH_SOCK"))
}

// enableEscapes has nothing to do: a Unix terminal always acts on them.
func enableEscapes(*os.File) (restore func()) { return func() {} }
