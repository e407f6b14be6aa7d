package engine

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/host/disk"
	"deckhand/internal/host/store"
	"deckhand/internal/transfer/manifest"
)

// keeper sets aside the files in a build's way that no build of ours is known to have made.
type keeper struct {
	*job
	folder string
	names  []string
}

func (j *job) keeperIn(parent string) *keeper {
	return &keeper{job: j, folder: filepath.Join(parent, j.game.ID, time.Now().Format("2006-01-02T15.04.05.000"))}
}

// move takes a file out of the build folder.
func (k *keeper) move(name string) error {
	from, to := filepath.Join(k.game.Folder, name), filepath.Join(k.folder, name)
	err := os.MkdirAll(filepath.Dir(to), 0o755)
	if err == nil && os.Rename(from, to) != nil { // it may be on another disk
		if err = copyFile(from, to); err == nil {
			err = os.Remove(from)
		}
	}
	if err == nil {
		k.names = append(k.names, name)
	}
	return err
}

func (k *keeper) warn() {
	switch len(k.names) {
	case 0:
	case 1:
		k.report.Warnf("%s was in the build's way, and deckhand has no record of making it. It is now in %s",
			k.names[0], k.folder)
	default:
		k.report.Warnf("%s and %d more were in the build's way, and deckhand has no record of making them. "+
			"They are now in %s", k.names[0], len(k.names)-1, k.folder)
	}
}

// keepingUserFiles runs a packager, which empties the build folder. What no build of ours made is copied
// first, and the copy stays unless the same file is there afterwards.
func (j *job) keepingUserFiles(ctx context.Context, pack func() error) error {
	parent, err := store.Path("kept") // in the project, the packager would put it in the game
	if err != nil {
		return err
	}
	kept := j.keeperIn(parent)
	last := j.readRecord()
	before, err := manifest.Walk(ctx, j.game.Folder, "", nil)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var theirs []string
	for _, e := range before {
		if e.Kind == manifest.Folder || e.Kind == manifest.Special || last[outputAt(j.game.Folder, e.Path)] {
			continue
		}
		if err := copyFile(filepath.Join(j.game.Folder, e.Path), filepath.Join(kept.folder, e.Path)); err != nil {
			return fault.New(fault.BuildFailed,
				"cannot keep a copy of %s, which the packager would delete: %w", e.Path, err).
				Fix("Move it out of %s.", j.game.Folder)
		}
		theirs = append(theirs, e.Path)
	}

	packErr := pack() // even one that fails has deleted and written
	for _, name := range theirs {
		spare := filepath.Join(kept.folder, name)
		if sameContent(spare, filepath.Join(j.game.Folder, name)) {
			removeWithEmptyFolders(spare, parent)
		} else {
			kept.names = append(kept.names, name)
		}
	}
	kept.warn()

	after, _ := manifest.Walk(context.WithoutCancel(ctx), j.game.Folder, "", nil) // it may have made none
	made := outputs{}
	for _, e := range after {
		old := before.Find(e.Path)
		now := outputAt(j.game.Folder, e.Path)
		if old == nil || old.Stamp != e.Stamp || old.Target != e.Target || last[now] {
			made[now] = true
		}
	}
	if err := j.writeRecord(made); packErr == nil {
		return err
	}
	return packErr
}

func removeWithEmptyFolders(path, below string) {
	for path != below && os.Remove(path) == nil {
		path = filepath.Dir(path)
	}
}

// copyFile copies a file or a link to a new name, and makes the folders above it.
func copyFile(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, file.Sync(), file.Close())
}

// sameContent reports whether two files or links can be read, and are equal.
func sameContent(a, b string) bool {
	first, second := disk.Describe(a, os.Lstat), disk.Describe(b, os.Lstat)
	if first == nil || second == nil || first.Size != second.Size {
		return false
	}
	if first.Kind == manifest.File && second.Kind == manifest.File {
		_ = errors.Join(first.Read(context.Background(), a, nil), second.Read(context.Background(), b, first))
	}
	return first.SameContent(second)
}
