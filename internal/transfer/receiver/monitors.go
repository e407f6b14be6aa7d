//go:build linux

package receiver

import (
	"context"
	"errors"
	"io/fs"

	"deckhand/internal/transfer/manifest"
)

// Monitors know which folders of a game with many files are still as its manifest says.
// The game's folder and its link cache change places at each transfer, and their monitors with them.
type Monitors struct {
	// Lasting says that they serve more than one transfer, and so must hear of writes through the link cache too.
	Lasting     bool
	live, cache *manifest.Monitor
	primed      bool

	sent     manifest.Manifest
	sentFile manifest.Entry // that it was read from
}

// Close ends them.
func (m *Monitors) Close() {
	m.live.Close()
	m.cache.Close()
}

func newMonitor() *manifest.Monitor {
	monitor := manifest.NewMonitor()
	if monitor != nil {
		monitor.OwnLinks = true
	}
	return monitor
}

// exchange follows that of the folders. A folder of the link cache in which nothing
// has happened since before it was checked holds just what the new manifest says.
func (m *Monitors) exchange(fromCache bool) {
	m.live, m.cache = m.cache, m.live
	if m.primed = fromCache; !fromCache {
		m.live.Reset()
	}
}

func (d Destination) liveTree() manifest.Tree {
	if d.Monitors == nil {
		return manifest.Tree{Root: d.Live}
	}
	return manifest.Tree{Root: d.Live, Monitor: d.Monitors.live}
}

// listLive lists the game's folder, which need not exist, given its manifest.
func (d Destination) listLive(ctx context.Context, sent manifest.Manifest) (manifest.Manifest, error) {
	m := d.Monitors
	if m != nil && m.live == nil && len(sent) >= manifest.ManyEntries {
		m.live = newMonitor()
	}
	tree := d.liveTree()
	if tree.Monitor != nil && m.Lasting {
		if m.cache == nil {
			m.cache = newMonitor()
		}
		m.live.Heed(m.cache)
		m.cache.Restart(d.LinkCache, sent)
		m.primed = true
	}
	if d.Verify {
		tree.Monitor.Reset()
	}
	live, err := tree.List(ctx, sent)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if tree.Monitor != nil && m.Lasting { // the next listing starts from the manifest again, not from this one
		doubtDiffering(tree.Monitor, live, sent)
		doubtDiffering(tree.Monitor, sent, live)
	}
	return live, err
}

func doubtDiffering(monitor *manifest.Monitor, these, those manifest.Manifest) {
	others := those.Cursor()
	for i := range these {
		if other := others.Find(these[i].Path); other == nil || !other.SameStamp(&these[i]) {
			monitor.Doubt(manifest.Parent(these[i].Path))
		}
	}
}

// liveManifest is Sent for the game's folder. Lasting monitors keep it for as long as its file stays the same.
func (d Destination) liveManifest() (manifest.Manifest, error) {
	m := d.Monitors
	file, err := describe(d.Live, manifest.OwnManifest)
	if m == nil || !m.Lasting || err != nil {
		return Sent(d.Live)
	}
	if m.sent == nil || !file.SameStamp(&m.sentFile) {
		m.sentFile = file
		m.sent, err = Sent(d.Live)
	}
	return m.sent, err
}

// primeMonitors does the reading that the next transfer would otherwise have to wait for. That one reports what fails.
func (d Destination) primeMonitors(ctx context.Context) {
	if d.Monitors == nil {
		return
	}
	if sent, _ := d.liveManifest(); !d.Monitors.primed {
		_, _ = d.listLive(ctx, sent)
	}
}
