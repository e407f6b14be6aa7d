package playtest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"deckhand/internal/host/playtest"
	"deckhand/internal/host/playtest/trace"
	"deckhand/internal/lab"
)

func (r *rig) listed() playtest.Listed { return playtest.Flows(r.game, r.session.Deck.Name)[0] }

func TestAResultBelongsToTheTextThatWasPlayed(t *testing.T) {
	withRig(t, func(r *rig) {
		r.writeFlow("jump", "key tap a")
		test := r.prepare()
		r.writeFlow("jump", "key tap b") // while it waits for the Deck
		before := playtest.Revision(r.game, r.session.Deck.Name)
		_, err := test.Play(r.Context(), r.session, r.reports.Add)
		lab.Must(r, err)
		if !r.listed().Changed || playtest.Revision(r.game, r.session.Deck.Name) == before {
			r.Errorf("another text has the result, or the result went unnoticed: %+v", r.listed())
		}
		r.writeFlow("jump", "key tap a")
		if got := r.listed(); got.Changed || got.Problem != nil || got.Last.Status != trace.Pass {
			r.Errorf("the same text again: %+v", got)
		}
		r.writeFlow("jump", "kye tap a")
		if got := r.listed(); !got.Changed || got.Problem == nil || !strings.Contains(got.Problem.Message, "jump.flow:1") {
			r.Errorf("a typo: %+v", got)
		}
	})
}

func TestAResultWithoutADigestHoldsUntilItsFlowIsWrittenTo(t *testing.T) {
	withRig(t, func(r *rig) {
		r.writeFlow("jump", "key tap a")
		r.playAll()
		stored, err := os.ReadFile("testdata/last-without-digest.json")
		lab.Must(r, err)
		lab.Must(r, os.WriteFile(strings.TrimSuffix(r.listed().Last.Trace, ".html")+".json", stored, 0o644))
		began := r.listed().Last.Began
		for offset, changed := range map[time.Duration]bool{-time.Minute: false, time.Minute: true} {
			lab.Must(r, os.Chtimes(filepath.Join(r.game.Root, "flows/jump.flow"), time.Time{}, began.Add(offset)))
			if got := r.listed(); got.Changed != changed || got.Last.Status != trace.Error {
				r.Errorf("written %v after it was played: %+v", offset, got)
			}
		}
	})
}
