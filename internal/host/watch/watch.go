// Package watch notices when a game's sources or its build have changed, and when whatever writes them has finished.
//
// It compares listings, which also works on network drives and in containers. Where the system
// reports changes reliably, a listing reads only the folders in which something has happened.
package watch

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"deckhand/internal/host/preflight"
	"deckhand/internal/host/project"
	"deckhand/internal/progress"
	"deckhand/internal/transfer/manifest"
)

const (
	minInterval  = 25 * time.Millisecond
	sourcesQuiet = 100 * time.Millisecond // for an editor's "save all"
	// Every file is looked at this often, if that is cheap, for the few writes that no monitor hears of.
	wholeEvery = 2 * time.Second
	// A file that differs after this many builds in a row, and at no other time, is the build's own.
	outputAfter = 3
)

// Files are those of one game that are watched.
type Files struct {
	game    project.Game
	sources bool // rather than the build
	packed  bool // the game is unpacked from its source, such as an archive
	report  progress.Func

	handled  *listing // as the last round found them
	changed  []string
	listTime time.Duration // that the last listing took

	patterns manifest.Patterns
	skips    sync.Map          // whether the patterns leave out each entryName
	tree     manifest.Manifest // as last listed

	monitor     *manifest.Monitor
	listedWhole time.Time
	wholeTime   time.Duration

	edited  map[string]bool // changed while nothing was building
	outputs map[string]output
}

// output is a source that was written during the last build.
type output struct {
	sum    uint64
	streak int
}

// New watches the game's sources, or its build if deckhand is not to make that.
func New(game project.Game, noBuild bool, report progress.Func) *Files {
	packed := game.Source != "" && game.Source != game.Root
	sources := !noBuild && game.Builds() && !packed
	return &Files{
		game: game, sources: sources, packed: packed, report: report,
		edited: map[string]bool{}, monitor: manifest.NewMonitor(),
	}
}

// Folder is the one that is watched.
func (f *Files) Folder() string {
	if f.packed {
		return f.game.Source
	}
	if f.sources {
		return f.game.Root
	}
	return f.game.Folder
}

// WatchesBuild reports whether Changed names files of the build itself.
func (f *Files) WatchesBuild() bool { return !f.sources && !f.packed }

// Changed names the files that began this round.
func (f *Files) Changed() (names []string) {
	if f.packed {
		return []string{filepath.Base(f.game.Source)}
	}
	for _, path := range f.changed {
		if name, err := filepath.Rel(f.Folder(), path); err == nil {
			path = name
		}
		names = append(names, path)
	}
	return names
}

// During runs a round, and reports whether files changed meanwhile that call for another.
func (f *Files) During(round func()) (again bool) {
	if f.handled == nil {
		f.handled = f.list()
	}
	round()
	now := f.list()
	f.changed = now.since(f.handled)
	if f.sources {
		f.changed = f.withoutOutputs(f.changed)
	}
	if len(f.changed) == 0 {
		f.handled = now
	}
	return len(f.changed) > 0
}

// withoutOutputs keeps the edits made during a build, and drops what the build itself writes among the sources.
// Those files would start one build after another, for ever.
func (f *Files) withoutOutputs(changed []string) (edits []string) {
	last := f.outputs
	f.outputs = map[string]output{}
	var generated []string
	for _, path := range changed {
		content, _ := os.ReadFile(path)
		before := last[path]
		now := output{xxh3.Hash(content), before.streak + 1}
		f.outputs[path] = now
		switch {
		case before.streak > 0 && before.sum == now.sum:
		case f.edited[path] || now.streak < outputAfter:
			edits = append(edits, path)
		case now.streak == outputAfter:
			generated = append(generated, path)
		}
	}
	if len(generated) > 0 {
		f.report.Warnf("Every build changes %s, so a change there during a build starts no other. "+
			"Add it to .gitignore.", preflight.ListOf(generated))
	}
	return edits
}

// Await returns once files have changed and settled, or with false when nothing has within the limit, unless that is 0.
func (f *Files) Await(ctx context.Context, limit time.Duration) (changed bool, err error) {
	for start := time.Now(); limit == 0 || time.Since(start) < limit; {
		if err := f.pause(ctx, 10); err != nil {
			return false, err
		}
		if changed := f.list().since(f.handled); len(changed) > 0 {
			for _, path := range changed {
				f.edited[path] = true
			}
			if err := f.Settle(ctx); err != nil || len(f.changed) > 0 { // else it came and went
				return true, err
			}
		}
	}
	return false, nil
}

// Settle returns once nothing seems to be writing the files any more.
func (f *Files) Settle(ctx context.Context) error {
	seen := f.list()
	lastChange := time.Now()
	var told string
	var maxGap time.Duration
	for {
		if err := f.pause(ctx, 2); err != nil {
			return err
		}
		looked := time.Now()
		if now := f.list(); len(now.since(seen)) > 0 {
			seen = now
			maxGap = max(maxGap, looked.Sub(lastChange))
			lastChange = time.Now()
			continue
		}
		changed := seen.since(f.handled)
		quiet, why := sourcesQuiet, ""
		if !f.sources {
			quiet, why = f.buildQuiet(seen, changed, maxGap)
		}
		waited := looked.Sub(lastChange)
		if waited >= quiet || waited > time.Second {
			writer := f.beingWritten(changed)
			if writer == "" && waited >= quiet {
				f.handled, f.changed = seen, changed
				return nil
			}
			why = cmp.Or(writer, why)
		}
		if why != "" && why != told && waited > time.Second {
			told = why
			f.report.Stepf("Waiting for the build to be finished: %s", why)
		}
	}
}
