//go:build linux

package game

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"deckhand/internal/api"
	"deckhand/internal/durable"
	"deckhand/internal/fault"
	"deckhand/internal/progress"
	"deckhand/internal/transfer/manifest"
	"deckhand/internal/transfer/receiver"
)

func hashText(data []byte) string { return sumText(xxh3.Hash128(data)) }

func sumText(sum manifest.Hash) string { return fmt.Sprintf("%x", sum.Bytes()) }

// missingArt lists the kinds that have changed in the project, or that the library entry lacks.
// A picture that the owner chose in Steam stays until the project's changes.
func (g game) missingArt(wanted map[string]manifest.Hash) (kinds []string, err error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	record, err := g.readRecord()
	shortcut, _, _ := g.steam.Shortcut(g.id)
	for kind, sum := range wanted {
		if record.Art[kind] != sumText(sum) || len(picturesAt(shortcut.ArtPath(kind))) == 0 {
			kinds = append(kinds, kind)
		}
	}
	return kinds, err
}

func picturesAt(stem string) (paths []string) {
	for _, extension := range []string{".png", ".jpg", ".jpeg", ".webp"} {
		if _, err := os.Lstat(stem + extension); err == nil {
			paths = append(paths, stem+extension)
		}
	}
	return paths
}

// SetArt puts pictures where Steam looks for a library entry's own.
func (l *Library) SetArt(
	ctx context.Context, request api.ArtRequest, report progress.Func,
) (result api.ArtResult, err error) {
	g, release, err := l.claim(ctx, request.Claim, report)
	if err != nil {
		return result, err
	}
	defer release()
	if err := g.mustBeSent(); err != nil {
		return result, err
	}
	if !g.steam.Installed() {
		return result, fault.New(fault.Unsupported,
			"that machine has no Steam, so there is no library to show artwork").
			Fix("Install Steam there, then send again.")
	}
	record, err := g.readRecord()
	if err != nil {
		return result, err
	}
	shortcut, err := g.steam.AwaitShortcut(ctx, g.id)
	if err != nil {
		return result, err
	}
	result.AppID, result.Grid = shortcut.AppID, shortcut.Grid
	for _, kind := range slices.Sorted(maps.Keys(request.Pictures)) {
		data := request.Pictures[kind]
		stem, extension, sum := shortcut.ArtPath(kind), ".jpg", hashText(data)
		if bytes.HasPrefix(data, []byte("\x89PNG")) {
			extension = ".png"
		}
		kept, err := g.clearArt(ctx, stem, record.Art[kind], sum)
		if err == nil {
			err = durable.WriteFile(stem+extension, data, 0o644)
		}
		if err != nil {
			return result, errors.Join(err, g.writeRecord(record))
		}
		record.Art[kind] = sum
		result.Written, result.Kept = append(result.Written, filepath.Base(stem+extension)),
			append(result.Kept, kept...)
	}
	return result, g.writeRecord(record)
}

// clearArt deletes the pictures at a stem, after keeping a copy of each whose hash is not one of ours.
func (g game) clearArt(ctx context.Context, stem string, ours ...string) (kept []string, err error) {
	for _, path := range picturesAt(stem) {
		data, err := os.ReadFile(path)
		if err == nil && !slices.Contains(ours, hashText(data)) {
			folder := filepath.Join(g.dataFolder(), "kept")
			target := filepath.Join(folder, g.id, time.Now().Format(keptTime), filepath.Base(path))
			kept, err = append(kept, target), receiver.KeepFile(ctx, folder, path, target)
		}
		if err == nil {
			err = os.Remove(path)
		}
		if err != nil {
			return kept, err
		}
	}
	return kept, nil
}
