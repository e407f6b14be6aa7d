//go:build linux

package receiver

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"deckhand/internal/transfer/manifest"
)

// Linking every file into a new folder is most of what a small change to a build of many files costs.
// So such a build has a twin: a folder that has those links already, and that the next transfer only mends.
// Nothing in it is trusted but a name with the right inode.
const (
	twinFrom = 500 // files
	// A larger file stays out, as it would keep its space if the game were deleted by hand.
	twinBelow = 256 << 10
)

func twinned(e *manifest.Entry) bool { return e.Kind == manifest.File && e.Size < twinBelow }

// unready holds the old build between the exchange and Tidy, which makes the twin of it.
func (d Destination) unready() string {
	return filepath.Join(filepath.Dir(d.Twin), "."+filepath.Base(d.Twin))
}

// lockWork keeps transfers, which hold the Deck, apart from Tidy, which does not.
func lockWork(ctx context.Context, work string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Join(work, "twins"), 0o700); err != nil {
		return nil, err
	}
	return lockFile(ctx, filepath.Join(work, "twins.lock"))
}

func lockFile(ctx context.Context, path string) (unlock func(), err error) {
	lock := flock.New(path)
	_, err = lock.TryLockContext(ctx, 5*time.Millisecond)
	return func() { _ = lock.Close() }, err
}

// adoptTwin makes the twin the new folder, if there is one, and takes the links that it has off the plan.
// It returns which entries are there already.
func (t *transfer) adoptTwin(ctx context.Context, p *plan) (has []bool, err error) {
	for _, l := range p.links {
		if l.from.root == t.Live && l.from.Path == l.to.Path && twinned(l.to) {
			l.to.Stamp, l.to.Settled = l.from.Stamp, l.from.Settled
		}
	}
	if has, err = t.pruneTwin(ctx, t.wanted); err != nil {
		return nil, err
	}
	if p.fromTwin = has != nil && os.Rename(t.Twin, t.next()) == nil; !p.fromTwin {
		return make([]bool, len(t.wanted)), errors.Join(t.discard(t.Twin), os.Mkdir(t.next(), 0o755))
	}
	p.links = slices.DeleteFunc(p.links, func(l link) bool { return has[l.index] })
	return has, nil
}

// pruneTwin gives nil if the twin is of no use. It was once the game's folder, and a shell
// that has sat in it since may have written there, so whatever is not ours is kept aside.
func (t *transfer) pruneTwin(ctx context.Context, want manifest.Manifest) (has []bool, err error) {
	if t.inherited { // the game was deleted by hand
		return nil, nil
	}
	var kept keeper
	has, unusable := prune(t.Twin, want, func(name string) error {
		found, _ := manifest.Walk(ctx, t.Twin, name, nil) // if it is a folder
		if top, err := describe(t.Twin, name); err == nil && top.Kind != manifest.Folder {
			found = manifest.Manifest{top}
		}
		found = slices.DeleteFunc(found, func(e manifest.Entry) bool {
			live := t.live.Find(e.Path)
			return e.Kind == manifest.Folder || e.Kind == manifest.File && live != nil && live.Stamp.Inode == e.Stamp.Inode
		})
		_, err = found.Hash(ctx, t.Twin, nil, nil)
		for i := 0; i < len(found) && err == nil; i++ {
			if e := &found[i]; !e.SameContent(t.sent.Find(e.Path)) {
				err = kept.link(t.Twin, filepath.Join(t.Aside, strays), e)
				t.summary.Aside, t.summary.AsideIn = append(t.summary.Aside, path.Join(strays, e.Path)), t.Aside
			}
		}
		return err
	})
	if unusable != nil {
		has = nil
	}
	return has, errors.Join(err, kept.sync())
}

// strays is where in Aside those go: no file of a build has this name.
const strays = manifest.OwnFolder

// Tidy does what can wait until a transfer has been answered: it readies
// the twin, reads the outgoing files, and empties the trash.
func (d Destination) Tidy(ctx context.Context) {
	if unlock, err := lockWork(ctx, d.work()); err == nil {
		d.readyTwin(ctx)
		unlock()
	}
	CheckOutgoing(ctx, d.work())
	EmptyTrash(d.Trash)
}

// readyTwin only saves time, so when it fails there is no twin.
func (d Destination) readyTwin(ctx context.Context) {
	if _, err := os.Lstat(d.Twin); err == nil {
		return
	}
	sent, _ := Sent(d.Live)
	small := 0
	for i := range sent {
		if twinned(&sent[i]) {
			small++
		}
	}
	if small < twinFrom || d.linkAll(ctx, sent) != nil || os.Rename(d.unready(), d.Twin) != nil {
		_ = Discard(d.unready(), d.Trash)
	}
}

func (d Destination) linkAll(ctx context.Context, sent manifest.Manifest) error {
	twin := d.unready()
	if err := os.MkdirAll(twin, 0o755); err != nil {
		return err
	}
	has, err := prune(twin, sent, func(string) error { return nil })
	var lacking []*manifest.Entry
	for i := 0; i < len(sent) && err == nil; i++ {
		if e := &sent[i]; !has[i] && e.Kind == manifest.Folder {
			err = os.Mkdir(filepath.Join(twin, e.Path), 0o755)
		} else if !has[i] && twinned(e) {
			lacking = append(lacking, e)
		}
	}
	if err != nil || len(lacking) == 0 {
		return err
	}
	err = manifest.Each(ctx, lacking, func(e *manifest.Entry) error {
		// A link changes a file's stamp, which may be renewed only if it was good until then.
		if now, err := describe(d.Live, e.Path); err == nil && e.Settled && now.Stamp == e.Stamp {
			_ = errors.Join(os.Link(filepath.Join(d.Live, e.Path), filepath.Join(twin, e.Path)), restamp(d.Live, e))
		}
		return nil
	})
	if _, gone := os.Stat(manifestIn(d.Live)); gone != nil {
		return gone
	}
	return errors.Join(err, sent.Save(manifestIn(d.Live)))
}
