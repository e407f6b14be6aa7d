package ops_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/ops"
	"deckhand/internal/lab"
	"deckhand/internal/progress"
)

var (
	ourBuild   = api.SentBuild{Hash: "1", Commit: "aaaaaaaaaa", Dirty: true, By: "me@desk", At: time.Unix(100, 0)}
	theirBuild = api.SentBuild{Hash: "2", Commit: "bbbbbbbbbb", By: "zoe@laptop", At: time.Unix(200, 0)}
)

func TestAnothersBuildIsNeitherMeasuredNorPlayed(t *testing.T) {
	withBaseline(t, func(r *rig) {
		r.deck.Builds = api.SentBuilds{Present: theirBuild, Yours: ourBuild}
		lab.WriteFiles(r, r.game.Root, map[string]string{"flows/start.flow": "launch\nexpect running\n"})
		before := len(r.deck.History())
		_, _, measured := r.measure(r.Context())
		_, _, played := ops.Play.RunOn(r.Context(), r.deck.Session(), ops.Caller{Dir: r.game.Root}, ops.Play.Default,
			progress.Discard)
		for _, err := range []error{measured, played} {
			if !fault.Is(err, fault.OtherBuild) || !strings.Contains(err.Error(), "zoe@laptop sent commit bbbbbbb") {
				r.Errorf("got %v", err)
			}
		}
		if done := r.deck.History()[before:]; len(done) > 0 {
			r.Errorf("the Deck did %q", done)
		}
	})
}

func TestAttachingIsRefusedOnlyForOurOwnGame(t *testing.T) {
	withBaseline(t, func(r *rig) {
		r.deck.Builds = api.SentBuilds{Present: theirBuild, Yours: ourBuild}
		_, _, err := ops.Launch.RunOn(r.Context(), r.deck.Session(), ops.Caller{Dir: r.game.Root}, ops.Launch.Default,
			progress.Discard)
		lab.Must(r, err)
		inFront := api.MeasurePlan{Game: "Sky", Sent: true}
		api.PlanMeasure.Handle(r.deck.Server,
			func(context.Context, api.MeasurePlanRequest, api.Stream[api.None]) (api.MeasurePlan, error) {
				return inFront, nil
			})
		r.deck.OnMeasure = func(m *api.Recording) { m.Game = inFront.Game }
		r.request.Attach = true
		if _, _, err := r.measure(r.Context()); !fault.Is(err, fault.OtherBuild) {
			r.Errorf("our game gave %v", err)
		}
		inFront = api.MeasurePlan{Game: "app1245620"}
		if result, _, err := r.measure(r.Context()); err != nil || result.Run.Git != nil {
			r.Errorf("another game gave %+v, %v", result.Run, err)
		}
	})
}

func TestARunHasTheCommitThatWasSent(t *testing.T) {
	withBaseline(t, func(r *rig) {
		r.deck.Builds = api.SentBuilds{Present: ourBuild, Yours: ourBuild}
		result, _, err := r.measure(r.Context())
		lab.Must(r, err)
		if git := result.Run.Git; git == nil || git.SHA != ourBuild.Commit || !git.Dirty {
			r.Errorf("the run has %+v", git)
		}
	})
}
