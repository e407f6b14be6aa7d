//go:build linux

package receiver

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"deckhand/internal/transfer/manifest"
)

// Linking every file into a new folder is most of what a small change to a build of many files costs.
// So such a build has a link cache: a folder that has those links already, which the next transfer builds on.
// Nothing in it is trusted but a name with the right inode.
// A send of 20 edits among 16,000 files takes 1.6 to 1.8 times as long without it.
const (
	cacheFrom = 500 // files
	// A larger file stays out, as it would keep its space if the game were deleted by hand.
	cacheBelow = 256 << 10
)

// LinkCachesIn is the folder of every game's link cache. Its name is part of the stored format.
func LinkCachesIn(work string) string { return filepath.Join(work, "twins") }

func cacheable(e *manifest.Entry) bool { return e.Kind == manifest.File && e.Size < cacheBelow }

// unfinishedCache holds the old build between the exchange and Tidy, which makes the link cache of it.
func (d Destination) unfinishedCache() string {
	return filepath.Join(filepath.Dir(d.LinkCache), "."+filepath.Base(d.LinkCache))
}

// lockWork keeps a transfer and Tidy apart. The Deck's lock cannot, as Tidy runs without it.
func lockWork(ctx context.Context, work string) (unlock func(), err error) {
	if err := os.MkdirAll(LinkCachesIn(work), 0o700); err != nil {
		return nil, err
	}
	return lockFile(ctx, LinkCachesIn(work)+".lock")
}

func lockFile(ctx context.Context, path string) (unlock func(), err error) {
	lock := flock.New(path)
	_, err = lock.TryLockContext(ctx, 5*time.Millisecond)
	return func() { _ = lock.Close() }, err
}

// readLinkCache starts to compare the link cache with the game's folder, so that the negotiation need not wait for that.
func (t *transfer) readLinkCache(ctx context.Context) (wait func()) {
	t.cached = sync.OnceValues(func() (cacheContent, error) { return readCache(ctx, t.LinkCache, t.live) })
	wait = func() { _, _ = t.cached() }
	go wait()
	return wait
}

// adoptLinkCache makes the link cache the new folder, if there is one, and takes the links that it has off the plan.
// It returns which entries are there already.
func (t *transfer) adoptLinkCache(ctx context.Context, p *plan) (has []bool, err error) {
	for _, l := range p.links {
		if l.from.root == t.Live && l.from.Path == l.to.Path && cacheable(l.to) {
			l.to.Stamp, l.to.Perm, l.to.Settled = l.from.Stamp, l.from.Perm, l.from.Settled
		}
	}
	has, err = t.pruneLinkCache(ctx, t.wanted)
	if err != nil {
		return nil, err
	}
	p.fromCache = has != nil && os.Rename(t.LinkCache, t.next()) == nil
	if !p.fromCache {
		return make([]bool, len(t.wanted)), errors.Join(Discard(t.LinkCache, t.Trash), os.Mkdir(t.next(), 0o755))
	}
	p.links = slices.DeleteFunc(p.links, func(l link) bool { return has[l.index] })
	return has, nil
}

// pruneLinkCache gives nil if the link cache is of no use. It was once the game's folder, and a shell
// that has sat in it since may have written there, so whatever is not ours is kept aside.
func (t *transfer) pruneLinkCache(ctx context.Context, want manifest.Manifest) (has []bool, err error) {
	if t.inherited { // the game was deleted by hand
		return nil, nil
	}
	content, unusable := t.cached()
	if unusable != nil {
		return nil, nil
	}
	content = content.of(want, t.live)
	var kept linker
	liveInodes := sync.OnceValue(func() map[uint64]bool {
		inodes := map[uint64]bool{}
		for i := range t.live {
			inodes[t.live[i].Stamp.Inode] = true
		}
		return inodes
	})
	isLive := func(e *manifest.Entry) bool {
		live := t.live.Find(e.Path)
		return live != nil && live.Stamp.Inode == e.Stamp.Inode || liveInodes()[e.Stamp.Inode] // it may have been renamed
	}
	unusable = content.prune(t.LinkCache, func(name string) error {
		found, _ := manifest.Walk(ctx, t.LinkCache, name, nil) // if it is a folder
		if top, err := describe(t.LinkCache, name); err == nil && top.Kind != manifest.Folder {
			found = manifest.Manifest{top}
		}
		found = slices.DeleteFunc(found, func(e manifest.Entry) bool {
			return e.Kind == manifest.Folder || e.Kind == manifest.File && isLive(&e)
		})
		_, err = found.Hash(ctx, t.LinkCache, nil, nil)
		for i := 0; i < len(found) && err == nil; i++ {
			if e := &found[i]; !e.SameContent(t.sent.Find(e.Path)) {
				err = kept.link(t.LinkCache, filepath.Join(t.Aside, strays), e)
				t.reportAside(path.Join(strays, e.Path))
			}
		}
		return err
	})
	if unusable == nil {
		has = content.has
	}
	return has, errors.Join(err, kept.sync())
}

// strays is the folder in Aside for files found in a link cache. No file of a build has this name.
const strays = manifest.OwnFolder

// Tidy does what can wait until a transfer has been answered: it builds
// the link cache, reads the outgoing files, and empties the trash.
func (d Destination) Tidy(ctx context.Context) {
	if unlock, err := lockWork(ctx, d.work()); err == nil {
		d.buildLinkCache(ctx)
		d.primeMonitors(ctx)
		unlock()
	}
	CheckOutgoing(ctx, d.work())
	EmptyTrash(d.Trash)
}

// buildLinkCache reports no failure, as a transfer does without the link cache.
func (d Destination) buildLinkCache(ctx context.Context) {
	if _, err := os.Lstat(d.LinkCache); err == nil {
		return
	}
	sent, _ := Sent(d.Live)
	small := 0
	for i := range sent {
		if cacheable(&sent[i]) {
			small++
		}
	}
	if small < cacheFrom || d.linkAll(ctx, sent) != nil || os.Rename(d.unfinishedCache(), d.LinkCache) != nil {
		_ = Discard(d.unfinishedCache(), d.Trash)
	}
}

func (d Destination) linkAll(ctx context.Context, sent manifest.Manifest) error {
	cache := d.unfinishedCache()
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return err
	}
	content, err := readCache(ctx, cache, sent)
	if err == nil {
		err = content.prune(cache, func(string) error { return nil })
	}
	var lacking []*manifest.Entry
	for i := 0; i < len(sent) && err == nil; i++ {
		if e := &sent[i]; !content.has[i] && e.Kind == manifest.Folder {
			err = os.Mkdir(filepath.Join(cache, e.Path), 0o755)
		} else if !content.has[i] && cacheable(e) {
			lacking = append(lacking, e)
		}
	}
	if err != nil || len(lacking) == 0 {
		return err
	}
	err = manifest.Each(ctx, lacking, func(e *manifest.Entry) error {
		// A link changes a file's stamp, which may be renewed only if it was good until then.
		if now, err := describe(d.Live, e.Path); err == nil && e.Settled && now.Stamp == e.Stamp {
			_ = errors.Join(os.Link(filepath.Join(d.Live, e.Path), filepath.Join(cache, e.Path)), restamp(d.Live, e))
		}
		return nil
	})
	if _, gone := os.Stat(manifestIn(d.Live)); gone != nil {
		return gone
	}
	return errors.Join(err, sent.Save(manifestIn(d.Live)))
}
