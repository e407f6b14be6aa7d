package manifest

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Walk lists what lies below root/under, with paths relative to root. It
// follows no link, reads no file, and leaves out whatever skip accepts.
func Walk(ctx context.Context, root, under string, skip func(path string, folder bool) bool) (Manifest, error) {
	return (&walker{root: root, skip: skip}).walk(ctx, under)
}

// Since walks root again, in a fraction of the memory. It lists only what same does not
// accept as its entry in m, and says which of m's entries it did accept.
func (m Manifest) Since(
	ctx context.Context, root string, skip func(path string, folder bool) bool, same func(before, now *Entry) bool,
) (differing Manifest, unchanged []bool, err error) {
	unchanged = make([]bool, len(m))
	w := walker{root: root, skip: skip, known: func(e *Entry) bool {
		i, found := m.Index(e.Path)
		if !found || !same(&m[i], e) {
			return false
		}
		unchanged[i] = true
		return true
	}}
	differing, err = w.walk(ctx, "")
	return differing, unchanged, err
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

type walker struct {
	root    string
	skip    func(path string, folder bool) bool
	known   func(*Entry) bool
	group   *errgroup.Group
	mutex   sync.Mutex
	batches []Manifest
}

func (w *walker) folder(ctx context.Context, name string) error {
	dir, err := os.Open(filepath.Join(w.root, name))
	if err != nil {
		return err
	}
	defer dir.Close()
	for ctx.Err() == nil {
		infos, err := dir.Readdir(1024)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = w.add(ctx, name, infos)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (w *walker) add(ctx context.Context, parent string, infos []fs.FileInfo) error {
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	var batch Manifest
	if w.known == nil {
		batch = make(Manifest, 0, len(infos))
	}
	var entry Entry
	var err error
	for _, info := range infos {
		name := path.Join(parent, info.Name())
		if name == OwnFolder || w.skip != nil && w.skip(name, info.IsDir()) {
			continue
		}
		entry, err = Describe(name, w.root+"/"+name, info)
		if err == nil && entry.Kind == Folder && !w.group.TryGo(func() error { return w.subfolder(ctx, name) }) {
			err = w.subfolder(ctx, name)
		}
		if err != nil {
			return err
		}
		if w.known == nil || !w.known(&entry) {
			batch = append(batch, entry)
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

// subfolder tolerates a folder that a running game has just deleted.
func (w *walker) subfolder(ctx context.Context, name string) error {
	if err := w.folder(ctx, name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
