package playtest_test

import (
	"context"
	"testing"

	"deckhand/internal/api"
	"deckhand/internal/host/playtest/trace"
	"deckhand/internal/steps"
)

func TestNoLogEverHoldsForAWholeLaunch(t *testing.T) {
	const rule = "expect no log oops ever; "
	for name, c := range map[string]struct {
		flow string // the game prints at `key tap a`, and as it is closed after `key tap q`
		line int    // that fails; 0 for a pass
	}{
		"before the line":          {"launch; " + rule + "wait 100; key tap a; wait 60000", 2},
		"after the line":           {"launch; key tap a; wait 60000; " + rule, 4},
		"at the top":               {rule + "launch; wait 100; launch; key tap a", 1},
		"as the game is closed":    {"launch; " + rule + "key tap q", 2},
		"in another launch":        {"launch; key tap a; launch; " + rule + "wait 100", 0},
		"with nothing of the kind": {rule + "key tap b", 0},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				r.writeFlow("one", c.flow)
				last := ""
				r.deck.OnStep = func(step steps.Step) error {
					if step.Source == "key tap a" || step.Source == "release" && last == "key tap q" {
						r.deck.Print("oops")
					}
					last = step.Source
					return nil
				}
				played := r.playAll().Flows[0]
				if c.line == 0 && played.Status == trace.Pass {
					return
				}
				if played.Status != trace.Fail || played.Failure.Line != c.line || played.Seconds > 30 {
					r.Errorf("%s after %v s: %+v", played.Status, played.Seconds, played.Failure)
				}
			})
		})
	}
}

func TestOutputThatWasLostIsAnError(t *testing.T) {
	withRig(t, func(r *rig) {
		r.writeFlow("one", "wait 100; expect no log oops")
		api.FollowGame.Handle(r.deck.Server,
			func(context.Context, api.FollowRequest, api.Stream[api.GameStatus]) (api.Ending, error) {
				return api.Ending{}, api.LogLost("Sky")
			})
		if result := r.playAll(); result.Verdict != trace.Error {
			r.Errorf("%s: %+v", result.Verdict, result.Flows[0].Failure)
		}
	})
}
