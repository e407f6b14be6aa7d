//go:build linux

package receiver

import (
	"context"
	"errors"
	"os"
)

// Tidy does what can wait until a transfer has been answered: it makes the link
// cache of the old folder or deletes that, reads the outgoing files, and empties the trash.
func (d Destination) Tidy(ctx context.Context) {
	if unlock, err := lockWork(ctx, d.work()); err == nil {
		d.buildLinkCache(ctx)
		d.primeMonitors(ctx)
		unlock()
	}
	CheckOutgoing(ctx, d.work())
	EmptyTrash(d.Trash)
}

// DropStage gives up on what cut transfers had received.
func (d Destination) DropStage(ctx context.Context) error {
	unlock, err := lockWork(ctx, d.work())
	if err != nil {
		return err
	}
	defer unlock()
	if err := d.reclaim(ctx); err != nil {
		return err
	}
	return RemoveAll(d.Stage)
}

// DropLinkCache is for a game that was deleted or moved by hand.
func (d Destination) DropLinkCache(ctx context.Context) error {
	unlock, err := lockWork(ctx, d.work())
	if err != nil {
		return err
	}
	defer unlock()
	return errors.Join(d.dropFormer(ctx, d.unfinishedCache()), d.dropFormer(ctx, d.LinkCache))
}

// dropFormer deletes a folder that was once the game's, if it exists.
func (d Destination) dropFormer(ctx context.Context, root string) error {
	if _, err := os.Lstat(root); err != nil {
		return nil
	}
	sent, _ := d.liveManifest()
	return d.formerAt(root, sent).drop(ctx, d.work())
}
