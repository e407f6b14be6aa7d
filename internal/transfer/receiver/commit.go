//go:build linux

package receiver

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"deckhand/internal/fault"
	"deckhand/internal/transfer/manifest"
)

// commit completes the new folder, makes it durable and exchanges it for the old one.
func (t *transfer) commit(ctx context.Context, p *plan) error {
	next, written := t.next(), time.Now()
	err := manifest.Each(ctx, p.links, func(l link) error {
		l.to.Stamp = l.from.Stamp
		return l.makeIn(next)
	})
	if err != nil {
		return err
	}
	if err := manifest.Each(ctx, p.writes, func(e *manifest.Entry) error { return restamp(next, e) }); err != nil {
		return err
	}
	if err := errors.Join(t.wanted.Save(manifestIn(next)), t.label(next), t.markNewFolder()); err != nil {
		return err
	}
	// The slow sync comes before the game is stopped.
	if err := syncPaths(t.unsynced(p)...); err != nil {
		return err
	}
	t.planRechecks(p)
	if err := t.Prepare(next); err != nil {
		return err
	}
	time.Sleep(time.Until(written.Add(manifest.ClockTick))) // from here on, a write changes a stamp
	if err := t.carryOver(ctx, p); err != nil {
		return err
	}
	if err := syncPaths(next, filepath.Dir(manifestIn(next)), t.Stage); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := t.exchange(); err != nil {
		return err
	}
	t.summary.Replaced = true
	t.Monitors.exchange(p.fromCache)
	return t.clearStage(context.WithoutCancel(ctx), p)
}

// makeIn fails unless it links the very file that was surveyed.
func (l link) makeIn(folder string) error {
	target := filepath.Join(folder, l.to.Path)
	if err := os.Link(l.from.path(), target); errors.Is(err, fs.ErrNotExist) {
		return changedOnDeck(l.from.Path)
	} else if err != nil {
		return err
	}
	linked, err := os.Lstat(target)
	if err == nil && inodeOf(linked) != l.from.Stamp.Inode {
		return changedOnDeck(l.from.Path)
	}
	return err
}

// unsynced lists what a power cut could still take from the new folder.
func (t *transfer) unsynced(p *plan) []string {
	paths := []string{t.next()}
	add := func(e *manifest.Entry) {
		if len(paths) <= manyFiles {
			paths = append(paths, filepath.Join(paths[0], e.Path))
		}
	}
	for _, e := range p.writes {
		add(e)
	}
	for _, l := range p.links {
		if l.from.root == t.Stage || t.inherited {
			add(l.to)
		}
	}
	for i := range t.wanted {
		if t.wanted[i].Kind == manifest.Folder {
			add(&t.wanted[i])
		}
	}
	return paths
}

func (t *transfer) exchange() error {
	next, live := t.next(), t.Live
	if err := os.MkdirAll(filepath.Dir(live), 0o755); err != nil {
		return err
	}
	makeWritable(live)
	// The newest files are the likeliest to be in use, so they are looked at closest to the exchange.
	slices.SortFunc(t.carried, func(a, b *carried) int { return a.linked.ModTime().Compare(b.linked.ModTime()) })
	for _, c := range t.carried {
		c.catchUp(live, next)
	}
	err := unix.Renameat2(unix.AT_FDCWD, next, unix.AT_FDCWD, live, unix.RENAME_EXCHANGE)
	if errors.Is(err, unix.ENOENT) {
		err = os.Rename(next, live)
	}
	if errors.Is(err, unix.EINVAL) {
		return fault.New(fault.Unsupported, "the filesystem of %s cannot exchange two folders at once", live).
			Fix("Keep devkit-game on a Linux filesystem such as ext4, btrfs, XFS or F2FS.")
	}
	if err != nil {
		return &fs.PathError{Op: "replace", Path: live, Err: err}
	}
	for _, c := range slices.Backward(t.carried) {
		c.leave(next, live)
	}
	return syncPaths(filepath.Dir(live), filepath.Dir(filepath.Dir(live)))
}

// makeWritable lets a folder move to another parent, and be emptied. If it fails, that step says so.
func makeWritable(folder string) {
	if info, err := os.Lstat(folder); err == nil && info.IsDir() && info.Mode().Perm()&0o700 != 0o700 {
		_ = os.Chmod(folder, info.Mode().Perm()|0o700)
	}
}

// clearStage follows the exchange. Taking a file's old name away changes its stamp, so
// that comes first and is recorded, or the next transfer would read it again.
func (t *transfer) clearStage(ctx context.Context, p *plan) error {
	old := t.next()
	err := manifest.Each(ctx, p.links, func(l link) error {
		if l.from.root == t.Live {
			l.from.root = old
		}
		unlinkIfAlsoAt(l.from.path(), filepath.Join(t.Live, l.to.Path))
		_ = restamp(t.Live, l.to) // if it is gone, the next survey sees that
		return nil
	})
	if len(p.links) > 0 {
		err = errors.Join(err, t.wanted.Save(manifestIn(t.Live)))
	}
	if len(t.summary.Aside) > 0 {
		for _, name := range t.summary.Aside { // MergeKept passes over a file that has a name elsewhere
			unlinkIfAlsoAt(filepath.Join(old, name), filepath.Join(t.Aside, name))
		}
		MergeKept(ctx, keptIn(t.work()), t.Aside)
	}
	if !t.Clean {
		if stuck := t.retire(ctx, old); stuck != nil {
			return errors.Join(err, stuck) // it stays in the stage, for the next transfer to reclaim
		}
	}
	return errors.Join(err, Discard(t.Stage, t.Trash))
}

// restamp records a file's present stamp as trusted, unless the file was written since it was hashed.
func restamp(root string, e *manifest.Entry) error {
	now, err := describe(root, e.Path)
	if err == nil && (e.Stamp == manifest.Stamp{} || untouched(e, &now)) {
		e.Stamp, e.Perm, e.Settled = now.Stamp, now.Perm, true
	}
	return err
}

func describe(root, name string) (manifest.Entry, error) {
	full := filepath.Join(root, name)
	info, err := os.Lstat(full)
	if err != nil {
		return manifest.Entry{}, err
	}
	return manifest.Describe(name, full, info)
}

// untouched compares two descriptions of a path. It ignores the change time, which our own links move.
func untouched(before, now *manifest.Entry) bool {
	return before != nil && now != nil && before.Kind == now.Kind &&
		before.Target == now.Target && before.Size == now.Size &&
		before.Stamp.Modified == now.Stamp.Modified && before.Stamp.Inode == now.Stamp.Inode
}

func changedOnDeck(path string) error {
	return fault.New(fault.DeckChanged, "%s changed on the Deck during the send; it keeps the build that it had", path).
		Fix("Stop whatever writes to the game's folder, then send again.")
}
