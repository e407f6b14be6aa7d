package sshconn

import (
	"context"
	"net"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"
)

// quickAckConn acknowledges what it reads at once. sshd leaves Nagle's algorithm
// on until a session starts, so it holds back a small packet until the one
// before is acknowledged, and a delayed ACK then costs 40 ms or more.
type quickAckConn struct {
	net.Conn
	socket   syscall.RawConn
	answered bool
}

// dialTCP returns a connection with the deadlines of a login, which the caller lifts.
func dialTCP(ctx context.Context, address string) (net.Conn, error) {
	deadline := time.Now().Add(answerTimeout)
	conn, err := (&net.Dialer{Deadline: deadline}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	socket, err := conn.(*net.TCPConn).SyscallConn()
	if err == nil {
		err = conn.SetDeadline(deadline)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	_ = socket.Control(stopDelayingAcks) // only speed depends on it
	return &quickAckConn{Conn: conn, socket: socket}, nil
}

func (c *quickAckConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err != nil {
		return n, err
	}
	if delayedAcksResume {
		_ = c.socket.Control(stopDelayingAcks)
	}
	if !c.answered {
		c.answered = true
		err = c.SetDeadline(time.Now().Add(loginTimeout))
	}
	return n, err
}

// acknowledged sends a packet back for each request that wants no reply. sshd makes
// one right after the login and holds our first answer behind it, and a packet
// carries the ACK even through a tunnel, which our socket's options do not reach.
func acknowledged(conn ssh.Conn, requests <-chan *ssh.Request) <-chan *ssh.Request {
	passed := make(chan *ssh.Request)
	go func() {
		defer close(passed)
		for request := range requests {
			if !request.WantReply {
				_, _, _ = conn.SendRequest("keepalive@openssh.com", false, nil)
			}
			passed <- request
		}
	}()
	return passed
}
