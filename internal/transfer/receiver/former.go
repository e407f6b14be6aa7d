//go:build linux

package receiver

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"deckhand/internal/transfer/manifest"
)

// A former is a folder that was once the game's. Whatever sat in it then, such as a shell, may write there at any time.
// So it is deleted name by name, and a file that is not known to be spare is kept aside.
type former struct {
	root, aside string
	live        string              // the game's folder now, if any
	sent        []manifest.Manifest // a file with this content is ours
	read        manifest.Manifest   // files that were just found to be ours, or kept

	kept    []string // below aside
	folders linker
}

// strays is the folder in Aside for files found in a former. No file of a build has this name.
const strays = manifest.OwnFolder

// formerAt knows the files of the game's manifest, which may be nil, and of the one that the folder has itself.
func (d Destination) formerAt(root string, sent manifest.Manifest) *former {
	own, _ := Sent(root)
	return &former{root: root, aside: d.Aside, live: d.Live, sent: []manifest.Manifest{own, sent}}
}

func (f *former) deleteWhole(ctx context.Context) error { return f.prune(ctx, []string{""}) }

// drop is deleteWhole with nobody there to be told.
func (f *former) drop(ctx context.Context, work string) error {
	return errors.Join(f.deleteWhole(ctx), f.tellLater(work))
}

// prune deletes some names, and makes what it kept of them durable.
func (f *former) prune(ctx context.Context, names []string) error {
	return errors.Join(f.deleteAll(ctx, names), f.folders.sync())
}

// deleteAll leaves the manifest until last, for the next try after a crash.
func (f *former) deleteAll(ctx context.Context, names []string) error {
	var first, last []string
	for _, name := range names {
		if name == manifest.OwnFolder || name == manifest.OwnManifest {
			last = append(last, name)
		} else {
			first = append(first, name)
		}
	}
	for _, name := range append(first, last...) {
		if err := f.delete(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (f *former) delete(ctx context.Context, name string) error {
	full := filepath.Join(f.root, name)
	info, err := os.Lstat(full)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		if f.deleteFolder(ctx, name) == nil {
			return nil
		}
	case f.isSpare(ctx, name, info):
		if err := unlinkJudged(full, info); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if !errors.Is(err, errReplaced) {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return f.keep(name)
}

// deleteFolder fails only with a folder that cannot be emptied. Once it has gone, the system refuses new files in it.
func (f *former) deleteFolder(ctx context.Context, name string) (err error) {
	full := filepath.Join(f.root, name)
	for range 5 {
		var names []string
		err = list(full, func(child []byte, _ uint8, _ uint64) { names = append(names, path.Join(name, string(child))) })
		if err == nil {
			err = f.deleteAll(ctx, names)
		}
		if err == nil {
			err = os.Remove(full)
		}
		if !errors.Is(err, unix.ENOTEMPTY) {
			break
		}
	}
	return err
}

// isSpare reports whether nothing is lost with this name.
func (f *former) isSpare(ctx context.Context, name string, info fs.FileInfo) bool {
	if manifest.IsOwnFile(name) || info.Name() == spareName(info) || f.isOurLink(name, info) {
		return true
	}
	full := filepath.Join(f.root, name)
	e, err := manifest.Describe(name, full, info)
	if err != nil {
		return false
	}
	if e.Kind == manifest.Special || untouched(f.read.Find(name), &e) {
		return true
	}
	return slices.ContainsFunc(f.sent, func(sent manifest.Manifest) bool {
		ours := sent.Find(name)
		if ours != nil && ours.Size == e.Size && e.Kind == manifest.File && !e.Hashed {
			_ = e.Read(ctx, full, ours) // what cannot be read is kept
		}
		return e.SameContent(ours)
	})
}

// isOurLink reports whether a transfer gave the file another name. One that a program gave it may go at any moment.
func (f *former) isOurLink(name string, info fs.FileInfo) bool {
	wasSent := func(sent manifest.Manifest) bool {
		ours := sent.Find(name)
		return ours != nil && ours.Stamp.Inode == inodeOf(info)
	}
	if !hasAnotherName(info) {
		return false
	}
	return strings.HasPrefix(info.Name(), sparePrefix) || slices.ContainsFunc(f.sent, wasSent) ||
		f.live != "" && isAt(info, filepath.Join(f.live, name))
}

// keep moves a name aside, and never over another.
func (f *former) keep(name string) error {
	kept := path.Join(strays, name)
	if _, err := os.Lstat(filepath.Join(f.aside, kept)); err == nil {
		kept += "." + rand.Text()[:6]
	}
	target := filepath.Join(f.aside, kept)
	err := f.folders.makeFolder(filepath.Dir(target), 0o755)
	if err == nil {
		err = os.Rename(filepath.Join(f.root, name), target)
	}
	if err == nil {
		f.kept = append(f.kept, kept)
	}
	return err
}

// tellLater leaves it to the next send to say what was kept: each file, or the folder of many.
func (f *former) tellLater(work string) error {
	if len(f.kept) > 10 {
		return noteUnreported(work, []string{filepath.Join(f.aside, strays)})
	}
	var paths []string
	for _, name := range f.kept {
		paths = append(paths, filepath.Join(f.aside, name))
	}
	return noteUnreported(work, paths)
}
