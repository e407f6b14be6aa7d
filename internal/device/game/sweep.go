//go:build linux

package game

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/progress"
	"deckhand/internal/transfer/receiver"
)

// Sweep clears away what sends have left, in every work folder that a game may have.
func (l *Library) Sweep() {
	for _, work := range l.workFolders() {
		trash := filepath.Join(work, "trash")
		l.sweepStages(work)
		l.sweepLinkCaches(work, trash)
		receiver.CheckOutgoing(context.Background(), work)
		receiver.EmptyTrash(trash)
		receiver.MergeKept(context.Background(), filepath.Join(work, "kept"), "")
	}
}

// sweepStages gives up on sends that were cut a week ago.
func (l *Library) sweepStages(work string) {
	stages, _ := os.ReadDir(filepath.Join(work, "stage"))
	for _, stage := range stages {
		if info, err := stage.Info(); err != nil || time.Since(info.ModTime()) < 7*24*time.Hour {
			continue
		}
		claim := api.Claim{ID: stage.Name(), Job: api.Job{By: "housekeeping"}}
		if g, release, err := l.claim(context.Background(), claim, progress.Discard); err == nil {
			_ = g.destinationIn(work).DropStage(context.Background())
			release()
		}
	}
}

// sweepLinkCaches drops those of games that were deleted or moved by hand.
func (l *Library) sweepLinkCaches(work, trash string) {
	folder := receiver.LinkCachesIn(work)
	caches, _ := os.ReadDir(folder)
	for _, cache := range caches {
		g, err := l.game(strings.TrimPrefix(cache.Name(), ".")) // a dot marks one that is being built
		switch {
		case err != nil:
			_ = receiver.Discard(filepath.Join(folder, cache.Name()), trash)
		case g.mustBeSent() == nil && g.workFolder() == work:
			g.destination().Tidy(context.Background())
		default:
			_ = g.destinationIn(work).DropLinkCache(context.Background())
		}
	}
}
