package api

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/xtaci/smux"

	"deckhand/internal/fault"
	"deckhand/internal/redact"
)

// Server answers calls, by name. An error from one of its functions means that the call is still unanswered.
type Server map[string]func(context.Context, *gob.Decoder, io.Reader, *sender) error

// Stream is a handler's side of a call: it emits events, and exchanges raw bytes with Talk.
type Stream[Event any] struct {
	io.ReadWriter
	Emit func(Event)
}

// Handle makes handler the server's answer to the call.
func (c Call[Request, Event, Result]) Handle(
	server Server, handler func(context.Context, Request, Stream[Event]) (Result, error),
) {
	server[c.name] = func(ctx context.Context, decoder *gob.Decoder, in io.Reader, sender *sender) error {
		var request Request
		if err := decoder.Decode(&request); err != nil {
			return fmt.Errorf("its request cannot be decoded: %w", err)
		}
		// The stream is read all the time, so that we notice when the caller goes.
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		data, feed := io.Pipe()
		context.AfterFunc(ctx, func() { feed.CloseWithError(ctx.Err()) })
		go func() {
			_, _ = io.Copy(feed, in)
			cancel()
		}()

		out := frameWriter[Event, Result]{sender}
		badEvent := make(chan error, 1)
		emit := func(event Event) {
			err := out.send(frame[Event, Result]{Kind: eventFrame, Event: event})
			if err != nil && !errors.Is(err, errBroken) {
				select {
				case badEvent <- err:
				default: // the first is enough
				}
				cancel()
			}
		}
		result, err := handler(ctx, request, Stream[Event]{readWriter{data, out}, emit})
		if len(badEvent) > 0 {
			return fmt.Errorf("an event cannot be encoded: %w", <-badEvent)
		}
		if errors.Is(err, context.Canceled) && Connection(ctx).Err() != nil {
			err = Lost() // the agent is ending, as it does when the Deck is switched off; the caller cancelled nothing
		}
		last := frame[Event, Result]{Kind: lastFrame, Result: result}
		if err != nil {
			last.Err = fault.From(err)
		}
		if err := out.send(last); err != nil {
			return fmt.Errorf("its result cannot be encoded: %w", err)
		}
		return nil
	}
}

type frameWriter[Event, Result any] struct{ *sender }

func (w frameWriter[Event, Result]) Write(data []byte) (int, error) {
	return len(data), w.send(frame[Event, Result]{Kind: dataFrame, Data: data})
}

type connectionKey struct{}

// Connection gives a handler the context that ends with its caller's connection, rather than with the call.
func Connection(call context.Context) context.Context {
	return call.Value(connectionKey{}).(context.Context)
}

// Serve answers one connection until it ends, falls silent or ctx is done, and then waits for its calls.
// A call that fails through a bug is also told to log, with the trace if it was a panic.
func (s Server) Serve(ctx context.Context, conn io.ReadWriteCloser, log func(what, trace string)) {
	session, err := smux.Server(conn, multiplexing())
	if err != nil {
		return
	}
	var calls sync.WaitGroup
	defer calls.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = session.Close() })
	ctx = context.WithValue(ctx, connectionKey{}, ctx)
	for {
		stream, err := session.AcceptStream()
		if err != nil {
			return
		}
		calls.Go(func() {
			defer stream.Close()
			s.answer(ctx, stream, log)
		})
	}
}

// answer carries out the call on a stream. Whatever goes wrong fails that call alone.
func (s Server) answer(ctx context.Context, stream io.ReadWriter, log func(what, trace string)) {
	in, out := bufio.NewReader(brokenOnError{stream}), newSender(stream)
	decoder := gob.NewDecoder(in)
	var name string
	fail := func(why string) {
		what := fmt.Sprintf("the agent failed in the call %q: %s", name, why)
		_ = out.send(faultFrame{lastFrame, callFault(redact.Credentials().Text(what))})
	}
	defer func() {
		if value := recover(); value != nil {
			reason := fmt.Sprintf("panic: %v", value)
			firstLine, _, _ := strings.Cut(reason, "\n")
			log(fmt.Sprintf("call %q panicked", name), fmt.Sprintf("%s\n%s", firstLine, debug.Stack()))
			fail(reason)
		}
	}()

	err := decoder.Decode(&name)
	switch {
	case ctx.Err() != nil: // smux may not have acknowledged it, and the host says again what it knows to be unheard
		return
	case err != nil:
		err = fmt.Errorf("its name cannot be decoded: %w", err)
	case s[name] == nil:
		err = errors.New("there is no such call")
	default:
		err = s[name](ctx, decoder, in, out)
	}
	if err != nil && !errors.Is(err, errBroken) {
		log(fmt.Sprintf("call %q: %v", name, err), "")
		fail(err.Error())
	}
	if s[name] == nil {
		_, _ = io.Copy(io.Discard, in) // the caller reads nothing until it has written all of its request
	}
}
