//go:build linux

package x11

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// Probe tells whether a server is answering. It waits on the caller's own thread, so no other can delay it.
type Probe struct{ socket int }

// Probe takes over the socket, and closes the Conn.
func (c *Conn) Probe() (*Probe, error) {
	defer c.DiscardEvents() // until xgb has let go of the socket
	defer c.Close()
	socket, err := c.copySocket()
	if err != nil {
		return nil, err
	}
	return &Probe{socket}, nil
}

// Ping returns when the server has answered a request, has gone, or has been silent until the limit.
func (p *Probe) Ping(limit time.Duration) {
	var unread [1024]byte
	_, _ = unix.Read(p.socket, unread[:]) // the last answer, and any events
	getInputFocus := []byte{43, 0, 1, 0}
	if unix.Send(p.socket, getInputFocus, unix.MSG_NOSIGNAL) != nil {
		return
	}
	readable := []unix.PollFd{{Fd: int32(p.socket), Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(readable, int(limit.Milliseconds())); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

// Close ends the connection.
func (p *Probe) Close() { _ = unix.Close(p.socket) }
