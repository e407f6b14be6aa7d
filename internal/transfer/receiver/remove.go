//go:build linux

package receiver

import (
	"context"
	"errors"

	"deckhand/internal/transfer/manifest"
)

// Remove takes Live away.
// It reads every file that we sent, and whatever is not exactly that goes to Aside, and is listed.
func (d Destination) Remove(ctx context.Context) (aside []string, err error) {
	CheckOutgoing(ctx, d.work())
	unlock, err := lockWork(ctx, d.work())
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := d.reclaim(ctx); err != nil {
		return nil, err
	}
	d.Verify = true
	t := transfer{Destination: d}
	if _, err := t.survey(ctx); err != nil {
		return nil, err
	}
	var kept linker
	for i := range t.live {
		if e := &t.live[i]; e.Kind != manifest.Folder && !t.asSent(e) {
			if err := kept.link(d.Live, d.Aside, e); err != nil {
				return nil, err
			}
			aside = append(aside, e.Path)
		}
	}
	if err := kept.sync(); err != nil {
		return nil, err
	}
	for _, root := range []string{d.unfinishedCache(), d.LinkCache} {
		cache := d.formerAt(root)
		if err := cache.deleteWhole(ctx); err != nil {
			return nil, err
		}
		aside = append(aside, cache.kept...)
	}
	if err := d.retire(ctx, d.Live); err != nil { // which takes it away at once
		return nil, err
	}
	game := former{root: d.unfinishedCache(), aside: d.Aside, read: t.live}
	err = errors.Join(game.prune(ctx, []string{""}), Discard(d.Stage, d.Trash))
	EmptyTrash(d.Trash) // MergeKept passes over a file that has a name there
	MergeKept(ctx, keptIn(d.work()), d.Aside)
	return append(aside, game.kept...), err
}
