// Package sessiontest is a Deck in the test's own process, on every system: a small agent that
// speaks the real protocol over a pipe, and runs a game that does what the test tells it to.
package sessiontest

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"deckhand/internal/api"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
	"deckhand/internal/steps"
)

// Deck is the far end. Set its fields while no call is under way.
type Deck struct {
	// Server answers the calls. A test may put a handler of its own in the place of any.
	Server api.Server

	Owner  api.Origin     // the project that sent the game, if that is known
	Builds api.SentBuilds // the build that it has, and the one that the caller sent

	OnLaunch  func() error           // an error fails the launch, and nothing starts
	OnStep    func(steps.Step) error // an error refuses the step
	OnMeasure func(*api.Recording)   // changes what was measured, which is a steady 60 fps

	// Controls is what a person does with the Deck in their hands.
	Controls chan steps.Step

	t *testing.T

	mutex       sync.Mutex
	connections []net.Conn
	history     []string
	holder      *api.Job
	game        *process // the latest launch
}

// Run runs a test with a Deck, on the clock of testing/synctest, so that waiting takes no time.
// No test that uses the protocol may run beside it.
func Run(t *testing.T, test func(*testing.T, *Deck)) {
	t.Helper()
	// smux keeps channels in a sync.Pool, and synctest lets no channel cross from test to test.
	emptyPools := func() {
		runtime.GC()
		runtime.GC()
	}
	emptyPools()
	defer emptyPools()
	synctest.Test(t, func(t *testing.T) { test(t, New(t)) })
}

// New makes a Deck on the real clock.
func New(t *testing.T) *Deck {
	d := &Deck{
		Server:    api.Server{},
		OnLaunch:  func() error { return nil },
		OnStep:    func(steps.Step) error { return nil },
		OnMeasure: func(*api.Recording) {},
		Controls:  make(chan steps.Step),
		t:         t,
	}
	d.handleGames()
	d.handlePlay()
	return d
}

// Connect is a session.Connector.
func (d *Deck) Connect(context.Context, decks.Deck, progress.Func) (*api.Client, error) {
	near, far := net.Pipe()
	d.mutex.Lock()
	d.connections = append(d.connections, far)
	d.mutex.Unlock()

	var serving sync.WaitGroup
	serving.Go(func() {
		d.Server.Serve(
			d.t.Context(),
			far,
			func(what, trace string) { d.t.Errorf("the agent failed: %s\n%s", what, trace) },
		)
	})
	d.t.Cleanup(serving.Wait)
	return api.NewClient(near, api.Lost)
}

// Session makes a session with the Deck, as another command would.
func (d *Deck) Session() *session.Session {
	s := session.New(decks.Deck{Name: "steamdeck"}, d.Connect)
	d.t.Cleanup(s.Close)
	return s
}

// Join makes this the Deck that a front end knows as decks.LocalName, which needs no pairing.
func (d *Deck) Join(pool *session.Pool) {
	pooled, err := pool.To(decks.LocalName)
	if err != nil {
		d.t.Fatal(err)
	}
	*pooled = *session.New(pooled.Deck, d.Connect)
	d.t.Cleanup(pool.Close)
}

// Connections counts those that have been made.
func (d *Deck) Connections() int {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return len(d.connections)
}

// Disconnect breaks every connection.
func (d *Deck) Disconnect() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, connection := range d.connections {
		_ = connection.Close()
	}
}

// History lists each launch, each stop, and each step that acts, in a flow's words.
func (d *Deck) History() []string {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return slices.Clone(d.history)
}

func (d *Deck) note(what string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.history = append(d.history, what)
}

// prompts has a value for each raw byte from the caller.
func prompts(ctx context.Context, caller io.Reader) <-chan struct{} {
	heard := make(chan struct{})
	go func() {
		for {
			if _, err := caller.Read(make([]byte, 1)); err != nil {
				return
			}
			select {
			case heard <- struct{}{}:
			case <-ctx.Done():
			}
		}
	}()
	return heard
}

// Project writes a project with one game, Sky, whose build is a script.
func Project(t *testing.T) project.Game {
	t.Helper()
	root := t.TempDir()
	if err := os.Mkdir(filepath.Join(root, "build"), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"deckhand.json": `{"games": [{"id": "Sky", "folder": "build", "run": "./sky.sh"}]}`,
		"build/sky.sh":  "#!/bin/sh\n",
	} {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	game, err := project.Find(root, "")
	if err != nil {
		t.Fatal(err)
	}
	return game
}

// Reports keeps what a workflow reports.
type Reports struct {
	mutex  sync.Mutex
	events []progress.Event
}

// Add is a progress.Func.
func (r *Reports) Add(event progress.Event) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.events = append(r.events, event)
}

// Warnings gives the warnings, each on a line.
func (r *Reports) Warnings() (text string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, event := range r.events {
		if event.Kind == progress.Warning {
			text += event.Text + "\n"
		}
	}
	return text
}
