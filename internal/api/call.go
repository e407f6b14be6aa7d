// Package api is the calls between the host and the agent. The two always come
// from one build, so the protocol is private and has no versions.
//
// A connection carries one stream for each call. The host writes the call's
// name and request, then any raw bytes; the agent writes frames. Closing the
// stream cancels the call.
package api

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/xtaci/smux"

	"deckhand/internal/fault"
)

// Call declares an operation of the agent with its request, event and result types.
type Call[Request, Event, Result any] struct{ name string }

// None stands for a request, event or result that a call does not have.
type None struct{}

type frameKind uint8

const (
	eventFrame frameKind = iota
	dataFrame
	lastFrame
)

type frame[Event, Result any] struct {
	Kind   frameKind
	Event  Event
	Data   []byte
	Result Result
	Err    *fault.Error
}

// faultFrame ends a call of any types, even ones that cannot be encoded: gob matches a frame's fields by name.
type faultFrame struct {
	Kind frameKind
	Err  *fault.Error
}

// Silence is how long a peer may say nothing before it counts as gone; noticing
// can take twice that. Neither ssh nor TCP notices a Deck that falls asleep.
const Silence = 5 * time.Second

func multiplexing() *smux.Config {
	return &smux.Config{
		Version:           2, // flow control for each stream, so that a file holds up nothing else
		KeepAliveInterval: time.Second,
		KeepAliveTimeout:  Silence,
		MaxFrameSize:      32<<10 - 8, // with its header, one ssh packet
		MaxStreamBuffer:   4 << 20,
		MaxReceiveBuffer:  32 << 20,
	}
}

// sender writes values from any goroutine. Gob makes a write of each type that it describes, and
// unbuffered each would be a packet, which sshd holds back until the one before is acknowledged.
type sender struct {
	mutex   sync.Mutex
	buffer  *bufio.Writer
	encoder *gob.Encoder
}

func newSender(stream io.ReadWriter) *sender {
	buffer := bufio.NewWriter(brokenOnError{stream})
	return &sender{buffer: buffer, encoder: gob.NewEncoder(buffer)}
}

// send fails with errBroken, or else because a value cannot be encoded.
func (s *sender) send(values ...any) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, value := range values {
		if err := s.encoder.Encode(value); err != nil {
			return err
		}
	}
	return s.buffer.Flush()
}

var errBroken = errors.New("the call has ended")

// brokenOnError tells a stream's own errors from those of whatever encodes or decodes on it.
type brokenOnError struct{ stream io.ReadWriter }

func (b brokenOnError) Read(into []byte) (int, error)  { return broken(b.stream.Read(into)) }
func (b brokenOnError) Write(data []byte) (int, error) { return broken(b.stream.Write(data)) }

func broken(n int, err error) (int, error) {
	if err != nil {
		err = errBroken
	}
	return n, err
}

type readWriter struct {
	io.Reader
	io.Writer
}
