//go:build linux

package game

import (
	"cmp"
	"context"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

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

// What a game printed as it died comes no longer than this before its launcher's end.
const lastMoments = 2 * time.Second

// end completes the record of a game that has ended.
func (t *tracker) end(r Run, record *api.LaunchRecord) {
	ending := &api.Ending{}
	record.State, record.Ending = api.GameEnded, ending
	ending.Status, ending.Known = r.exitStatus()
	endedAt, closedAt := modified(r.state(statusFile)), modified(r.state(closedFile))
	ending.Closed = closedAt > t.note.Started && (!ending.Known || closedAt <= endedAt)
	if ending.Known {
		ending.Ago = time.Since(time.Unix(0, endedAt))
	}
	if ending.Status > 128 {
		ending.Signal = unix.SignalName(syscall.Signal(ending.Status - 128))
	}
	if ending.Closed {
		return
	}
	// A launcher may hide the status, and then only the last of the output tells of a crash.
	printedAsItEnded := time.Duration(endedAt-modified(r.state(logFile))) < lastMoments
	if ending.Signal == "" && (printedAsItEnded || ending.Status != 0) {
		ending.Signal = t.scanner.LastSignal()
	}
	traceback, found := t.scanner.LastTraceback()
	if found && record.Fatal == "" && ending.Signal == "" && traceback.TopLevel &&
		(ending.Status != 0 || printedAsItEnded) {
		record.Fatal = traceback.Error
	}
	if ending.Crashed() {
		ending.Cause = cmp.Or(record.Fatal, explainCrash(r.runLog()))
	}
}
