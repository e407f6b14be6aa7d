//go:build linux

package game

import (
	"path/filepath"
	"sync"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/transfer/receiver"
)

// keptSizes remembers a count that took long, as the page asks every few seconds.
type keptSizes struct {
	mutex sync.Mutex
	kept  api.Kept
	until time.Time
}

// Kept weighs the files that were kept aside, on every disk that has games.
func (l *Library) Kept() api.Kept {
	l.keptSizes.mutex.Lock()
	defer l.keptSizes.mutex.Unlock()
	start := time.Now()
	if start.Before(l.keptSizes.until) {
		return l.keptSizes.kept
	}
	var kept api.Kept
	for _, work := range l.workFolders() {
		folder := filepath.Join(work, "kept")
		if size := receiver.KeptSize(folder); size > 0 {
			kept.Bytes, kept.Folders = kept.Bytes+size, append(kept.Folders, folder)
		}
	}
	if time.Since(start) > 100*time.Millisecond {
		l.keptSizes.kept, l.keptSizes.until = kept, start.Add(time.Minute)
	}
	return kept
}
