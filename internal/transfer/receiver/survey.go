//go:build linux

package receiver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/transfer/manifest"
)

// survey finds out what Live really holds, and returns how many files it had to read for that.
func (t *transfer) survey(ctx context.Context) (int, error) {
	makeWritable(filepath.Join(t.Live, manifest.OwnFolder))
	var err error
	if t.sent, err = t.liveManifest(); err != nil {
		return 0, err
	}
	if t.live, err = t.listLive(ctx, t.sent); err != nil {
		return 0, err
	}
	known := t.sent
	sent := t.sent.Cursor()
	include := func(e *manifest.Entry) bool { return sent.Find(e.Path) != nil }
	if t.Verify {
		known = distrusted(t.sent)
	}
	t.inherited = t.sent == nil
	if t.inherited {
		include = nil // any file may hold chunks that we need
	}
	reread, err := t.live.Hash(ctx, t.Live, known, include)
	if err != nil {
		return 0, err
	}
	if t.inherited && t.Inherited != nil {
		t.sent = slices.DeleteFunc(slices.Clone(t.live), func(e manifest.Entry) bool { return !t.Inherited(&e) })
	}
	for i := range t.live {
		if e := &t.live[i]; e.Program && e.Perm&0o100 == 0 {
			if err := makeExecutable(filepath.Join(t.Live, e.Path)); err != nil {
				return 0, err
			}
		}
	}
	return reread, nil
}

// makeExecutable looks at the file itself, as a manifest need not have its mode.
func makeExecutable(path string) error {
	info, err := os.Lstat(path)
	if err != nil || info.Mode()&0o100 != 0 {
		return err
	}
	return os.Chmod(path, info.Mode().Perm()|0o111)
}

// held is what Live has at the paths that we sent.
func (t *transfer) held() manifest.Manifest {
	sent := t.sent.Cursor()
	foreign := func(e manifest.Entry) bool { return sent.Find(e.Path) == nil }
	if !slices.ContainsFunc(t.live, foreign) {
		return t.live
	}
	return slices.DeleteFunc(slices.Clone(t.live), foreign)
}

// ours returns what we sent at the path of a live entry, unless that has since been left to the game.
func (t *transfer) ours(e *manifest.Entry) *manifest.Entry {
	if t.excluded.Cover(e.Path, e.Kind == manifest.Folder) {
		return nil
	}
	return t.sent.Find(e.Path)
}

// asSent reports whether a live entry is, as far as we know, what we sent.
func (t *transfer) asSent(e *manifest.Entry) bool {
	return e.SameContent(t.ours(e)) && (!t.inherited || e.Kind == manifest.Folder)
}

// Sent reads a folder's manifest. Without a sound one we claim nothing in it, and so delete nothing.
func Sent(folder string) (manifest.Manifest, error) {
	sent, err := manifest.Load(manifestIn(folder))
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, manifest.ErrDamaged):
		return nil, nil
	case errors.Is(err, manifest.ErrNewer):
		return nil, fault.New(fault.BadState, "a newer deckhand sent %s", folder).
			Fix("Update deckhand on this computer.")
	}
	return sent, err
}

// walk lists a folder, which need not exist.
func walk(ctx context.Context, folder string) (manifest.Manifest, error) {
	entries, err := manifest.Walk(ctx, folder, "", nil)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// unlinkLeftovers removes what a cut transfer had linked: those files are
// safe elsewhere, and a second name for one could end up in the build.
func (t *transfer) unlinkLeftovers() error {
	return filepath.WalkDir(t.Stage, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil // leftovers only save time, so one that cannot be read is no fault
		}
		if info, err := entry.Info(); err == nil && hasAnotherName(info) {
			return os.Remove(path)
		}
		return nil
	})
}

// cutFolder names a new folder for what a cut transfer had received.
func (d Destination) cutFolder() string {
	return filepath.Join(d.Stage, fmt.Sprintf("cut-%020d", time.Now().UnixNano()))
}

// surveyLeftovers reads what cut transfers had received. Resuming needs no
// journal: a chunk counts if its bytes are there, however the cut came.
func (t *transfer) surveyLeftovers(ctx context.Context) error {
	err := os.Rename(t.next(), t.cutFolder())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	t.leftovers, err = walk(ctx, t.Stage)
	if err == nil {
		_, err = t.leftovers.Hash(ctx, t.Stage, nil, nil)
	}
	if err != nil && ctx.Err() == nil {
		t.leftovers = nil
		return RemoveAll(t.Stage)
	}
	return err
}
