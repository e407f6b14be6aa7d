package playtest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"deckhand/internal/durable"
	"deckhand/internal/fault"
	"deckhand/internal/host/disk"
	"deckhand/internal/host/playtest/flow"
	"deckhand/internal/host/playtest/trace"
	"deckhand/internal/host/project"
	"deckhand/internal/host/runs/archive"
)

const lastVersion = 1

// Listed is one of a game's flows.
type Listed struct {
	flow.File
	// Last is what became of it when it was last played, or nil if it has not been. Its Trace is the path
	// of a page that loads nothing, and has a script that its own Content-Security-Policy names by hash.
	Last    *trace.Flow  `json:"last"`
	Changed bool         `json:"changed"` // since then, so that Last says nothing of it
	Problem *fault.Error `json:"problem"` // why it cannot be played
}

// Flows lists a game's flows, with their last results on the Deck of that name. It needs no Deck.
func Flows(game project.Game, deck string) []Listed {
	listed, folder := []Listed{}, archive.For(game, deck).Playtests()
	for _, file := range flow.List(game) {
		last := readLast(folder, file)
		entry := Listed{File: file, Last: last.Flow}
		current, err := flow.Load(file)
		if err != nil {
			entry.Problem = fault.From(game.Secrets().Error(err))
		}
		entry.Changed = last.Flow != nil && (current == nil || !last.isOf(current))
		listed = append(listed, entry)
	}
	return listed
}

// Revision is a text that changes whenever one of a game's flows is edited, or played on the Deck of that name.
func Revision(game project.Game, deck string) string {
	var paths []string
	folder := archive.For(game, deck).Playtests()
	for _, file := range flow.List(game) {
		// The folder changes when a picture beside the flow comes or goes.
		paths = append(paths, file.Path, filepath.Dir(file.Path), lastStem(folder, file)+".json")
	}
	return disk.Revision(paths...)
}

// lastResult is a flow's last result. Each replaces the one before, so the folder does not grow.
type lastResult struct {
	Version int         `json:"version"`
	Flow    *trace.Flow `json:"flow"`
	Digest  string      `json:"digest"` // of the text that was played
}

// readLast gives a result without a Flow if none can be read.
func readLast(folder string, file flow.File) (last lastResult) {
	stem := lastStem(folder, file)
	text, err := os.ReadFile(stem + ".json")
	if err != nil || json.Unmarshal(text, &last) != nil || last.Version != lastVersion || last.Flow == nil {
		return lastResult{}
	}
	last.Flow.File, last.Flow.Trace = file, stem+".html" // the project may have moved
	return last
}

// isOf reports whether the flow is as it was played. A result that was stored without a digest goes by the time.
func (r lastResult) isOf(current *flow.Flow) bool {
	if r.Digest != "" {
		return r.Digest == current.Digest
	}
	info, err := os.Stat(current.Path)
	return err == nil && !info.ModTime().After(r.Flow.Began)
}

// saveLast writes a flow's own trace and its result, and notes where.
func saveLast(game project.Game, all trace.Result, played *trace.Flow, digest string) error {
	store := archive.For(game, all.Deck.Name)
	if err := store.Claim(); err != nil {
		return err
	}
	stem := lastStem(store.Playtests(), played.File)
	alone := trace.Result{
		Verdict: played.Status, Game: all.Game, Deck: all.Deck, Seconds: played.Seconds, Flows: []*trace.Flow{played},
	}
	if err := durable.WriteFile(stem+".html", []byte(trace.HTML(alone)), 0o644); err != nil {
		return err
	}
	played.Trace = stem + ".html"
	text, err := json.Marshal(lastResult{lastVersion, played, digest})
	if err != nil {
		return err
	}
	return durable.WriteFile(stem+".json", text, 0o600) // a password in the flow could be guessed from the digest
}

func lastStem(folder string, file flow.File) string {
	path := folder
	for part := range strings.SplitSeq(file.Name, "/") {
		path = filepath.Join(path, archive.FolderName(part))
	}
	return path
}
