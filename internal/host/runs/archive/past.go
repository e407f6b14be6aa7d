package archive

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"deckhand/internal/host/runs"
	"deckhand/internal/host/runs/verdict"
	"deckhand/internal/progress"
)

// Past reads the history, the oldest first and without traces or arguments. Each run has the name that Recall takes.
func (s Store) Past(report progress.Func) (past []*runs.Run) {
	for _, path := range s.History() {
		run, err := runs.Skim(path)
		if err != nil {
			report.Warnf("%v", err)
			continue
		}
		past = append(past, run)
	}
	return past
}

// Recall reads a run by its name, or by its name in the history, and never a file elsewhere.
func (s Store) Recall(name string) (*runs.Run, error) {
	history := s.History()
	named := func(path string) bool { return filepath.Base(path) == name+".json" }
	if i := slices.IndexFunc(history, named); i >= 0 {
		return s.Open(history[i])
	}
	if err := checkName(name); err != nil {
		return nil, err
	}
	return s.Open(name)
}

// JudgePast judges a run, as Recall finds it, against the baseline, unless there is none or it is that very run.
func (s Store) JudgePast(name string) (result verdict.Result, isBaseline bool, err error) {
	run, err := s.Recall(name)
	if err != nil {
		return result, false, err
	}
	baseline, err := s.BaselineFor("")
	if baseline != nil && baseline.Same(run) {
		baseline, isBaseline = nil, true
	}
	return s.Judge(baseline, run, false), isBaseline, err
}

// Promote makes a run, as Recall finds it, the baseline.
func (s Store) Promote(name string) error {
	run, err := s.Recall(name)
	if err == nil {
		_, err = s.Save(Baseline, run)
	}
	return err
}

// Revision is a text that changes whenever a run is saved.
func (s Store) Revision() (revision string) {
	for _, dir := range []string{s.Dir, s.historyFolder()} {
		if info, err := os.Stat(dir); err == nil {
			revision += fmt.Sprintf("%x.", info.ModTime().UnixNano())
		}
	}
	return revision
}
