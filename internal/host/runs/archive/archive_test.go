package archive_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/project"
	"deckhand/internal/host/runs"
	"deckhand/internal/host/runs/archive"
	"deckhand/internal/host/runs/runstest"
	"deckhand/internal/host/runs/verdict"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func costing(ms float64) *runs.Run {
	return runs.New(runstest.Setup(), runs.Summary{Measure: runs.Measure{Figures: map[string]float64{"process_ms.p50": ms}}})
}

func conclude(t *testing.T, store archive.Store, choice archive.Choice, run *runs.Run) verdict.Result {
	t.Helper()
	plan, err := store.Plan(choice)
	must(t, err)
	result, err := plan.Conclude(run)
	must(t, err)
	return result
}

func costOf(t *testing.T, store archive.Store, name string) float64 {
	t.Helper()
	run, err := store.Open(name)
	must(t, err)
	return run.Measure.Figures["process_ms.p50"]
}

func TestWhatIsComparedAndSaved(t *testing.T) {
	store := archive.For(project.Game{ID: "Sky", Root: t.TempDir()}, "deck")
	for i, step := range []struct {
		choice       archive.Choice
		ms           float64
		want         verdict.Verdict
		baselineLeft float64
	}{
		{archive.Choice{Save: "baseline"}, 2, verdict.None, 2},
		{archive.Choice{}, 2.1, verdict.Pass, 2},
		{archive.Choice{Save: "slow"}, 9, verdict.Fail, 2},
		{archive.Choice{Compare: "latest"}, 20, verdict.Fail, 2},
		{archive.Choice{Compare: "slow"}, 9, verdict.Pass, 2},
		{archive.Choice{Save: "baseline", Compare: "baseline"}, 9, verdict.Fail, 2},
		{archive.Choice{Save: "baseline", Compare: filepath.Join(store.Dir, "baseline.json")}, 9, verdict.Fail, 2},
		{archive.Choice{Save: "baseline", Compare: "baseline"}, 2.2, verdict.Pass, 2.2},
		{archive.Choice{Save: "baseline"}, 9, verdict.None, 9},
	} {
		result := conclude(t, store, step.choice, costing(step.ms))
		if result.Verdict != step.want || costOf(t, store, "baseline") != step.baselineLeft || costOf(t, store, "latest") != step.ms {
			t.Fatalf("step %d: %s, with the baseline at %v", i, result.Verdict, costOf(t, store, "baseline"))
		}
	}
}

func TestAPlanRefusesBeforeMeasuring(t *testing.T) {
	game := project.Game{ID: "Sky", Root: t.TempDir()}
	conclude(t, archive.For(game, "oled"), archive.Choice{Save: "baseline"}, costing(2))
	store := archive.For(game, "../lcd")
	if result := conclude(t, store, archive.Choice{Save: "first"}, costing(9)); result.Verdict != verdict.None || filepath.Dir(filepath.Dir(store.Dir)) != filepath.Join(game.Root, ".deckhand", "runs") {
		t.Errorf("another Deck's baseline gave %s, in %s", result.Verdict, store.Dir)
	}
	for _, c := range []struct {
		choice archive.Choice
		code   fault.Code
		remedy string
	}{
		{archive.Choice{Compare: "baseline"}, fault.NoRun, "oled has this one"},
		{archive.Choice{Compare: "frist"}, fault.NoRun, "Did you mean first?"},
		{archive.Choice{Compare: "gone.json"}, fault.NoRun, ""},
		{archive.Choice{Save: "../x"}, fault.Usage, ""},
		{archive.Choice{Save: "a b"}, fault.Usage, ""},
		{archive.Choice{Save: "x.json"}, fault.Usage, ""},
	} {
		if _, err := store.Plan(c.choice); !fault.Is(err, c.code) || !strings.Contains(fault.From(err).Remedy, c.remedy) {
			t.Errorf("%+v: got %v, want %s", c.choice, err, c.code)
		}
	}
	must(t, os.WriteFile(filepath.Join(store.Dir, "baseline.json"), []byte("{"), 0o644))
	if _, err := store.Plan(archive.Choice{}); !fault.Is(err, fault.BadRun) {
		t.Errorf("a damaged baseline gave %v", err)
	}
	conclude(t, store, archive.Choice{Save: "baseline"}, costing(2))
}

func TestGlitchlessBaselinesAreReadAndLeftAlone(t *testing.T) {
	game := project.Game{ID: "Sky", Root: t.TempDir()}
	old, text := filepath.Join(game.Root, ".glitchless", "deck", "Sky", "baseline.json"), `{"game":"Sky","measure":{"process_ms":{"p50":0.3}}}`
	must(t, os.MkdirAll(filepath.Dir(old), 0o755))
	must(t, os.WriteFile(old, []byte(text), 0o644))
	store, run := archive.For(game, "deck"), costing(11)
	if result := conclude(t, store, archive.Choice{Save: "baseline", Compare: "baseline"}, run); result.Verdict != verdict.NotComparable || costOf(t, store, "baseline") != 0.3 {
		t.Errorf("another source gave %s", result.Verdict)
	}
	run.Conditions.Source = api.SourceSDK
	if result := conclude(t, store, archive.Choice{}, run); result.Verdict != verdict.Fail {
		t.Errorf("got %s", result.Verdict)
	}
	conclude(t, store, archive.Choice{Save: "baseline"}, run)
	if kept, _ := os.ReadFile(old); string(kept) != text || costOf(t, store, "baseline") != 11 {
		t.Errorf("the old file holds %s", kept)
	}
}

func TestHistoryIsBounded(t *testing.T) {
	store := archive.For(project.Game{ID: "Sky", Root: t.TempDir()}, "deck")
	dir, start := filepath.Join(store.Dir, "history"), time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	must(t, os.MkdirAll(dir, 0o755))
	must(t, os.WriteFile(filepath.Join(dir, "0-mine.json"), nil, 0o644))
	for i := range archive.HistoryLength {
		must(t, os.WriteFile(filepath.Join(dir, start.AddDate(0, 0, i).Format("20060102-150405.000.json")), nil, 0o644))
	}
	before := store.History()
	conclude(t, store, archive.Choice{}, costing(7))
	after := store.History()
	if !slices.Equal(after[:len(after)-1], before[1:]) || costOf(t, store, after[len(after)-1]) != 7 {
		t.Errorf("the history went from %d to %d runs", len(before), len(after))
	}
	_, err := os.Stat(filepath.Join(dir, "0-mine.json"))
	must(t, err)
}
