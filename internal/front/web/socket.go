package web

import (
	"context"
	"net/http"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/ship"
	"deckhand/internal/progress"
)

// socket is one stream to a page. Its context ends when the page goes.
type socket struct {
	*websocket.Conn
	request *http.Request
	ctx     context.Context
}

// overSocket ends with a message that has the error, if there was one.
func (s *Server) overSocket(serve func(*socket) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.working.Add(1)
		defer s.working.Done()
		conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"deckhand"}})
		if err != nil {
			return
		}
		defer func() { _ = conn.CloseNow() }()
		to := &socket{conn, r, r.Context()}
		if err := serve(to); err != nil && to.ctx.Err() == nil {
			to.send(map[string]any{"error": fault.From(err)})
			_ = conn.Close(websocket.StatusNormalClosure, "")
		}
	}
}

// send needs no error: a write that fails closes the socket, and so ends its reader.
func (to *socket) send(value any) { _ = wsjson.Write(to.ctx, to.Conn, value) }

// writeOnly is for a stream to which the page says nothing.
func (to *socket) writeOnly() { to.ctx = to.CloseRead(to.ctx) }

func (s *Server) followLog(to *socket) error {
	to.writeOnly()
	deck, err := s.deck(to.request)
	if err != nil {
		return err
	}
	caller := s.caller(to.request)
	caller.Unlisted = true
	game, err := caller.FindGame(progress.Discard)
	if err != nil {
		return err
	}
	request := ship.LogsRequest{Game: game, All: to.request.URL.Query().Has("all"), Follow: true}
	return ship.Logs(to.ctx, deck, request, func(log api.Log) { to.send(log) }, progress.Discard)
}
