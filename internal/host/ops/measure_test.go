package ops_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/measure"
	"deckhand/internal/host/ops"
	"deckhand/internal/host/project"
	"deckhand/internal/host/runs/archive"
	"deckhand/internal/host/runs/verdict"
	"deckhand/internal/host/session/sessiontest"
	"deckhand/internal/lab"
	"deckhand/internal/progress"
)

// rig is a project whose game has a baseline at 60 fps.
type rig struct {
	*testing.T
	deck     *sessiontest.Deck
	game     project.Game
	request  measure.Request
	baseline string // its file
}

func withBaseline(t *testing.T, test func(*rig)) {
	lab.EmptyHome(t)
	sessiontest.Run(t, func(t *testing.T, deck *sessiontest.Deck) {
		r := &rig{T: t, deck: deck, game: sessiontest.Project(t), request: ops.Measure.Default}
		r.request.Save = archive.Baseline
		result, _, err := r.measure(t.Context())
		lab.Must(t, err)
		r.request.Save, r.baseline = "", result.Files[archive.Baseline]
		test(r)
	})
}

func (r *rig) measure(ctx context.Context) (verdict.Result, ops.Summary, error) {
	return ops.Measure.RunOn(ctx, r.deck.Session(), ops.Caller{Dir: r.game.Root}, r.request, progress.Discard)
}

// saved gives the content of each run, by its file.
func (r *rig) saved() map[string]string {
	files, err := filepath.Glob(filepath.Join(filepath.Dir(r.baseline), "*.json"))
	lab.Must(r, err)
	saved := map[string]string{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		lab.Must(r, err)
		saved[file] = string(text)
	}
	if saved[r.baseline] == "" {
		r.Fatalf("the baseline is not among %q", files)
	}
	return saved
}

func TestAnUnchangedGamePassesAndEachRunHasItsOwnLaunch(t *testing.T) {
	withBaseline(t, func(r *rig) {
		r.request.Runs = 2
		result, summary, err := r.measure(r.Context())
		if err != nil || result.Verdict != verdict.Pass || summary.Unmet || summary.Error != nil {
			r.Errorf("%+v, %v", summary, err)
		}
		if got := r.deck.History(); !slices.Equal(got, []string{"launch", "stop", "launch", "stop", "launch", "stop"}) {
			r.Errorf("the Deck did %q", got)
		}
	})
}

func TestARegressionFailsAndDoesNotBecomeTheBaseline(t *testing.T) {
	withBaseline(t, func(r *rig) {
		before := r.saved()[r.baseline]
		r.deck.OnMeasure = func(m *api.Recording) { m.Frames = sessiontest.Steady(time.Second/40, m.Elapsed) }
		r.request.Save, r.request.Compare = archive.Baseline, archive.Baseline
		result, summary, err := r.measure(r.Context())
		if err != nil || result.Verdict != verdict.Fail || !summary.Unmet {
			r.Errorf("%+v, %v", summary, err)
		}
		if r.saved()[r.baseline] != before {
			r.Error("the baseline was replaced")
		}
	})
}

func TestOtherConditionsAreNeitherAPassNorAFail(t *testing.T) {
	withBaseline(t, func(r *rig) {
		r.deck.OnMeasure = func(m *api.Recording) { m.Conditions.RefreshHz = 90 }
		_, summary, err := r.measure(r.Context())
		if err != nil || summary.Unmet || summary.Error == nil || summary.Error.Code != fault.NotComparable {
			r.Errorf("%+v, %v", summary, err)
		}
	})
}

func TestAVoidRunSavesNothingAndClosesTheGame(t *testing.T) {
	const midway = 5 * time.Second
	measured := func(change func(*api.Recording)) func(*rig, func()) {
		return func(r *rig, _ func()) { r.deck.OnMeasure = change }
	}
	for name, c := range map[string]struct {
		spoil func(r *rig, cancel func())
		want  fault.Code
	}{
		"no frames":    {measured(func(m *api.Recording) { m.Frames = nil }), fault.NoFrames},
		"lost frames":  {measured(func(m *api.Recording) { m.Frames = m.Frames[:len(m.Frames)/2] }), fault.MeasureFailed},
		"another game": {measured(func(m *api.Recording) { m.Game = "Sea" }), fault.MeasureFailed},
		"a crash":      {func(r *rig, _ func()) { time.AfterFunc(midway, func() { r.deck.Exit(139) }) }, fault.MeasureFailed},
		"Ctrl-C":       {func(_ *rig, cancel func()) { time.AfterFunc(midway, cancel) }, fault.Cancelled},
		"a lost Deck":  {func(r *rig, _ func()) { time.AfterFunc(midway, r.deck.Disconnect) }, fault.Unreachable},
		"plugged in between": {func(r *rig, _ func()) {
			supplies := []string{api.OnBattery, api.OnMains}
			r.request.Runs = len(supplies)
			r.deck.OnMeasure = func(m *api.Recording) { m.Conditions.Power, supplies = supplies[0], supplies[1:] }
		}, fault.MeasureFailed},
	} {
		t.Run(name, func(t *testing.T) {
			withBaseline(t, func(r *rig) {
				before := r.saved()
				ctx, cancel := context.WithCancel(r.Context())
				defer cancel()
				c.spoil(r, cancel)
				r.request.Save = "spoilt"
				if _, _, err := r.measure(ctx); !fault.Is(err, c.want) {
					r.Errorf("got %v, want %s", err, c.want)
				}
				if !maps.Equal(r.saved(), before) {
					r.Error("a run was saved")
				}
				if c.want != fault.Unreachable && r.deck.Running() {
					r.Error("the game was left running")
				}
			})
		})
	}
}

func TestAWrongRequestIsRefusedBeforeTheDeckIsReached(t *testing.T) {
	withBaseline(t, func(r *rig) {
		for want, spoil := range map[fault.Code]func(){
			fault.Usage: func() { r.request.Seconds = 0 },
			fault.NoRun: func() { r.request.Compare = "basline" },
		} {
			r.request = ops.Measure.Default
			spoil()
			before := r.deck.Connections()
			if _, _, err := r.measure(r.Context()); !fault.Is(err, want) || r.deck.Connections() != before {
				r.Errorf("got %v, want %s with no connection", err, want)
			}
		}
	})
}
