package api

import (
	"context"
	"net"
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
