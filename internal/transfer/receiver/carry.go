//go:build linux

package receiver

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"deckhand/internal/transfer/manifest"
)

// carryOver gives the new folder whatever the game made in the old one. It
// links rather than moves, so that the old folder is whole until the exchange.
func (t *transfer) carryOver(ctx context.Context, p *plan) error {
	if err := t.recheck(ctx, p.readNow); err != nil {
		return err
	}
	if err := t.refuseWrongLinks(p); err != nil {
		return err
	}
	differing, unchanged, err := t.liveTree().Since(ctx, t.live, untouched)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	} else if err != nil {
		return err
	}
	now := make([]*manifest.Entry, 0, len(t.live)+len(differing))
	for i := range t.live {
		switch before := &t.live[i]; {
		case !unchanged[i] && p.linked[i]:
			return changedOnDeck(before.Path)
		case p.linked[i] && t.inherited: // it is in the new build, if under another name
		case unchanged[i]:
			now = append(now, before) // whose content may be known
		}
	}
	for i := range differing {
		now = append(now, &differing[i])
	}
	var kept linker
	arriving := t.wanted.Cursor()
	for _, e := range now {
		wanted := arriving.Find(e.Path)
		if e.SameContent(wanted) || t.arrivedBefore(ctx, *e, wanted) {
			continue
		}
		var linked bool
		switch {
		case t.asSent(e) || t.Clean:
			if wanted == nil && e.Kind != manifest.Folder {
				t.summary.Removed++
			}
		case t.ours(e) == nil && wanted == nil && !t.blocked(e.Path):
			if linked, err = kept.linkIfThere(t.Live, t.next(), e); linked && e.Kind != manifest.Folder {
				t.noteCarried(e.Path)
			}
		case e.Kind != manifest.Folder:
			if linked, err = kept.linkIfThere(t.Live, t.Aside, e); linked {
				t.reportAside(e.Path)
			}
		}
		if err != nil {
			return err
		}
	}
	unread := slices.DeleteFunc(p.readLater, func(e *manifest.Entry) bool {
		i, _ := t.live.Index(e.Path)
		return !unchanged[i] || !e.Hashed // it changed, and so was kept above
	})
	if err := t.postpone(&kept, unread); err != nil {
		return err
	}
	slices.Sort(t.summary.Aside)
	return kept.sync()
}

// arrivedBefore reads a file that is not ours where the build has one, and reports whether they are equal.
// They mostly are when a pattern is taken out of `exclude`.
func (t *transfer) arrivedBefore(ctx context.Context, e manifest.Entry, wanted *manifest.Entry) bool {
	if wanted == nil || e.Kind != manifest.File || e.Size != wanted.Size || t.Clean || t.sent.Find(e.Path) != nil {
		return false
	}
	return e.Read(ctx, filepath.Join(t.Live, e.Path), wanted) == nil && e.SameContent(wanted)
}

func (t *transfer) reportAside(name string) {
	t.summary.Aside = append(t.summary.Aside, name)
	t.summary.AsideIn = t.Aside
}

// blocked reports whether the new build has something other than a folder above name.
func (t *transfer) blocked(name string) bool {
	for name = path.Dir(name); name != "."; name = path.Dir(name) {
		if above := t.wanted.Find(name); above != nil {
			return above.Kind != manifest.Folder
		}
	}
	return false
}

// linker links files into other folders, and remembers what must reach the disk before their old names go.
type linker struct{ folders []string }

func (k *linker) link(from, to string, e *manifest.Entry) error {
	target := filepath.Join(to, e.Path)
	if e.Kind == manifest.Folder {
		return k.makeFolder(target, cmp.Or(e.Perm, 0o755)|0o700)
	}
	if err := k.makeFolder(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	return os.Link(filepath.Join(from, e.Path), target)
}

// linkIfThere passes over a file that has gone since it was listed, as one does that a program renames to save.
// Its new name is found when the old folder is deleted.
func (k *linker) linkIfThere(from, to string, e *manifest.Entry) (linked bool, err error) {
	for range 3 { // a link also fails while another file takes the name
		if err = k.link(from, to, e); !errors.Is(err, fs.ErrNotExist) {
			return err == nil, err
		}
	}
	return false, nil
}

func (k *linker) makeFolder(folder string, perm fs.FileMode) error {
	err := os.Mkdir(folder, perm)
	if errors.Is(err, fs.ErrNotExist) {
		err = k.makeFolder(filepath.Dir(folder), 0o755)
		if err == nil {
			err = os.Mkdir(folder, perm)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	for _, changed := range []string{folder, filepath.Dir(folder)} {
		if len(k.folders) <= manyFiles && !slices.Contains(k.folders, changed) {
			k.folders = append(k.folders, changed)
		}
	}
	return nil
}

func (k *linker) sync() error { return syncPaths(k.folders...) }
