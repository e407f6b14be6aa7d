package archive

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"deckhand/internal/fault"
	"deckhand/internal/host/disk"
	"deckhand/internal/host/runs"
	"deckhand/internal/host/runs/verdict"
	"deckhand/internal/progress"
)

// Past reads the history, the oldest first and without traces or arguments. Each run has the name that Recall takes.
func (s Store) Past(report progress.Func) []*runs.Run { return skimAll(s.History(), report) }

// skimAll leaves out the files that cannot be read, with a warning.
func skimAll(paths []string, report progress.Func) (read []*runs.Run) {
	all, problems := make([]*runs.Run, len(paths)), make([]error, len(paths))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range paths {
		readers.Go(func() error {
			all[i], problems[i] = runs.Skim(path)
			return nil
		})
	}
	_ = readers.Wait()
	for i, run := range all {
		if problems[i] != nil {
			report.Warnf("%v", problems[i])
		} else {
			read = append(read, run)
		}
	}
	return read
}

// Recall reads a run by its name, or by its name in the history, and never a file elsewhere.
func (s Store) Recall(name string) (*runs.Run, error) {
	history := s.History()
	named := func(path string) bool { return filepath.Base(path) == name+".json" }
	if i := slices.IndexFunc(history, named); i >= 0 {
		return s.Open(history[i])
	}
	if err := CheckName(name); err != nil {
		return nil, err
	}
	return s.Open(name)
}

// JudgePast judges a run against the baseline, unless there is none or it is that very run.
// If the baseline cannot be read, it says why, and the result is that of the run alone.
func (s Store) JudgePast(run *runs.Run) (result verdict.Result, isBaseline bool, unread error) {
	baseline, unread := s.BaselineFor("")
	if unread != nil {
		baseline = nil
	} else if baseline != nil && baseline.Same(run) {
		return verdict.Judge(nil, run, s.Options.Rules), true, nil
	}
	return s.Judge(baseline, run, false), false, unread
}

// IsNewest reports whether no run has been made since this one.
func (s Store) IsNewest(run *runs.Run) bool {
	latest, err := runs.Skim(filepath.Join(s.Dir, Latest+".json"))
	return err != nil || latest.Same(run)
}

// Fingerprint tells a run from every other, under whatever name it is saved.
func Fingerprint(run *runs.Run) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, run.Created.UTC(), run.Measure.Figures)))
}

// Promote makes the run with a fingerprint the baseline. If its name has passed to another, it is in the history.
func (s Store) Promote(name, fingerprint string) error {
	run, err := s.Recall(name)
	if err != nil {
		return err
	}
	for _, path := range slices.Backward(s.History()) {
		if Fingerprint(run) == fingerprint {
			break
		}
		if earlier, err := s.Open(path); err == nil {
			run = earlier
		}
	}
	if Fingerprint(run) != fingerprint {
		return fault.New(fault.NoRun, "the run that was saved as %q is no longer kept", name).Fix("Choose another run.")
	}
	_, err = s.Save(Baseline, run)
	return err
}

// Revision is a text that changes whenever a run is saved, or the rules change by which runs are judged.
func (s Store) Revision() string {
	rules, _ := json.Marshal(s.Options)
	files := disk.Revision(s.Dir, s.historyFolder(), filepath.Join(s.Dir, Baseline+".json"))
	return fmt.Sprintf("%s.%.8x", files, sha256.Sum256(rules))
}
