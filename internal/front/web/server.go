// Package web is the front end for a browser: one page, served from the binary to this computer alone.
package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"path"
	"strconv"
	"sync"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/host/flame"
	"deckhand/internal/host/jobs"
	"deckhand/internal/host/ops"
	"deckhand/internal/host/project"
	"deckhand/internal/host/report"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
)

// DefaultPort is glitchless-deck's too.
const DefaultPort = 8791

//go:embed page/*.html page/*.css page/*.js page/*.svg
var files embed.FS

// Options say what a server shows.
type Options struct {
	Port int    // 0 is any that is free
	Dir  string // where to look for a project
	Deck string // to show first, as --deck has it
}

// Server is the page of one user.
type Server struct {
	Options
	secret    string
	listeners []net.Listener

	ctx        context.Context
	working    sync.WaitGroup // sockets, which tidy up on a Deck as they end
	sessions   session.Pool
	jobs       jobs.Runner[activity]
	beginning  sync.Mutex // of a job
	refreshing sync.Mutex // or an older reading could replace a newer one
	state      pageState
}

// Listen takes the port on both of localhost's addresses, or another account could wait on the one that we left.
func Listen(options Options) (*Server, error) {
	s := &Server{Options: options, secret: rand.Text(), state: pageState{decks: map[string]*deckState{}}}
	s.jobs.Changed = func() { s.state.change(func() {}) }
	if s.Deck != "" {
		if _, err := s.sessions.To(s.Deck); err != nil {
			return nil, err
		}
	}
	for _, address := range []string{"127.0.0.1", "::1"} {
		listener, err := net.Listen("tcp", net.JoinHostPort(address, strconv.Itoa(s.Port)))
		if err == nil {
			s.listeners, s.Port = append(s.listeners, listener), listener.Addr().(*net.TCPAddr).Port
		} else if len(s.listeners) == 0 || hasIPv6() {
			s.stopListening()
			return nil, fault.New(fault.Busy, "cannot serve the page on port %d: %w", s.Port, err).
				Fix("End the program that has the port, which may be another `deckhand ui`, or choose another with --port.")
		}
	}
	return s, nil
}

func hasIPv6() bool {
	listener, err := net.Listen("tcp", "[::1]:0")
	return err == nil && listener.Close() == nil
}

func (s *Server) stopListening() {
	for _, listener := range s.listeners {
		_ = listener.Close()
	}
}

// URL opens the page. Its fragment, which a browser sends to no server, is the secret.
func (s *Server) URL() string { return fmt.Sprintf("http://localhost:%d/#key=%s", s.Port, s.secret) }

// Serve answers until ctx is done. Then it cancels what runs, and lets go of all that it holds on a Deck.
func (s *Server) Serve(ctx context.Context) error {
	life, end := context.WithCancelCause(ctx)
	s.ctx = life
	defer s.sessions.Close()
	defer s.jobs.Wait()
	defer s.working.Wait()
	defer end(nil)
	server := &http.Server{
		Handler: s.guard(s.routes()), ReadHeaderTimeout: 10 * time.Second,
		BaseContext: func(net.Listener) context.Context { return life },
	}
	defer server.Close()
	for _, listener := range s.listeners {
		go func() { end(server.Serve(listener)) }()
	}
	<-life.Done()
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(life)
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /", serveFile)
	mux.HandleFunc("GET /api/art", s.serveArt)
	mux.HandleFunc("GET /api/trace", s.serveTrace)
	mux.HandleFunc("GET /api/review", s.serveReview)
	for pattern, answer := range map[string]func(*http.Request) (any, error){
		"POST /api/jobs/{action}": s.startJob,
		"POST /api/cancel/{job}":  s.cancelJob,
		"GET /api/found":          findDecks,
		"GET /api/doctor":         s.doctor,
		"GET /api/runs":           s.history,
		"GET /api/report":         s.review,
		"POST /api/baseline":      s.promote,
		"GET /api/profile":        s.showProfile,
		"POST /api/backtrace":     s.backtrace,
		"POST /api/text":          s.readText,
		"GET /api/flows":          s.listFlows,
		"GET /api/checklist":      s.showChecklist,
		"POST /api/recording":     s.endRecording,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			value, err := answer(r)
			reply(w, value, err)
		})
	}
	for pattern, serve := range map[string]func(*socket) error{
		"GET /api/state": s.followState, "GET /api/log": s.followLog, "GET /api/live": s.serveLive,
	} {
		mux.Handle(pattern, s.overSocket(serve))
	}
	return mux
}

// serveFile names the types itself, as Windows' registry may call a script plain text.
func serveFile(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(r.URL.Path[1:], "index.html")
	content, err := fs.ReadFile(files, "page/"+name)
	borrowed := map[string]string{"report.css": report.Style, "flame.css": flame.Style, "flame.js": flame.Script()}
	if text, found := borrowed[name]; found {
		content, err = []byte(text), nil
	}
	if err != nil {
		http.NotFound(w, r)
		return
	}
	types := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	w.Header().Set("Content-Type", types[path.Ext(name)]+"; charset=utf-8")
	_, _ = w.Write(content)
}

func reply(w http.ResponseWriter, value any, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		failure := fault.From(err).Reworded(word)
		value = map[string]any{"error": failure}
		statuses := map[fault.Code]int{fault.Busy: http.StatusConflict, fault.Failed: http.StatusInternalServerError}
		w.WriteHeader(cmp.Or(statuses[failure.Code], http.StatusBadRequest))
	}
	_ = json.NewEncoder(w).Encode(value)
}

const maxRequest = 64 << 10

// decode reads a request's body, which may be empty.
func decode(body io.Reader, into any) error {
	decoder := json.NewDecoder(io.LimitReader(body, maxRequest))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil && !errors.Is(err, io.EOF) {
		return fault.New(fault.Usage, "cannot read the request: %w", err).Fix("Reload the page.")
	}
	return nil
}

// Every route takes its Deck and its game from the query.

func (s *Server) deck(r *http.Request) (*session.Session, error) {
	return s.sessionWith(r.URL.Query().Get("deck"))
}

func (s *Server) caller(r *http.Request) ops.Caller {
	return ops.Caller{Dir: s.Dir, Game: r.URL.Query().Get("game"), NoPath: true, Word: word}
}

func (s *Server) game(r *http.Request) (project.Game, error) {
	return s.caller(r).FindGame(progress.Discard)
}
