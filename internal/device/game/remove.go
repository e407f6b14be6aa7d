//go:build linux

package game

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"deckhand/internal/api"
	"deckhand/internal/device/kiosk"
	"deckhand/internal/progress"
	"deckhand/internal/transfer/receiver"
)

// Remove takes a game off the Deck, and keeps aside whatever we did not write.
func (l *Library) Remove(
	ctx context.Context, claim api.Claim, report progress.Func,
) (result api.RemoveResult, err error) {
	g, release, err := l.claim(ctx, claim, report)
	if err != nil {
		return result, err
	}
	defer release()
	if alias, _ := l.game(g.id + measureSuffix); alias.isAlias() {
		if err := alias.remove(ctx, &result, report); err != nil {
			return result, err
		}
	}
	err = g.remove(ctx, &result, report)
	return result, err
}

func (g game) remove(ctx context.Context, result *api.RemoveResult, report progress.Func) error {
	from := g.destination()
	defer receiver.EmptyTrash(from.Trash) // before we answer: people remove games to make room
	if err := g.closeRunningCopy(ctx, report); err != nil {
		return err
	}
	if err := g.awaitCancelled(ctx, report); err != nil { // or it would start the game of the next send
		return err
	}
	if err := g.removeEntry(ctx, from.Aside, result); err != nil {
		return err
	}

	if g.mustBeSent() == nil {
		result.Removed = append(result.Removed, g.folder)
	}
	if !g.isAlias() {
		aside, err := from.Remove(ctx)
		if err != nil {
			return err
		}
		from.ReportKeptEarlier(report)
		for _, path := range aside {
			result.Kept = append(result.Kept, filepath.Join(from.Aside, path))
		}
	}
	_ = os.Remove(g.folder) // if it was a link
	for _, kind := range steamFileKinds {
		if os.Remove(g.steamFile(kind)) == nil {
			result.Removed = append(result.Removed, g.steamFile(kind))
		}
	}
	result.Kept = append(result.Kept, kiosk.Profiles(g.home, g.id)...)
	return os.RemoveAll(g.state(""))
}

// removeEntry takes the game and its artwork out of Steam's library.
func (g game) removeEntry(ctx context.Context, aside string, result *api.RemoveResult) error {
	record, err := g.readRecord()
	if err != nil || !g.steam.Installed() {
		return err
	}
	listed, err := g.steam.ListShortcuts(ctx)
	if err != nil || !slices.Contains(listed, g.id) {
		return err
	}
	shortcut, err := g.steam.AwaitShortcut(ctx, g.id)
	if err != nil {
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"The library entry stays: deleting it would delete its Proton saves, which cannot be found (%v).", err))
		return ctx.Err()
	}

	// Steam deletes the Proton prefix with the entry. Saves can be anywhere in it, so all of it is kept.
	moved := map[string]string{}
	for i, prefix := range g.steam.Prefixes(shortcut.AppID) {
		if moved[prefix], err = moveAside(prefix, fmt.Sprintf("%s-proton-prefix-%d", aside, i+1)); err != nil {
			break
		}
	}
	if err == nil {
		err = g.steam.DeleteShortcut(ctx, g.id)
	}
	for prefix, kept := range moved {
		if err != nil {
			_ = os.Rename(kept, prefix)
		}
		result.Kept = append(result.Kept, kept)
	}
	if err != nil {
		return err
	}
	result.Removed = append(result.Removed, "the library entry")

	for _, kind := range []string{"capsule", "wide", "hero", "logo", "icon"} {
		result.Removed = append(result.Removed, picturesAt(shortcut.ArtPath(kind))...)
		kept, err := g.clearArt(ctx, shortcut.ArtPath(kind), record.Art[kind])
		result.Kept = append(result.Kept, kept...)
		if err != nil {
			return err
		}
	}
	return nil
}

// moveAside moves a folder to target or, from another disk, to that name beside where it is.
func moveAside(folder, target string) (string, error) {
	err := os.MkdirAll(filepath.Dir(target), 0o700)
	if err == nil {
		err = os.Rename(folder, target)
	}
	if errors.Is(err, syscall.EXDEV) {
		target = folder + "-" + filepath.Base(target)
		err = os.Rename(folder, target)
	}
	return target, err
}
