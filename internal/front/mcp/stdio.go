package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxRequest = 1 << 20
	// After its input ends, a client that only piped its requests in still gets the answers that are quick.
	lastAnswers = 2 * time.Second
)

// stdio carries one message, or one batch, to a line.
// The SDK's own transport ends the session at the first bad one; this answers it and reads on.
type stdio struct {
	messages   chan jsonrpc.Message
	closed     chan struct{}
	close      func()
	unanswered sync.Map // by a request's id, the *reply that its answer goes in
	awaited    atomic.Int64

	mutex sync.Mutex
	out   io.Writer
}

// newStdio calls gone when the client has.
func newStdio(in io.Reader, out io.Writer, gone func()) *stdio {
	s := &stdio{messages: make(chan jsonrpc.Message), closed: make(chan struct{}), out: out}
	s.close = sync.OnceFunc(func() { close(s.closed) })
	go func() {
		s.listen(bufio.NewReaderSize(in, maxRequest))
		for deadline := time.Now().Add(lastAnswers); s.awaited.Load() > 0 && time.Now().Before(deadline); {
			time.Sleep(5 * time.Millisecond)
		}
		gone()
	}()
	return s
}

func (s *stdio) listen(reader *bufio.Reader) {
	for {
		line, tooLong, err := reader.ReadLine()
		if tooLong {
			_ = s.writeLine(refusal(nil, jsonrpc.CodeInvalidRequest,
				fmt.Sprintf("a request has at most %d bytes", maxRequest)))
			for line = nil; tooLong && err == nil; {
				_, tooLong, err = reader.ReadLine()
			}
		}
		if err != nil {
			return
		}
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if len(line) > 0 && !s.receive(bytes.Clone(line)) {
			return
		}
	}
}

// receive hands on the requests in a line. It reports false once nobody takes them.
func (s *stdio) receive(line []byte) bool {
	if !json.Valid(line) {
		_ = s.writeLine(refusal(nil, jsonrpc.CodeParseError, "a line must be one JSON value"))
		return true
	}
	members, reply := requestsIn(line)
	for _, member := range members {
		request, refused := s.admit(member, reply)
		if refused != nil || !request.IsCall() {
			_ = s.writeLine(reply.add(refused))
		}
		if refused != nil {
			continue
		}
		select {
		case s.messages <- request:
		case <-s.closed:
			return false
		}
	}
	return true
}

// admit decodes a request and notes where its answer is to go, or else gives the answer that refuses it.
func (s *stdio) admit(text []byte, to *reply) (*jsonrpc.Request, json.RawMessage) {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(text, &fields)
	id, hasID := fields["id"]
	if hasID && !validID(id) {
		return nil, refusal(nil, jsonrpc.CodeInvalidRequest, "an id must be a string or an integer")
	}
	message, err := jsonrpc.DecodeMessage(text)
	request, isRequest := message.(*jsonrpc.Request)
	if err != nil || !isRequest { // we ask nothing, so nothing is an answer
		return nil, refusal(id, jsonrpc.CodeInvalidRequest,
			`a request must be one of JSON-RPC 2.0, with "jsonrpc" and "method"`)
	}
	if request.IsCall() {
		if _, taken := s.unanswered.LoadOrStore(request.ID, to); taken {
			// With that id, the refusal would pass for the other's answer.
			return nil, refusal(nil, jsonrpc.CodeInvalidRequest,
				fmt.Sprintf("the id %s is that of a request still running", id))
		}
		s.awaited.Add(1)
	}
	return request, nil
}

func validID(id json.RawMessage) bool {
	var value any
	_ = json.Unmarshal(id, &value)
	number, isNumber := value.(float64)
	_, isString := value.(string)
	return isString || isNumber && number == math.Trunc(number)
}

// refusal leaves out an id that could not be read, as MCP allows no null one.
func refusal(id json.RawMessage, code int64, message string) json.RawMessage {
	answer := map[string]any{"jsonrpc": "2.0", "error": jsonrpc.Error{Code: code, Message: message}}
	if id != nil {
		answer["id"] = id
	}
	line, _ := json.Marshal(answer)
	return line
}

func (s *stdio) writeLine(line []byte) error {
	if line == nil {
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_, err := s.out.Write(append(line, '\n'))
	return err
}

func (s *stdio) Connect(context.Context) (sdk.Connection, error) { return s, nil }

func (s *stdio) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-s.messages:
		return message, nil
	case <-s.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *stdio) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	if answer, isAnswer := message.(*jsonrpc.Response); isAnswer {
		if to, awaited := s.unanswered.LoadAndDelete(answer.ID); awaited {
			defer s.awaited.Add(-1)
			line = to.(*reply).add(line)
		}
	}
	return s.writeLine(line)
}

func (s *stdio) Close() error {
	s.close()
	return nil
}

func (s *stdio) SessionID() string { return "" }
