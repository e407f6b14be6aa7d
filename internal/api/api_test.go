package api

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"testing"

	"deckhand/internal/fault"
)

var echo = Call[string, int, string]{"echo"}

func connect(t *testing.T, handler func(context.Context, string, Stream[int]) (string, error)) (*Client, net.Conn) {
	server := Server{}
	echo.Handle(server, handler)
	return connectTo(t, server, func(what, _ string) { t.Errorf("logged as a fault: %s", what) })
}

func connectTo(t *testing.T, server Server, log func(what, trace string)) (*Client, net.Conn) {
	near, far := net.Pipe()
	go server.Serve(t.Context(), far, log)
	client, err := NewClient(near, Lost)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return client, far
}

func TestEventsResultsAndErrorsCross(t *testing.T) {
	client, _ := connect(t, func(_ context.Context, request string, stream Stream[int]) (string, error) {
		stream.Emit(0)
		stream.Emit(1)
		return request, fault.New(fault.Busy, "why").Fix("how")
	})
	var events []int
	result, err := echo.Do(t.Context(), client, "any \xff bytes", func(n int) { events = append(events, n) })
	if got := fault.From(err); result != "any \xff bytes" || !slices.Equal(events, []int{0, 1}) ||
		got.Code != fault.Busy || got.Message != "why" || got.Remedy != "how" {
		t.Errorf("%q %v %+v", result, events, got)
	}
}

func TestCancellingACallCancelsItsHandler(t *testing.T) {
	ended := make(chan struct{})
	client, _ := connect(t, func(ctx context.Context, _ string, stream Stream[int]) (string, error) {
		stream.Emit(1)
		<-ctx.Done()
		close(ended)
		return "", nil
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := echo.Do(ctx, client, "", func(int) { cancel() }); !errors.Is(err, context.Canceled) ||
		client.Closed() {
		t.Errorf("%v, closed = %v", err, client.Closed())
	}
	<-ended
}

func TestACancelledCallGivesItsCauseThoughTheAgentAnswersFirst(t *testing.T) {
	client, _ := connect(t, func(_ context.Context, _ string, stream Stream[int]) (string, error) {
		stream.Emit(1)
		return "", context.Canceled
	})
	for range 200 {
		ctx, cancel := context.WithCancelCause(t.Context())
		_, err := echo.Do(ctx, client, "", func(int) { cancel(fault.New(fault.BadBuild, "why")) })
		if cancel(nil); !fault.Is(err, fault.BadBuild) {
			t.Fatal(err)
		}
	}
}

func TestABlockedUploadHoldsUpNothingAndGetsTheHandlersError(t *testing.T) {
	stalled, refuse := make(chan struct{}), make(chan struct{})
	client, _ := connect(t, func(_ context.Context, request string, _ Stream[int]) (string, error) {
		if request == "upload" {
			close(stalled)
			<-refuse
			return "", fault.New(fault.DiskFull, "full")
		}
		return request, nil
	})
	go func() {
		<-stalled
		if result, err := echo.Do(t.Context(), client, "quick", nil); result != "quick" {
			t.Error(err)
		}
		close(refuse)
	}()
	_, err := echo.Talk(t.Context(), client, "upload", nil, func(conn io.ReadWriter) error {
		_, err := conn.Write(make([]byte, 64<<20))
		return err
	})
	if !fault.Is(err, fault.DiskFull) {
		t.Errorf("got %v", err)
	}
}

func TestABrokenLinkIsReportedAsOne(t *testing.T) {
	client, far := connect(t, func(ctx context.Context, _ string, stream Stream[int]) (string, error) {
		stream.Emit(1)
		<-ctx.Done()
		return "", nil
	})
	if _, err := echo.Do(t.Context(), client, "", func(int) { far.Close() }); !fault.Is(err, fault.Unreachable) ||
		!client.Closed() {
		t.Errorf("%v, closed = %v", err, client.Closed())
	}
}
