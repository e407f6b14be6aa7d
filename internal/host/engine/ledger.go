package engine

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"deckhand/internal/durable"
)

// ledger lists what the last build made. Nothing else in the folder is ours to delete or overwrite.
type ledger struct {
	Version int      `json:"version"`
	Outputs []output `json:"outputs"`
}

const ledgerVersion = 1

// output is a file as a build left it, or a folder.
type output struct {
	Path     string `json:"path"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
}

type outputs map[output]bool

// sorted puts a folder before what it holds.
func (o outputs) sorted() []output {
	return slices.SortedFunc(maps.Keys(o), func(a, b output) int { return strings.Compare(a.Path, b.Path) })
}

func outputAt(folder, path string) output {
	info, err := os.Lstat(filepath.Join(folder, path))
	if err != nil || info.IsDir() {
		return output{Path: path}
	}
	return output{path, info.Size(), info.ModTime().UnixNano()}
}

// readLedger claims nothing if there is no sound ledger.
func (j *job) readLedger() outputs {
	var stored ledger
	last := outputs{}
	if text, _ := os.ReadFile(ownFile(j.game, ".json")); json.Unmarshal(text, &stored) == nil && stored.Version == ledgerVersion {
		for _, old := range stored.Outputs {
			if filepath.IsLocal(old.Path) {
				last[old] = true
			}
		}
	}
	return last
}

func (j *job) writeLedger(made outputs) error {
	text, _ := json.Marshal(ledger{ledgerVersion, made.sorted()}) // strings and numbers only
	return durable.WriteFile(ownFile(j.game, ".json"), text, 0o644)
}
