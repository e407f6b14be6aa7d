package playtest_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"deckhand/internal/host/playtest"
	"deckhand/internal/host/playtest/trace"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
	"deckhand/internal/host/session/sessiontest"
	"deckhand/internal/lab"
	"deckhand/internal/steps"
)

// rig is a project, and a session with a Deck that has its game.
type rig struct {
	*testing.T
	deck    *sessiontest.Deck
	session *session.Session
	game    project.Game
	reports sessiontest.Reports
}

func withRig(t *testing.T, test func(*rig)) {
	t.Helper()
	lab.EmptyHome(t)
	sessiontest.Run(t, func(t *testing.T, deck *sessiontest.Deck) {
		test(&rig{T: t, deck: deck, session: deck.Session(), game: sessiontest.Project(t)})
	})
}

// writeFlow takes the lines with semicolons between them.
func (r *rig) writeFlow(name, lines string) {
	text := strings.ReplaceAll(lines, "; ", "\n") + "\n"
	lab.WriteFiles(r, filepath.Join(r.game.Root, "flows"), map[string]string{name + ".flow": text})
}

func (r *rig) prepare() *playtest.Playtest {
	r.Helper()
	test, err := playtest.Prepare(r.Context(), playtest.Request{Game: r.game, Runs: 1}, r.reports.Add)
	lab.Must(r, err)
	r.Cleanup(test.Close)
	return test
}

func (r *rig) playAll() trace.Result {
	r.Helper()
	result, err := r.prepare().Play(r.Context(), r.session, r.reports.Add)
	lab.Must(r, err)
	return result
}

// onKeyA has the game react to `key tap a`.
func (r *rig) onKeyA(react func()) {
	r.deck.OnStep = func(step steps.Step) error {
		if step.Source == "key tap a" {
			react()
		}
		return nil
	}
}

func (r *rig) wantHistory(want ...string) {
	r.Helper()
	if got := r.deck.History(); !slices.Equal(got, want) {
		r.Errorf("the Deck did %q, want %q", got, want)
	}
}
