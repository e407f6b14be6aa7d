//go:build linux

package receiver

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"deckhand/internal/transfer/manifest"
)

// Remove takes Live away.
// It reads every file that we sent, and whatever is not exactly that goes to Aside, and is listed.
func (d Destination) Remove(ctx context.Context) (aside []string, err error) {
	CheckOutgoing(ctx, d.work())
	unlock, err := lockWork(ctx, d.work())
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := d.reclaim(ctx); err != nil {
		return nil, err
	}
	d.Verify = true
	t := transfer{Destination: d}
	if _, err := t.survey(ctx); err != nil {
		return nil, err
	}
	t.makeRoom(ctx)
	if err := errors.Join(Discard(d.Stage, d.Trash), d.markAside()); err != nil {
		return nil, err
	}
	spare, aside, err := t.keepOthers()
	if err != nil {
		return nil, err
	}
	for _, root := range []string{d.unfinishedCache(), d.LinkCache} {
		cache := d.formerAt(root, t.sent)
		if err := cache.deleteWhole(ctx); err != nil {
			return nil, err
		}
		aside = append(aside, cache.kept...)
	}
	if err := d.retire(ctx, d.Live); err != nil { // which takes it away at once
		return nil, err
	}
	game := former{root: d.unfinishedCache(), aside: d.Aside, read: spare}
	err = game.deleteWhole(ctx)
	EmptyTrash(d.Trash) // MergeKept passes over a file that has a name there
	MergeKept(ctx, keptIn(d.work()), d.Aside)
	if err != nil {
		return nil, err
	}
	return append(aside, game.kept...), RemoveAll(d.Stage)
}

// makeRoom deletes the build's own files first, if the disk may be too full for the folders that keep the others.
func (t *transfer) makeRoom(ctx context.Context) {
	if free, err := FreeSpace(t.Live); err != nil || free >= reserve {
		return
	}
	EmptyTrash(t.Trash)
	for i := 0; i < len(t.live) && ctx.Err() == nil; i++ {
		e := &t.live[i]
		if e.Kind != manifest.File || !t.asSent(e) {
			continue
		}
		path := filepath.Join(t.Live, e.Path)
		info, err := os.Lstat(path)
		if err != nil {
			continue
		}
		if now, err := manifest.Describe(e.Path, path, info); err == nil && untouched(e, &now) {
			unlinkIfAlsoAt(filepath.Join(t.LinkCache, e.Path), path)
			_ = unlinkJudged(path, info) // what stays goes with the folder
		}
	}
}

// keepOthers links to Aside the files that are not what we sent. It returns what may now be deleted, and the names kept.
func (t *transfer) keepOthers() (spare manifest.Manifest, aside []string, err error) {
	var kept linker
	for i := range t.live {
		e := &t.live[i]
		if e.Kind != manifest.Folder && !t.asSent(e) {
			linked, err := kept.linkIfThere(t.Live, t.Aside, e)
			if err != nil {
				return nil, nil, err
			} else if !linked {
				continue
			}
			aside = append(aside, e.Path)
		}
		spare = append(spare, *e)
	}
	return spare, aside, kept.sync()
}
