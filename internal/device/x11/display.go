//go:build linux

// Package x11 talks to the X servers of this machine.
package x11

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"regexp"
	"sync"
	"time"

	"github.com/jezek/xgb"
)

func init() { xgb.Logger = log.New(io.Discard, "", 0) }

// Display is an X server, and the file that holds its cookie.
type Display struct{ Name, Authority string }

var localName = regexp.MustCompile(`^(?:unix)?:(\d+)(?:\.\d+)?$`)

// number is "" for a display that is not on this machine, such as one that ssh forwards.
func (d Display) number() string {
	if match := localName.FindStringSubmatch(d.Name); match != nil {
		return match[1]
	}
	return ""
}

// Socket is where the server listens, or "" if that is not on this machine.
func (d Display) Socket() string {
	if d.number() == "" {
		return ""
	}
	return "/tmp/.X11-unix/X" + d.number()
}

// Conn is a connection to an X server.
type Conn struct {
	*xgb.Conn
	socket net.Conn
	atoms  sync.Map
}

// Open connects, and bounds the connection's use as Allow does.
func (d Display) Open() (*Conn, error) {
	socket, err := net.Dial("unix", d.Socket())
	if err != nil {
		return nil, fmt.Errorf("cannot reach the display %q: %w", d.Name, err)
	}
	c := &Conn{socket: socket}
	c.Allow(5 * time.Second)
	if c.Conn, err = xgb.NewConnNet(&authorised{Conn: socket, cookie: d.cookie()}); err != nil {
		_ = socket.Close()
		return nil, fmt.Errorf("cannot open the display %q: %w", d.Name, err)
	}
	return c, nil
}

// Allow makes the connection fail after this long, so that a stalled server cannot hang us.
func (c *Conn) Allow(limit time.Duration) { _ = c.socket.SetDeadline(time.Now().Add(limit)) }

const cookieProtocol = "MIT-MAGIC-COOKIE-1"

// cookie reads the authority file: records of a family, then address, display number, protocol and secret.
func (d Display) cookie() []byte {
	rest, _ := os.ReadFile(d.Authority)
	hostname, _ := os.Hostname()
	var found []byte
	for len(rest) > 2 {
		rest = rest[2:]
		var fields [4][]byte
		for i := range fields {
			if len(rest) < 2 || len(rest) < 2+int(binary.BigEndian.Uint16(rest)) {
				return found
			}
			end := 2 + int(binary.BigEndian.Uint16(rest))
			fields[i], rest = rest[2:end], rest[end:]
		}
		ours := string(fields[2]) == cookieProtocol && (len(fields[1]) == 0 || string(fields[1]) == d.number())
		if ours && (found == nil || string(fields[0]) == hostname) {
			found = fields[3]
		}
	}
	return found
}

// authorised replaces xgb's opening request, whose cookie can only come from our own environment.
type authorised struct {
	net.Conn
	cookie []byte
	opened bool
}

func (a *authorised) Write(data []byte) (int, error) {
	if a.opened {
		return a.Conn.Write(data)
	}
	a.opened = true
	protocol := []byte(cookieProtocol)
	if a.cookie == nil {
		protocol = nil
	}
	request := bytes.Clone(data[:12])
	xgb.Put16(request[6:], uint16(len(protocol)))
	xgb.Put16(request[8:], uint16(len(a.cookie)))
	for _, part := range [][]byte{protocol, a.cookie} {
		request = append(append(request, part...), make([]byte, xgb.Pad(len(part))-len(part))...)
	}
	_, err := a.Conn.Write(request)
	return len(data), err
}
