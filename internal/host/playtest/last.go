package playtest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"deckhand/internal/durable"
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
	Last *trace.Flow `json:"last"`
}

// Flows lists a game's flows, with their last results on the Deck of that name. It needs no Deck.
func Flows(game project.Game, deck string) []Listed {
	listed := []Listed{}
	for _, file := range flow.List(game) {
		var last lastResult
		stem := lastStem(game, deck, file)
		if text, err := os.ReadFile(stem + ".json"); err != nil || json.Unmarshal(text, &last) != nil ||
			last.Version != lastVersion || last.Flow == nil {
			last.Flow = nil
		} else {
			last.Flow.File, last.Flow.Trace = file, stem+".html" // the project may have moved
		}
		listed = append(listed, Listed{file, last.Flow})
	}
	return listed
}

// lastResult is a flow's last result. Each replaces the one before, so the folder does not grow.
type lastResult struct {
	Version int         `json:"version"`
	Flow    *trace.Flow `json:"flow"`
}

// saveLast writes a flow's own trace and its result, and notes where.
func saveLast(game project.Game, all trace.Result, played *trace.Flow) error {
	stem := lastStem(game, all.Deck.Name, played.File)
	alone := trace.Result{
		Verdict: played.Status, Game: all.Game, Deck: all.Deck, Seconds: played.Seconds, Flows: []*trace.Flow{played},
	}
	if err := durable.WriteFile(stem+".html", []byte(trace.HTML(alone)), 0o644); err != nil {
		return err
	}
	played.Trace = stem + ".html"
	text, err := json.Marshal(lastResult{lastVersion, played})
	if err != nil {
		return err
	}
	return durable.WriteFile(stem+".json", text, 0o644)
}

func lastStem(game project.Game, deck string, file flow.File) string {
	path := filepath.Join(game.Root, project.RunsFolder, "playtests", archive.FolderName(game.ID),
		archive.FolderName(deck))
	for part := range strings.SplitSeq(file.Name, "/") {
		path = filepath.Join(path, archive.FolderName(part))
	}
	return path
}
