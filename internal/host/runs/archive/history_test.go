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
		shelf := archive.For(project.Game{ID: "Sky", Root: t.TempDir()}, "deck")
		dir := filepath.Join(shelf.Dir, "history")
		must(t, os.MkdirAll(dir, 0o755))
		for i := range archive.HistoryLength {
			name := now.AddDate(70, 0, i).Format("20060102-150405.000.json")
			must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o644))
		}
		var want, got []float64
		for i := range 12 { // past 9, where numbers and text sort differently
			run := costing(float64(i + 1))
			run.Created = now.Add(time.Duration(i) * step)
			conclude(t, shelf, archive.Choice{}, run)
			want = append(want, float64(i+1))
		}
		history := shelf.History()
		for _, path := range history[len(history)-len(want):] {
			got = append(got, costOf(t, shelf, path))
		}
		if len(history) != archive.HistoryLength || !slices.Equal(got, want) {
			t.Errorf("with a clock that %s, %d runs end in %v", clock, len(history), got)
		}
	}
}

func TestRunsOfOneMomentAreToldApart(t *testing.T) {
	shelf := archive.For(project.Game{ID: "Sky", Root: t.TempDir()}, "deck")
	first, second := costing(2), costing(9)
	second.Created = first.Created
	conclude(t, shelf, archive.Choice{Save: archive.Baseline}, first)
	conclude(t, shelf, archive.Choice{}, second)
	baseline, err := shelf.Open(archive.Baseline)
	must(t, err)
	if past := shelf.Past(nil); !past[0].Same(baseline) || past[1].Same(baseline) {
		t.Error("only the first run is the baseline")
	}
}

func TestAChangeShowsThoughTheHistoryIsFromTheFuture(t *testing.T) {
	shelf := archive.For(project.Game{ID: "Sky", Root: t.TempDir()}, "deck")
	conclude(t, shelf, archive.Choice{}, costing(2))
	must(t, os.Chtimes(shelf.Dir, time.Time{}, time.Now().AddDate(-1, 0, 0)))
	must(t, os.Chtimes(filepath.Join(shelf.Dir, "history"), time.Time{}, time.Now().AddDate(1, 0, 0)))
	before := shelf.Revision()
	must(t, shelf.Promote(archive.Latest))
	if shelf.Revision() == before {
		t.Error("the new baseline went unnoticed")
	}
}
