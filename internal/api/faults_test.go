package api

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	"deckhand/internal/fault"
)

// awkward crosses as text, and fails at the end that it names.
type awkward struct{ FailsIn string }

func (a awkward) GobEncode() ([]byte, error) {
	if a.FailsIn == "encode" {
		return nil, errors.New("will not go")
	}
	return []byte(a.FailsIn), nil
}

func (a *awkward) GobDecode(data []byte) error {
	if a.FailsIn = string(data); a.FailsIn == "decode" {
		return errors.New("will not come")
	}
	return nil
}

// trial says how a call is to go wrong.
type trial struct {
	Request       awkward
	Event, Result string
	Panic         bool
}

type hidden struct{ _ int }

func TestAFaultFailsItsCallAlone(t *testing.T) {
	try := Call[trial, awkward, awkward]{"try"}
	shapeless := Call[None, None, hidden]{"shapeless"}
	var mutex sync.Mutex
	var logged string
	log := func(what, trace string) {
		mutex.Lock()
		defer mutex.Unlock()
		logged = what + "\n" + trace
	}
	server := Server{}
	try.Handle(server, func(ctx context.Context, request trial, stream Stream[awkward]) (awkward, error) {
		if request.Panic {
			panic("out of cheese")
		}
		if request.Event != "" {
			stream.Emit(awkward{request.Event})
			<-ctx.Done()
		}
		return awkward{request.Result}, nil
	})
	shapeless.Handle(server, func(context.Context, None, Stream[None]) (hidden, error) { return hidden{}, nil })
	LogFault.Handle(server, func(_ context.Context, what string, _ Stream[None]) (None, error) {
		log(what, "")
		return None{}, nil
	})
	began, finish := make(chan struct{}), make(chan struct{})
	echo.Handle(server, func(_ context.Context, request string, _ Stream[int]) (string, error) {
		close(began)
		<-finish
		return request, nil
	})
	client, _ := connectTo(t, server, log)
	bystander := make(chan error)
	go func() {
		_, err := echo.Do(t.Context(), client, "", nil)
		bystander <- err
	}()
	<-began

	want := func(err error, said string) {
		t.Helper()
		mutex.Lock()
		defer mutex.Unlock()
		if !fault.Is(err, fault.AgentFault) || !strings.Contains(err.Error(), said) || !strings.Contains(logged, said) {
			t.Errorf("got %v and logged %q, want %q", err, logged, said)
		}
		logged = ""
	}
	for said, request := range map[string]trial{
		"panic: out of cheese":                     {Panic: true},
		"request cannot be encoded: will not go":   {Request: awkward{"encode"}},
		"request cannot be decoded: will not come": {Request: awkward{"decode"}},
		"event cannot be encoded: will not go":     {Event: "encode"},
		"event or its result cannot be decoded":    {Event: "decode"},
		"result cannot be encoded: will not go":    {Result: "encode"},
		"result cannot be decoded: will not come":  {Result: "decode"},
	} {
		_, err := try.Do(t.Context(), client, request, nil)
		want(err, said)
		if result, err := try.Do(t.Context(), client, trial{Result: "fine"}, nil); result.FailsIn != "fine" {
			t.Errorf("after %q: %v", said, err)
		}
	}
	_, err := shapeless.Do(t.Context(), client, None{}, nil)
	want(err, "no exported fields")
	_, err = Call[[]byte, None, None]{"unknown"}.Talk(t.Context(), client, make([]byte, 8<<20), nil,
		func(conn io.ReadWriter) error {
			_, err := conn.Write([]byte("more"))
			return err
		})
	want(err, `"unknown": there is no such call`)

	close(finish)
	if err := <-bystander; err != nil || client.Closed() {
		t.Errorf("the call beside them: %v, closed = %v", err, client.Closed())
	}
}
