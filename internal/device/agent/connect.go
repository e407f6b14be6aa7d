//go:build linux

package agent

import (
	"context"
	"io"
	"net"
	"os"
	"time"

	"deckhand/internal/device/service"
	"deckhand/internal/fault"
	"deckhand/internal/pause"
)

// Connect joins in and out to this build's agent, starting it if need be. It is
// how a host gets in the first time, and every time where sshd forbids forwarding.
func Connect(ctx context.Context, in io.Reader, out io.Writer) error {
	id, err := identify()
	if err != nil {
		return err
	}
	conn, err := net.Dial("unix", id.socket)
	if err != nil {
		if conn, err = start(ctx, id); err != nil {
			return err
		}
	}
	defer conn.Close()
	ctx, done := context.WithCancel(ctx)
	defer done()
	relay := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		done()
	}
	go relay(conn, in)
	go relay(out, conn)
	<-ctx.Done()
	return nil
}

func start(ctx context.Context, id identity) (net.Conn, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// Another try is for an agent that was on its way out, and still held the lock.
	for range 3 {
		if err := service.Start(ctx, "agent", []string{self, "agent"}, nil); err != nil {
			return nil, err
		}
		var conn net.Conn
		started, err := pause.Until(ctx, 2*time.Millisecond, 5*time.Second, func() bool {
			conn, _ = net.Dial("unix", id.socket)
			return conn != nil
		})
		if started || err != nil {
			return conn, err
		}
	}
	return nil, fault.New(fault.NoAgent, "the agent did not start").
		Fix("Run `%s agent` on that machine to see why.", self)
}
