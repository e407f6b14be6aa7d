package manifest

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Tree is a folder to list. A listing follows no link and reads no file.
type Tree struct {
	Root    string
	Skip    func(path string, folder bool) bool // what to leave out, if set
	Lenient bool                                // pass over what cannot be read

	// Monitor, if set, spares the folders in which nothing has happened since List.
	// List and Since must then be given what List last returned.
	Monitor *Monitor
}

// Walk lists what lies below root/under, with paths relative to root.
func Walk(ctx context.Context, root, under string, skip func(path string, folder bool) bool) (Manifest, error) {
	return (&walker{Tree: Tree{Root: root, Skip: skip}}).walk(ctx, under)
}

// List lists the tree. An entry that is just as in an earlier listing comes from there, with its content.
func (t Tree) List(ctx context.Context, earlier Manifest) (Manifest, error) {
	differing, unchanged, err := t.compare(ctx, earlier, (*Entry).SameStamp, true)
	if err != nil {
		t.Monitor.Reset()
		return nil, err
	}
	if !slices.Contains(unchanged, true) {
		return differing, nil
	}
	now := make(Manifest, 0, len(earlier)+len(differing))
	for i := range earlier {
		for ; len(differing) > 0 && differing[0].Path < earlier[i].Path; differing = differing[1:] {
			now = append(now, differing[0])
		}
		if unchanged[i] {
			now = append(now, earlier[i])
		}
	}
	return append(now, differing...), nil
}

// Since lists only what same does not accept as its earlier entry, and says which of the earlier entries it did accept.
func (t Tree) Since(
	ctx context.Context, earlier Manifest, same func(before, now *Entry) bool,
) (differing Manifest, unchanged []bool, err error) {
	return t.compare(ctx, earlier, same, false)
}

func (t Tree) compare(
	ctx context.Context, earlier Manifest, same func(before, now *Entry) bool, vouch bool,
) (differing Manifest, unchanged []bool, err error) {
	walk := func(quiet map[string]watch) (missedNames bool) {
		if vouch {
			t.Monitor.Reset()
		}
		unchanged = make([]bool, len(earlier))
		w := &walker{Tree: t, earlier: earlier, same: same, unchanged: unchanged, quiet: quiet, vouch: vouch}
		differing, err = w.walk(ctx, "")
		return len(quiet) > 0 && w.otherNames.Load()
	}
	if len(earlier) == 0 || walk(t.Monitor.quietFolders()) {
		walk(nil)
	}
	return differing, unchanged, err
}

type walker struct {
	Tree
	earlier   Manifest
	same      func(before, now *Entry) bool
	unchanged []bool           // for each of earlier
	quiet     map[string]watch // the folders that are as in earlier, if they are still the same folders
	vouch     bool             // the monitor is to go by this listing from now on

	otherNames atomic.Bool // a file that differs has some, which may lie in a quiet folder

	group   *errgroup.Group
	mutex   sync.Mutex
	batches []Manifest
}

func (w *walker) walk(ctx context.Context, under string) (Manifest, error) {
	w.group, ctx = errgroup.WithContext(ctx)
	w.group.SetLimit(runtime.NumCPU())
	w.group.Go(func() error { return w.folder(ctx, under) })
	if err := w.group.Wait(); err != nil {
		return nil, err
	}
	// Nearly in order, they sort much faster.
	slices.SortFunc(w.batches, func(a, b Manifest) int { return strings.Compare(a[0].Path, b[0].Path) })
	found := slices.Concat(w.batches...)
	found.Sort()
	return found, nil
}

func (w *walker) folder(ctx context.Context, name string) error {
	full := filepath.Join(w.Root, name)
	watch := w.Monitor.watch(full)
	var err error
	reliable := true
	if watch != unwatched && w.quiet[name] == watch {
		err = w.recall(ctx, name)
	} else {
		reliable, err = w.read(ctx, name, full)
		reliable = reliable && watch.hears(full)
	}
	if w.vouch {
		w.Monitor.note(name, watch, reliable && err == nil)
	}
	return err
}

// recall takes a folder's entries from the earlier listing.
func (w *walker) recall(ctx context.Context, name string) error {
	for i := range w.earlier.Children(name) {
		w.unchanged[i] = true
		if e := &w.earlier[i]; e.Kind == Folder {
			if err := w.descend(ctx, e.Path); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// read lists a folder, and reports whether a monitor would hear of any change to its entries.
func (w *walker) read(ctx context.Context, name, full string) (reliable bool, err error) {
	dir, err := os.Open(full)
	if err != nil {
		return false, err
	}
	defer dir.Close()
	for reliable = true; ctx.Err() == nil; {
		infos, err := dir.Readdir(1024)
		if errors.Is(err, io.EOF) {
			return reliable, nil
		}
		if err == nil {
			reliable = reliable && w.Monitor.hearsOfAll(infos, time.Now())
			err = w.add(ctx, name, infos)
		}
		if err != nil {
			return false, err
		}
	}
	return false, ctx.Err()
}

func (w *walker) add(ctx context.Context, parent string, infos []fs.FileInfo) error {
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	var batch Manifest
	if len(w.earlier) == 0 {
		batch = make(Manifest, 0, len(infos))
	}
	var entry Entry
	var err error
	earlier, prefix := w.earlier.Cursor(), w.Root+"/"+inside(parent)
	for _, info := range infos {
		full := prefix + info.Name()
		name := full[len(w.Root)+1:]
		if name == OwnFolder || w.Skip != nil && w.Skip(name, info.IsDir()) {
			continue
		}
		if entry, err = Describe(name, full, info); err != nil && w.Lenient || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil && entry.Kind == Folder {
			err = w.descend(ctx, name)
		}
		if err != nil {
			return err
		}
		if i, found := earlier.Index(name); found && w.same(&w.earlier[i], &entry) {
			w.unchanged[i] = true
		} else {
			entry.Path = strings.Clone(name) // or it would keep the root's name in memory too
			batch = append(batch, entry)
			if w.Monitor.missesOtherNames(info) {
				w.otherNames.Store(true)
			}
		}
	}
	if len(batch) == 0 {
		return nil
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.batches = append(w.batches, batch)
	return nil
}

// descend lists a subfolder, on another core if one is free. A running game may just have deleted it.
func (w *walker) descend(ctx context.Context, name string) error {
	list := func() error {
		if err := w.folder(ctx, name); !errors.Is(err, fs.ErrNotExist) && !w.Lenient {
			return err
		}
		return ctx.Err()
	}
	if w.group.TryGo(list) {
		return nil
	}
	return list()
}
