package web

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/host/playtest"
	"deckhand/internal/host/playtest/flow"
	"deckhand/internal/host/playtest/trace"
	"deckhand/internal/host/project"
	"deckhand/internal/progress"
	"deckhand/internal/steps"
)

// About an hour of a mouse and a stick that never rest.
const maxTape = 500_000

// tape is what has been played through the live view since a launch. The board's mutex guards it.
type tape struct {
	game   project.Game
	args   []string
	start  time.Time
	played []steps.Timed
}

// play takes a flow by its name, or with none all of them.
func (o order) play(ctx context.Context, tell progress.Func) (outcome, error) {
	request := playtest.Request{Game: o.game, Dir: flow.Folder(o.game), Runs: 1}
	if o.Flow != "" {
		request.Flows = []string{o.Flow + ".flow"} // a folder may have its name too
	}
	prepared, err := playtest.Prepare(ctx, request, tell)
	if err != nil {
		return outcome{}, err
	}
	defer prepared.Close()
	result, err := prepared.Play(ctx, o.deck, tell)
	if err != nil {
		return outcome{}, err
	} else if result.Error != nil {
		return outcome{}, result.Error
	}
	lines := strings.Split(strings.TrimSpace(trace.Text(result)), "\n")
	for _, line := range lines[:len(lines)-1] {
		tell(progress.Event{Kind: progress.Output, Text: line})
	}
	return outcome{lines[len(lines)-1], result.Unmet()}, nil
}

// record launches the game, as the flow will, so that the times count from the same moment.
func (o order) record(ctx context.Context, tell progress.Func) (outcome, error) {
	_, err := o.launch(ctx, tell)
	if err == nil {
		o.board.change(func() { o.board.tapes[o.deck.Deck.Name] = &tape{game: o.game, args: o.args, start: time.Now()} })
	}
	return done("What you play in the live view is recorded."), err
}

func (b *board) tapeSteps(deck string, sequence ...steps.Step) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if t := b.tapes[deck]; t != nil && len(t.played) < maxTape {
		for _, step := range sequence {
			t.played = append(t.played, steps.Timed{At: time.Since(t.start), Step: step})
		}
	}
}

// endRecording saves the tape as a flow, or with no name discards it. One that cannot be saved is kept.
func (s *Server) endRecording(r *http.Request) (any, error) {
	deck, err := s.deck(r)
	if err != nil {
		return nil, err
	}
	var saved struct {
		Flow    string `json:"flow"`
		Cut     bool   `json:"cut"`
		Warning string `json:"warning"`
	}
	var t tape
	s.board.change(func() {
		if running := s.board.tapes[deck.Deck.Name]; running != nil {
			t = *running
		}
	})
	if t.start.IsZero() {
		return nil, fault.New(fault.Usage, "nothing is being recorded").Fix("Another tab may have ended the recording.")
	}
	if name := r.URL.Query().Get("name"); name != "" {
		saved.Cut = len(t.played) >= maxTape
		text := playtest.Write(r.Context(), deck, t.game.ID, t.args, steps.Transcribe(t.played), func(event progress.Event) { saved.Warning = event.Text })
		if saved.Flow, err = t.save(name, text); err != nil {
			return nil, err
		}
	}
	s.board.change(func() {
		maps.DeleteFunc(s.board.tapes, func(_ string, other *tape) bool { return other.start.Equal(t.start) })
	})
	return saved, nil
}

func (t *tape) save(name, text string) (string, error) {
	if filepath.Base(name) != name {
		return "", fault.New(fault.Usage, "%q cannot name a flow", name).Fix("Give a name with no folder, such as boss.")
	}
	file, err := flow.New(t.game, flow.Folder(t.game), name, false)
	if err != nil {
		return "", fault.From(err).Fix("Choose another name, such as boss-2.")
	}
	return file.Name, file.Save(text)
}

func (s *Server) flowsOf(r *http.Request) ([]playtest.Listed, error) {
	deck, err := s.deck(r)
	if err != nil {
		return nil, err
	}
	game, err := s.game(r)
	if err != nil {
		return nil, err
	}
	return playtest.Flows(game, deck.Deck.Name), nil
}

func (s *Server) listFlows(r *http.Request) (any, error) {
	type entry struct {
		playtest.Listed
		Link string `json:"link"` // to its trace
	}
	flows, err := s.flowsOf(r)
	entries := []entry{}
	for _, listed := range flows {
		entries = append(entries, entry{listed, s.withPass(fmt.Sprintf("/api/trace?%s&flow=%s", r.URL.Query().Encode(), url.QueryEscape(listed.Name)))})
	}
	return entries, err
}

// serveTrace gives the page an origin of its own, as it is a file in the project and ours holds the secret.
func (s *Server) serveTrace(w http.ResponseWriter, r *http.Request) {
	flows, _ := s.flowsOf(r)
	var page []byte
	if i := slices.IndexFunc(flows, func(f playtest.Listed) bool { return f.Last != nil && f.Name == r.URL.Query().Get("flow") }); i >= 0 {
		page, _ = os.ReadFile(flows[i].Last.Trace)
	}
	if page == nil {
		http.Error(w, "This flow has no trace. Play it again.", http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Security-Policy", tracePolicy)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = w.Write(page)
}
