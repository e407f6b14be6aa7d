//go:build linux

package receiver

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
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

// unfinishedCache holds the old build between the exchange and Tidy, which makes the link cache of it or deletes it.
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
	content, unusable := t.cached()
	if unusable == nil && !t.inherited { // or else the game was deleted by hand
		content = content.of(t.wanted, t.live)
		cache := former{root: t.LinkCache, aside: t.Aside, live: t.Live, sent: []manifest.Manifest{t.sent}}
		p.fromCache = cache.prune(ctx, content.others) == nil && t.stageLinkCache(content.has) == nil
		for _, name := range cache.kept {
			t.reportAside(name)
		}
	}
	if !p.fromCache {
		return make([]bool, len(t.wanted)), errors.Join(t.dropFormer(ctx, t.LinkCache), os.Mkdir(t.next(), 0o755))
	}
	p.links = slices.DeleteFunc(p.links, func(l link) bool { return content.has[l.index] })
	return content.has, nil
}

// additions lists the names that a transfer gives to files in a staged link cache. Any other there is not the transfer's.
func (d Destination) additions() string { return filepath.Join(d.Stage, "additions") }

func (t *transfer) stageLinkCache(has []bool) error {
	var names []byte
	for i := range t.wanted {
		if e := &t.wanted[i]; !has[i] && e.Kind != manifest.Folder {
			names = append(append(names, e.Path...), 0)
		}
	}
	err := errors.Join(t.shareManifest(t.LinkCache), os.WriteFile(t.additions(), names, 0o600))
	if err == nil {
		err = os.Rename(t.LinkCache, t.next())
	}
	if err != nil {
		_ = os.Remove(t.additions())
	}
	return err
}

// buildLinkCache reports no failure, as a transfer does without the link cache.
func (d Destination) buildLinkCache(ctx context.Context) {
	if _, err := os.Lstat(d.LinkCache); err == nil {
		_ = d.dropFormer(ctx, d.unfinishedCache())
		return
	}
	sent, _ := Sent(d.Live)
	old := d.formerAt(d.unfinishedCache(), sent) // first, as the game may be deleted or moved by hand meanwhile
	if deservesCache(sent) && d.linkAll(ctx, old, sent) == nil {
		_ = os.Rename(old.root, d.LinkCache)
	}
	_ = old.drop(ctx, d.work())
}

func deservesCache(build manifest.Manifest) bool {
	small := 0
	for i := range build {
		if cacheable(&build[i]) {
			small++
		}
	}
	return small >= cacheFrom
}

func (d Destination) linkAll(ctx context.Context, old *former, sent manifest.Manifest) error {
	cache := old.root
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return err
	}
	content, err := readCache(ctx, cache, sent)
	if err == nil {
		err = old.prune(ctx, content.others)
	}
	if err == nil {
		err = d.shareManifest(cache)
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
	if err := d.linkLacking(ctx, sent, lacking); err != nil {
		return err
	}
	return d.shareManifest(cache) // which has just been saved again
}

// shareManifest gives a link cache the game's manifest, to say what is ours
// should the game be deleted by hand. A cache that had a manifest is never without one.
func (d Destination) shareManifest(cache string) error {
	own := filepath.Dir(manifestIn(cache))
	if err := os.MkdirAll(own, 0o755); err != nil {
		return err
	}
	makeWritable(own)
	link := filepath.Join(own, fmt.Sprint(".manifest.", rand.Uint32()))
	if err := os.Link(manifestIn(d.Live), link); err != nil {
		return err
	}
	defer os.Remove(link) // a rename leaves it if both names are of one file
	return os.Rename(link, manifestIn(cache))
}

func (d Destination) linkLacking(ctx context.Context, sent manifest.Manifest, lacking []*manifest.Entry) error {
	err := manifest.Each(ctx, lacking, func(e *manifest.Entry) error {
		// A link changes a file's stamp, which may be renewed only if it was good until then.
		if now, err := describe(d.Live, e.Path); err == nil && e.Settled && now.Stamp == e.Stamp {
			_ = errors.Join(os.Link(filepath.Join(d.Live, e.Path), filepath.Join(d.unfinishedCache(), e.Path)), restamp(d.Live, e))
		}
		return nil
	})
	if _, gone := os.Stat(manifestIn(d.Live)); gone != nil {
		return gone
	}
	return errors.Join(err, sent.Save(manifestIn(d.Live)))
}
