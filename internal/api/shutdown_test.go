package api

import (
	"context"
	"net"
	"sync/atomic"
	"testing"

	"deckhand/internal/fault"
)

func TestAnAgentThatEndsIsLostAndHasCancelledNothing(t *testing.T) {
	for range 200 { // the answer races with the closing of the connection
		life, end := context.WithCancel(t.Context())
		server := Server{}
		echo.Handle(server, func(ctx context.Context, _ string, _ Stream[int]) (string, error) {
			end()
			return "", ctx.Err()
		})
		near, far := net.Pipe()
		go server.Serve(life, far, func(string, string) {})
		client, err := NewClient(near, Lost)
		if err != nil {
			t.Fatal(err)
		}
		_, err = echo.Do(t.Context(), client, "", nil)
		client.Close()
		if !fault.Is(err, fault.Unreachable) {
			t.Fatalf("got %v", err)
		}
	}
}

type overheard struct {
	net.Conn
	spoke atomic.Bool
}

func (o *overheard) Write(data []byte) (int, error) {
	defer o.spoke.Store(true)
	return o.Conn.Write(data)
}

// A shared login takes a dead agent that said nothing to have done nothing. It is smux that speaks, to open its window.
func TestAnAgentSpeaksBeforeItBeginsACall(t *testing.T) {
	near, far := net.Pipe()
	agent, server := &overheard{Conn: far}, Server{}
	echo.Handle(server, func(context.Context, string, Stream[int]) (string, error) {
		if !agent.spoke.Load() {
			t.Error("it has said nothing")
		}
		return "", nil
	})
	go server.Serve(t.Context(), agent, func(string, string) {})
	client, err := NewClient(near, Lost)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if _, err := echo.Do(t.Context(), client, "", nil); err != nil {
		t.Error(err)
	}
}
