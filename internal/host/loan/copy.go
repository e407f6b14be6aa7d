package loan

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
	"deckhand/internal/transfer/saves"
)

// Copied is the result of `saves --json`.
type Copied struct {
	Game   string   `json:"game"`
	Deck   string   `json:"deck"`
	Folder string   `json:"folder"`
	Files  int      `json:"files"`
	Bytes  int64    `json:"bytes"`
	From   []string `json:"from"` // the folders on the Deck
}

// CopySaves copies the player's saves off the Deck into a new folder, which appears whole or not at all.
func CopySaves(
	ctx context.Context, deck *session.Session, game project.Game, dir, name string, report progress.Func,
) (result Copied, err error) {
	result = Copied{Game: game.ID, Deck: deck.Deck.Name}
	if result.Folder, err = filepath.Abs(from(dir, name)); err != nil {
		return result, err
	}
	if entries, err := os.ReadDir(result.Folder); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return result, fault.New(fault.Usage, "%s is there already", result.Folder).Fix("Name a new folder, or delete that one.")
	}
	if err := deck.CheckOwner(ctx, game, report); err != nil {
		return result, err
	}
	if err := os.MkdirAll(filepath.Dir(result.Folder), 0o755); err != nil {
		return result, err
	}
	partial, err := os.MkdirTemp(filepath.Dir(result.Folder), ".saves-*")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(partial)
	if result.From, err = download(ctx, deck, game, partial, report); err != nil {
		return result, err
	} else if len(result.From) == 0 {
		return result, fault.New(fault.NoSaves, "found no saves of %s on %s", game.ID, deck.Deck.Name).
			Fix(`Play until it has saved. If it has, name its folder under the home folder in %s, `+
				`as in "saves": [".local/share/mygame"].`, game.File)
	}
	set, err := saves.Read(partial)
	for _, file := range set.Files {
		if !file.Mode.IsDir() {
			result.Files, result.Bytes = result.Files+1, result.Bytes+file.Size
		}
	}
	text, _ := json.Marshal(label{labelVersion, game.ID}) // a number and a string
	err = errors.Join(err, os.WriteFile(filepath.Join(partial, labelFile), append(text, '\n'), 0o644),
		os.WriteFile(filepath.Join(partial, godotIgnore), nil, 0o644))
	if err != nil {
		return result, err
	}
	_ = os.Remove(result.Folder) // if it is there, and still empty
	return result, os.Rename(partial, result.Folder)
}

// godotIgnore keeps Godot from importing and exporting saves that lie in a project.
const godotIgnore = ".gdignore"

func download(
	ctx context.Context, deck *session.Session, game project.Game, folder string, report progress.Func,
) (places []string, err error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	archive, feed := io.Pipe()
	unpacked := make(chan error, 1)
	go func() {
		err := saves.UnpackCompressed(archive, folder)
		if err != nil {
			fail(err)
		}
		_ = archive.Close()
		unpacked <- err
	}()
	places, err = session.Do(ctx, deck, api.ReadSaves, savesRequest(game), func(event api.SavesEvent) {
		if event.Data == nil {
			report(event.Progress)
		} else {
			_, _ = feed.Write(event.Data) // it fails only once unpacking has ended
		}
	}, report)
	_ = feed.Close()
	if failure := <-unpacked; err == nil {
		err = failure
	}
	return places, err
}
