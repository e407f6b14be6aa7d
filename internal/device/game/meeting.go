//go:build linux

package game

import (
	"context"
	"slices"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/session"
	"deckhand/internal/pause"
)

// For this long after a game has ended, input that names no game is taken to be meant for it.
const endMatters = 5 * time.Minute

// Latest is the run that began last, if any has.
func (l *Library) Latest() (latest Run, found bool) {
	var newest int64
	for _, id := range l.ids() {
		g := game{Library: l, id: id, entry: id} // enough to find its files, without following links
		if loan := l.lent(id); loan != nil {
			g = loan.standIn
		}
		if started := g.started(); started > newest {
			newest, latest = started, Run{g}
		}
	}
	if newest == 0 {
		return Run{}, false
	}
	if known := l.latest.Load(); known != nil && known.run.entry == latest.entry && known.started == newest {
		return known.run, true
	}
	latest, err := l.Run(latest.id)
	if err == nil {
		l.latest.Store(&startedRun{latest, newest})
	}
	return latest, err == nil
}

// startedRun spares each step the following of a folder's links.
type startedRun struct {
	run     Run
	started int64
}

// Meet gives the record for input or a screenshot, or nil if those cannot be meant for this run any more:
// it has been stopped or, unless the caller named it, it ended long ago or another game runs.
func (r Run) Meet(named bool) *api.LaunchRecord {
	record := r.Glance()
	switch {
	case record.State == "":
		return nil
	case record.Ending == nil && !record.Failed():
		return &record
	case record.Ending != nil && r.dismissed():
		return nil
	case named:
		return &record
	case record.Ending != nil && time.Since(r.lastActive()) > endMatters:
		return nil
	case record.Failed() && r.anotherRuns(record.Ending == nil):
		return nil
	}
	return &record
}

func (r Run) dismissed() bool {
	t := r.tracker()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.note.Dismissed
}

// lastActive is when a game ended or, with no status to tell that, when it last printed.
func (r Run) lastActive() time.Time {
	if ended := modified(r.state(statusFile)); ended != 0 {
		return time.Unix(0, ended)
	}
	t := r.tracker()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return time.Unix(0, max(t.note.Started, t.note.Owner.Gone, modified(r.currentLog())))
}

// anotherRuns looks for any game of ours or Steam's. While this one has its window, only a newer one is in front.
func (r Run) anotherRuns(onlyNewer bool) bool {
	processes := session.Processes()
	own := r.among(processes, nil)
	isOwn := func(p session.Process) bool {
		return slices.ContainsFunc(own, func(other session.Process) bool { return other.PID == p.PID })
	}
	return slices.ContainsFunc(processes, func(p session.Process) bool {
		isGame := isReaper(p) || p.Env.Get(marker) != ""
		isNewer := len(own) == 0 || p.Stat.Starttime > slices.MaxFunc(own, session.NewestFirst).Stat.Starttime
		return isGame && p.Env.Get("HOME") == r.home && !isOwn(p) && (isNewer || !onlyNewer)
	})
}

// LogsAndFailures is Logs, and also emits the record of each launch that has crashed or met a fatal error.
func (l *Library) LogsAndFailures(ctx context.Context, request api.LogsRequest, emit func(api.Log)) error {
	run, err := l.Run(request.ID)
	if err != nil {
		return err
	}
	if run.app != nil && run.Record().Errors.Unread && sizeOf(run.state(logFile)) == 0 {
		emit(api.Log{Unread: true})
	}
	var told *api.LaunchRecord
	tell := func() {
		record := run.Glance()
		if record.Failed() && (told == nil || !told.Started.Equal(record.Started)) {
			told = &record
			emit(api.Log{Failed: told})
		}
	}
	if !request.Follow {
		defer tell()
		return l.Logs(ctx, request, emit)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for pause.For(ctx, 250*time.Millisecond) == nil {
			tell()
		}
	}()
	return l.Logs(ctx, request, emit)
}
