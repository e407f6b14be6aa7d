package web

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/jobs"
	"deckhand/internal/host/playtest"
	"deckhand/internal/host/profile"
	"deckhand/internal/host/project"
	"deckhand/internal/host/runs/archive"
	"deckhand/internal/host/session"
	"deckhand/internal/host/ship"
	"deckhand/internal/progress"
)

const (
	pollEvery          = 3 * time.Second
	pollWhileMeasuring = 10 * time.Second
	pollAfterJob       = 2 * time.Second // the longest that the end of a job waits for a status
	sendEvery          = 50 * time.Millisecond
)

// pageState is what every page shows besides the jobs. It is kept here, so a reload loses nothing.
type pageState struct {
	mutex   sync.Mutex
	changed chan struct{} // closed at the next change
	shown   overview
	decks   map[string]*deckState
}

// overview is what this computer knows without asking a Deck.
type overview struct {
	Decks    []deckEntry  `json:"decks"`
	Default  string       `json:"default"` // the Deck to show first
	Games    []gameEntry  `json:"games"`
	Warnings []string     `json:"warnings"`
	Problem  *fault.Error `json:"problem"`
}

type deckEntry struct {
	session.Name
	Status    *ship.StatusResult     `json:"status"` // null until the first answer
	Launches  map[string]launchEntry `json:"launches"`
	Recording bool                   `json:"recording"`
	Measured  map[string]string      `json:"measured"` // the revision of each game's runs
	Played    map[string]string      `json:"played"`   // of its flows
	Profiled  map[string]string      `json:"profiled"` // and of its profiles
}

type gameEntry struct {
	ID     string         `json:"id"`
	Name   string         `json:"name"`
	Engine project.Engine `json:"engine"`
	Builds bool           `json:"builds"`
	HasArt bool           `json:"has_art"`
}

// deckState is a Deck's last status.
type deckState struct {
	status  *ship.StatusResult
	asked   time.Time
	pending bool
}

func (p *pageState) change(edit func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	edit()
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

// followState sends the state whenever it differs, and each line of a job's output once. Decks are asked only meanwhile.
func (s *Server) followState(to *socket) error {
	to.writeOnly()
	s.refresh()
	var sent []byte
	for seen, tick := map[int]int{}, time.Tick(pollEvery/3); ; time.Sleep(sendEvery) {
		now, lines, changed := s.read(seen)
		if !bytes.Equal(now, sent) || len(lines) > 0 {
			to.send(map[string]any{"state": json.RawMessage(now), "lines": lines})
		}
		sent = now
		select {
		case <-changed:
		case <-tick:
			s.refresh()
		case <-to.ctx.Done():
			return nil
		}
	}
}

func (s *Server) read(seen map[int]int) (now []byte, lines map[int][]string, changed <-chan struct{}) {
	p := &s.state
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for i, deck := range p.shown.Decks {
		status := p.deck(deck.Name.Name).status
		p.shown.Decks[i].Status, p.shown.Decks[i].Launches = status, launchesOf(status)
	}
	all := s.jobs.List()
	lines = map[int][]string{}
	for _, j := range all {
		if unseen := min(j.Printed-seen[j.ID], len(j.Lines)); unseen > 0 {
			lines[j.ID], seen[j.ID] = j.Lines[len(j.Lines)-unseen:], j.Printed
		}
	}
	now, _ = json.Marshal(struct {
		overview
		Jobs []jobs.State[activity] `json:"jobs"`
	}{p.shown, all})
	if p.changed == nil {
		p.changed = make(chan struct{})
	}
	return now, lines, p.changed
}

func (p *pageState) deck(name string) *deckState {
	if p.decks[name] == nil {
		p.decks[name] = &deckState{}
	}
	return p.decks[name]
}

// refresh reads the projects and the pairings, and asks each Deck that is due without waiting for it.
func (s *Server) refresh() {
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	shown := overview{Decks: []deckEntry{}, Games: []gameEntry{}, Warnings: []string{}}
	games, err := project.Games(s.Dir, func(event progress.Event) {
		shown.Warnings = append(shown.Warnings, event.Text)
	})
	if err != nil {
		shown.Problem = fault.From(err)
	}
	for _, game := range games {
		shown.Games = append(shown.Games, gameEntry{game.ID, game.Name, game.Engine, game.Builds(), artOf(game) != ""})
	}
	paired, err := decks.List()
	if err != nil {
		shown.Problem = fault.From(err)
	}
	if chosen, err := decks.Choose(s.Deck); err == nil {
		shown.Default = chosen.Name
		if !slices.ContainsFunc(paired, func(deck decks.Deck) bool { return deck.Name == chosen.Name }) {
			paired = append(paired, chosen) // this computer, or the Deck that the environment describes
		}
	}
	for _, deck := range paired {
		entry := deckEntry{
			Name:     session.NameOf(deck),
			Measured: map[string]string{}, Played: map[string]string{}, Profiled: map[string]string{},
		}
		if reached, err := s.sessionWith(deck.Name); err == nil {
			entry.Recording = reached.Recording() != nil
		}
		for _, game := range games {
			entry.Measured[game.ID] = archive.For(game, deck.Name).Revision()
			entry.Profiled[game.ID] = profile.Store{Runs: archive.For(game, deck.Name)}.Revision()
			entry.Played[game.ID] = playtest.Revision(game, deck.Name)
		}
		shown.Decks = append(shown.Decks, entry)
	}
	s.state.change(func() {
		for _, deck := range paired {
			if known := s.state.deck(deck.Name); known.due() {
				known.pending = true
				go s.pollStatus(deck.Name)
			}
		}
		s.state.shown = shown
	})
}

func (d *deckState) due() bool {
	every := pollEvery
	if d.status != nil && d.status.Measuring {
		every = pollWhileMeasuring
	}
	return !d.pending && time.Since(d.asked) >= every
}

// pollAfter brings a Deck's status up to date as a job ends, however it ended.
func (s *Server) pollAfter(name string, outcome error) {
	if fault.Is(outcome, fault.Unreachable) { // asking would only take long to say so again
		s.state.change(func() { s.state.deck(name).note(ship.StatusResult{Problem: fault.From(outcome)}, time.Now()) })
		return
	}
	polled := make(chan struct{})
	go func() {
		defer close(polled)
		s.pollStatus(name)
	}()
	select {
	case <-polled:
	case <-time.After(pollAfterJob):
	}
}

// note keeps a status, unless one that was asked for later has come.
func (d *deckState) note(status ship.StatusResult, asked time.Time) {
	if !asked.Before(d.asked) {
		d.status, d.asked = &status, asked
	}
}

func (s *Server) pollStatus(name string) {
	asked := time.Now()
	var status ship.StatusResult
	deck, err := s.sessionWith(name)
	if err == nil {
		status, err = ship.Status(s.ctx, deck, progress.Discard)
	}
	if err != nil {
		status.Problem = fault.From(err)
	}
	s.state.change(func() {
		known := s.state.deck(name)
		known.pending = false
		known.note(status, asked)
	})
}

// sessionWith takes a name from the page, where the Deck that the environment describes has one too.
func (s *Server) sessionWith(name string) (*session.Session, error) {
	if chosen, err := s.sessions.To(s.Deck); name == "" || err == nil && chosen.Deck.Name == name {
		return chosen, err
	}
	return s.sessions.To(name)
}
