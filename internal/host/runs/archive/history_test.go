package archive_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"deckhand/internal/host/project"
	"deckhand/internal/host/runs/archive"
)

func TestNewRunsOutlastOldOnesWhateverTheClockDid(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for clock, step := range map[string]time.Duration{"goes on": time.Hour, "stands": 0, "goes back": -time.Hour} {
		store := archive.For(project.Game{ID: "Sky", Root: t.TempDir()}, "deck")
		dir := filepath.Join(store.Dir, "history")
		must(t, os.MkdirAll(dir, 0o755))
		for i := range archive.HistoryLength {
			name := now.AddDate(70, 0, i).Format("20060102-150405.000.json")
			must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o644))
		}
		var want, got []float64
		for i := range 12 { // past 9, where numbers and text sort differently
			run := costing(float64(i + 1))
			run.Created = now.Add(time.Duration(i) * step)
			conclude(t, store, archive.Choice{}, run)
			want = append(want, float64(i+1))
		}
		history := store.History()
		for _, path := range history[len(history)-len(want):] {
			got = append(got, costOf(t, store, path))
		}
		if len(history) != archive.HistoryLength || !slices.Equal(got, want) {
			t.Errorf("with a clock that %s, %d runs end in %v", clock, len(history), got)
		}
	}
}

func TestRunsOfOneMomentAreToldApart(t *testing.T) {
	store := archive.For(project.Game{ID: "Sky", Root: t.TempDir()}, "deck")
	first, second := costing(2), costing(9)
	second.Created = first.Created
	conclude(t, store, archive.Choice{Save: archive.Baseline}, first)
	conclude(t, store, archive.Choice{}, second)
	baseline, err := store.Open(archive.Baseline)
	must(t, err)
	if past := store.Past(nil); !past[0].Same(baseline) || past[1].Same(baseline) {
		t.Error("only the first run is the baseline")
	}
}

func TestAChangeShowsThoughTheHistoryIsFromTheFuture(t *testing.T) {
	store := archive.For(project.Game{ID: "Sky", Root: t.TempDir()}, "deck")
	run := costing(2)
	conclude(t, store, archive.Choice{}, run)
	must(t, os.Chtimes(store.Dir, time.Time{}, time.Now().AddDate(-1, 0, 0)))
	must(t, os.Chtimes(filepath.Join(store.Dir, "history"), time.Time{}, time.Now().AddDate(1, 0, 0)))
	before := store.Revision()
	must(t, store.Promote(archive.Latest, archive.Fingerprint(run)))
	if store.Revision() == before {
		t.Error("the new baseline went unnoticed")
	}
}
