//go:build linux

package debugger

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"deckhand/internal/fault"
)

// page is a session of the DevTools protocol with one target, for one goroutine.
type page struct {
	conn    *websocket.Conn
	sent    int
	replies chan message
	broken  error // set before replies is closed
	close   func()
}

type message struct {
	ID     int
	Method string
	Result json.RawMessage
	Error  *refusal
}

// refusal is the protocol's own error, as opposed to a script's.
type refusal struct{ Message string }

func (r *refusal) Error() string { return r.Message }

type object = map[string]any

// attach sends no Origin, for which Chromium would refuse us.
func attach(ctx context.Context, address, id string) (*page, error) {
	//nolint:bodyclose // the library does
	conn, _, err := websocket.Dial(ctx, "ws://"+address+"/devtools/page/"+url.PathEscape(id),
		&websocket.DialOptions{HTTPClient: web})
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(8 << 20)
	// The connection outlives a call that is given up on, so that its script can be stopped.
	life, end := context.WithCancel(context.Background())
	p := &page{conn: conn, replies: make(chan message), close: func() {
		end()
		_ = conn.CloseNow()
	}}
	go func() {
		defer close(p.replies)
		for p.broken == nil {
			var next message
			switch err := wsjson.Read(life, conn, &next); {
			case errors.Is(err, websocket.ErrMessageTooBig):
				p.broken = fault.New(fault.ScriptFailed, "the script ran, but its value is a text of more than 8 MiB").
					Fix("Ask for a part of it, with slice.")
			case err != nil:
				p.broken = errors.New("the connection closed")
			case next.Method == "Inspector.targetCrashed":
				p.broken = errors.New("the page crashed")
			case next.ID != 0:
				select {
				case p.replies <- next:
				case <-life.Done():
				}
			}
		}
	}()
	return p, nil
}

func (p *page) call(ctx context.Context, method string, params object, result any) error {
	writing, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerLimit)
	defer cancel()
	p.sent++
	if err := wsjson.Write(writing, p.conn, object{"id": p.sent, "method": method, "params": params}); err != nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case reply, open := <-p.replies:
			switch {
			case !open:
				return p.broken
			case reply.ID != p.sent: // to a call that was given up on
			case reply.Error != nil:
				return reply.Error
			default:
				return json.Unmarshal(reply.Result, result)
			}
		}
	}
}
