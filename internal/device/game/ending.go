//go:build linux

package game

import (
	"context"
	"slices"
	"syscall"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/session"
	"deckhand/internal/pause"
)

// AwaitEnd returns when the run has ended, or we have begun to close it.
// It costs a game that is being measured next to nothing.
func (r Run) AwaitEnd(ctx context.Context) (api.Ending, error) {
	closedBefore := modified(r.state(closedFile))
	closed := func() bool { return modified(r.state(closedFile)) != closedBefore }
	exists := func(p session.Process) bool { return syscall.Kill(p.PID, 0) == nil }
	for processes := r.processes(); len(processes) > 0 && !r.hasStatus() && !closed(); processes = r.processes() {
		for slices.ContainsFunc(processes, exists) && !r.hasStatus() && !closed() {
			if err := pause.For(ctx, 50*time.Millisecond); err != nil {
				return api.Ending{}, err
			}
		}
	}
	ending := api.Ending{Closed: closed()}
	ending.Status, ending.Known = r.exitStatus()
	if ending.Known {
		ending.Ago = time.Since(time.Unix(0, modified(r.state(statusFile))))
	}
	return ending, nil
}

func (g game) hasStatus() bool {
	_, ended := g.exitStatus()
	return ended
}
