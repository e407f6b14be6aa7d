package web

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/project"
	"deckhand/internal/host/runs/archive"
	"deckhand/internal/host/session"
	"deckhand/internal/host/ship"
	"deckhand/internal/progress"
)

const (
	lookEvery          = 3 * time.Second
	lookWhileMeasuring = 10 * time.Second
	tellEvery          = 50 * time.Millisecond
)

// board is all that every page shows. It is kept here, so a reload loses nothing.
type board struct {
	mutex   sync.Mutex
	changed chan struct{} // closed at the next change
	shown   overview
	looks   map[string]*look
	jobs    []*job // the oldest first
	lastJob int
	tapes   map[string]*tape // by Deck
}

// overview is what this computer knows without asking a Deck.
type overview struct {
	Decks    []deckEntry  `json:"decks"`
	Usual    string       `json:"usual"` // the Deck to show first
	Games    []gameEntry  `json:"games"`
	Warnings []string     `json:"warnings"`
	Problem  *fault.Error `json:"problem"`
}

type deckEntry struct {
	session.Name
	Status    *ship.StatusResult `json:"status"` // null until the first answer
	Recording bool               `json:"recording"`
	Measured  map[string]string  `json:"measured"` // the revision of each game's runs
}

type gameEntry struct {
	ID     string         `json:"id"`
	Name   string         `json:"name"`
	Engine project.Engine `json:"engine"`
	Builds bool           `json:"builds"`
	HasArt bool           `json:"has_art"`
}

// look is a Deck's last status.
type look struct {
	status  *ship.StatusResult
	asked   time.Time
	pending bool
}

func (b *board) change(edit func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	edit()
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}

// followBoard sends the board whenever it differs, and each line of a job's output once. Decks are asked only meanwhile.
func (s *Server) followBoard(to *socket) error {
	to.writeOnly()
	s.survey()
	var told []byte
	for seen, tick := map[int]int{}, time.Tick(lookEvery/3); ; time.Sleep(tellEvery) {
		now, lines, changed := s.board.read(seen)
		if !bytes.Equal(now, told) || len(lines) > 0 {
			to.send(map[string]any{"board": json.RawMessage(now), "lines": lines})
		}
		told = now
		select {
		case <-changed:
		case <-tick:
			s.survey()
		case <-to.ctx.Done():
			return nil
		}
	}
}

func (b *board) read(seen map[int]int) (now []byte, lines map[int][]string, changed <-chan struct{}) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for i, deck := range b.shown.Decks {
		b.shown.Decks[i].Status, b.shown.Decks[i].Recording = b.lookAt(deck.Name.Name).status, b.tapes[deck.Name.Name] != nil
	}
	lines = map[int][]string{}
	for _, j := range b.jobs {
		if unseen := min(j.printed-seen[j.ID], len(j.lines)); unseen > 0 {
			lines[j.ID], seen[j.ID] = j.lines[len(j.lines)-unseen:], j.printed
		}
	}
	now, _ = json.Marshal(struct {
		overview
		Jobs []*job `json:"jobs"`
	}{b.shown, append([]*job{}, b.jobs...)})
	if b.changed == nil {
		b.changed = make(chan struct{})
	}
	return now, lines, b.changed
}

func (b *board) lookAt(deck string) *look {
	if b.looks[deck] == nil {
		b.looks[deck] = &look{}
	}
	return b.looks[deck]
}

// survey reads the projects and the pairings, and asks each Deck that is due without waiting for it.
func (s *Server) survey() {
	shown := overview{Decks: []deckEntry{}, Games: []gameEntry{}, Warnings: []string{}}
	games, err := project.Games(s.Dir, func(event progress.Event) { shown.Warnings = append(shown.Warnings, event.Text) })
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
	if usual, err := decks.Choose(s.Deck); err == nil {
		if shown.Usual = usual.Name; !slices.ContainsFunc(paired, func(deck decks.Deck) bool { return deck.Name == usual.Name }) {
			paired = append(paired, usual) // this computer, or the Deck that the environment describes
		}
	}
	for _, deck := range paired {
		entry := deckEntry{Name: session.NameOf(deck), Measured: map[string]string{}}
		for _, game := range games {
			entry.Measured[game.ID] = archive.For(game, deck.Name).Revision()
		}
		shown.Decks = append(shown.Decks, entry)
	}
	s.board.change(func() {
		for _, deck := range paired {
			if look := s.board.lookAt(deck.Name); look.due() {
				look.pending = true
				go s.ask(s.life, deck.Name)
			}
		}
		s.board.shown = shown
	})
}

func (l *look) due() bool {
	every := lookEvery
	if l.status != nil && l.status.Measuring {
		every = lookWhileMeasuring
	}
	return !l.pending && time.Since(l.asked) >= every
}

// ask gets a Deck's status. An answer never replaces one that was asked for later.
func (s *Server) ask(ctx context.Context, name string) {
	asked := time.Now()
	var status ship.StatusResult
	deck, err := s.linkTo(name)
	if err == nil {
		status, err = ship.Status(ctx, deck, progress.Discard)
	}
	if err != nil {
		status.Problem = fault.From(err)
	}
	s.board.change(func() {
		look := s.board.lookAt(name)
		if look.pending = false; asked.After(look.asked) && ctx.Err() == nil {
			look.status, look.asked = &status, asked
		}
	})
}

// linkTo takes a name from the board, where the Deck that the environment describes has one too.
func (s *Server) linkTo(name string) (*session.Session, error) {
	if usual, err := s.links.To(s.Deck); name == "" || err == nil && usual.Deck.Name == name {
		return usual, err
	}
	return s.links.To(name)
}
