package watch

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"deckhand/internal/host/disk"
	"deckhand/internal/host/project"
	"deckhand/internal/pause"
	"deckhand/internal/transfer/manifest"
)

// listing is the watched files at one moment.
type listing struct {
	root   string
	tree   manifest.Manifest
	build  bool             // so an empty folder counts too
	others map[string]stamp // by their full paths: what links lead to, and files that may lie outside root
}

type stamp struct {
	manifest.Stamp
	size int64
}

type entryName struct {
	name   string
	folder bool
}

// notSources are what editors and tools write in any project by themselves, as patterns of .gitignore.
var notSources = []string{
	".*/", "node_modules/", "__pycache__/", ".DS_Store", "*.tmp", "*.log",
	"*~", ".*.sw?", "4913", ".#*", "#*#", "*___jb_*", // of Vim, Emacs and JetBrains' editors
}

func (f *Files) leftOut() manifest.Patterns {
	if !f.sources {
		return append([]string{"/" + manifest.OwnFolder + "/", ".DS_Store"}, f.game.Exclude...)
	}
	patterns := slices.Concat(notSources, f.game.Engine.Spec().Generated)
	ignored, exceptions := project.IgnorePatterns(f.game.Root)
	// A pattern with exceptions is dropped: a needless build is better than a missed one.
	for _, pattern := range ignored {
		covers := func(name string) bool {
			return manifest.Patterns{pattern}.Cover(strings.Trim(name, "/*")+"/file", false)
		}
		if !slices.ContainsFunc(exceptions, covers) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// list passes over whatever it cannot read, as that may be just about to go.
func (f *Files) list() *listing {
	start := time.Now()
	if leftOut := f.leftOut(); !slices.Equal(leftOut, f.patterns) {
		f.patterns = leftOut
		f.skips.Clear()
		f.monitor.Reset()
	}
	whole := time.Since(f.listedWhole) > max(wholeEvery, 30*f.wholeTime)
	if whole {
		f.monitor.Reset()
	}
	root := f.Folder()
	others := append(slices.Collect(maps.Values(f.game.Artwork)), f.game.File)
	if f.packed {
		others = append(others, root)
	}
	if !f.monitor.Silent(root) {
		tree := manifest.Tree{Root: root, Skip: f.skip, Lenient: true, Monitor: f.monitor}
		if now, _ := tree.List(context.Background(), f.tree); !sameTree(now, f.tree) {
			f.tree = now
		}
		for i := range f.tree { // a monitor is never silent about a tree with links
			if e := &f.tree[i]; e.Kind == manifest.Link {
				others = append(others, filepath.Join(root, e.Path))
			}
		}
	}
	found := &listing{root: root, tree: f.tree, build: !f.sources, others: map[string]stamp{}}
	for _, full := range others {
		if entry := disk.Describe(full, os.Stat); entry != nil && entry.Kind == manifest.File {
			found.others[full] = stamp{entry.Stamp, entry.Size}
		}
	}
	if whole {
		f.listedWhole, f.wholeTime = time.Now(), time.Since(start)
	}
	if !whole || f.monitor == nil {
		f.listTime = time.Since(start)
	}
	return found
}

// pause waits some times as long as a listing takes, which keeps a large folder to a share of one core.
func (f *Files) pause(ctx context.Context, listings time.Duration) error {
	return pause.For(ctx, min(max(listings*f.listTime, minInterval), 5*time.Second))
}

func sameTree(a, b manifest.Manifest) bool {
	if len(a) != len(b) || len(a) == 0 || &a[0] == &b[0] {
		return len(a) == len(b)
	}
	for i := range a {
		if a[i].Path != b[i].Path || !a[i].SameStamp(&b[i]) {
			return false
		}
	}
	return true
}

// skip remembers its answers where every folder is listed each time, as matching costs more than listing.
func (f *Files) skip(name string, folder bool) bool {
	if folder && f.sources && filepath.Join(f.game.Root, name) == f.game.Folder {
		return true
	}
	if skip, known := f.skips.Load(entryName{name, folder}); known {
		return skip.(bool)
	}
	skip := f.patterns.Match(name, folder)
	if f.monitor == nil {
		f.skips.Store(entryName{name, folder}, skip)
	}
	return skip
}

// file finds a file by its full path.
func (l *listing) file(path string) (stamp, bool) {
	if l == nil {
		return stamp{}, false
	}
	if found, listed := l.others[path]; listed {
		return found, true
	}
	name, _ := filepath.Rel(l.root, path)
	if e := l.tree.Find(filepath.ToSlash(name)); e != nil && e.Kind == manifest.File {
		return stamp{e.Stamp, e.Size}, true
	}
	return stamp{}, false
}

// since lists the full paths of what is new, changed or gone.
func (l *listing) since(old *listing) (paths []string) {
	if old == nil {
		old = new(listing)
	}
	paths = append(l.notIn(old), old.notIn(l)...)
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (l *listing) notIn(other *listing) (paths []string) {
	for path, stamp := range l.others {
		if other.others[path] != stamp {
			paths = append(paths, path)
		}
	}
	if sameTree(l.tree, other.tree) {
		return paths
	}
	entries := other.tree.Cursor()
	for i := range l.tree {
		e := &l.tree[i]
		if there := entries.Find(e.Path); (there == nil || !there.SameStamp(e)) && l.counts(e) {
			paths = append(paths, filepath.Join(l.root, e.Path))
		}
	}
	return paths
}

// counts leaves out a folder whose content speaks for it.
func (l *listing) counts(e *manifest.Entry) bool {
	if e.Kind != manifest.Folder {
		return e.Kind != manifest.Special
	}
	for range l.tree.Children(e.Path) {
		return false
	}
	return l.build
}
