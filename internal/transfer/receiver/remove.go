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
	d.Verify = true
	t := transfer{Destination: d}
	if _, err := t.survey(ctx); err != nil {
		return nil, err
	}
	defer t.readLinkCache(ctx)()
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
	if _, err := t.pruneLinkCache(ctx, t.live); err != nil {
		return nil, err
	}
	for _, folder := range []string{d.Live, d.Stage, d.LinkCache, d.unfinishedCache()} {
		err = errors.Join(err, Discard(folder, d.Trash))
	}
	EmptyTrash(d.Trash) // MergeKept passes over a file that has a name there
	MergeKept(ctx, keptIn(d.work()), d.Aside)
	return append(aside, t.summary.Aside...), err
}
