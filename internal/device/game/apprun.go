//go:build linux

package game

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"deckhand/internal/device/session"
	"deckhand/internal/device/steam"
	"deckhand/internal/pause"
	"deckhand/internal/proc"
)

// With no wrapper, the log and the exit status of an app's run are put together from Steam's logs.
// They go in the wrapper's files, so that all who read those treat an app as any other game.

// noticeLimit is how long Steam has to log the end of an app. It reportedly takes under a second.
const noticeLimit = 5 * time.Second

// appRun is how far that has come for the latest run.
type appRun struct {
	Version    int          `json:"version"`
	ProcessLog int64        `json:"process_log"`      // where the run begins in Steam's log of processes
	Reaper     int          `json:"reaper,omitempty"` // once it is known
	Output     outputCursor `json:"output"`
	Caught     bool         `json:"caught,omitempty"` // what the game prints is known to reach Steam's log
	Over       bool         `json:"over,omitempty"`   // nothing more will come
}

const appRunVersion = 1

// readAppRun takes a file that is missing, damaged or newer for a run that is over.
func (g game) readAppRun() (run appRun) {
	text, _ := os.ReadFile(g.state(appRunFile))
	if json.Unmarshal(text, &run) != nil || run.Version != appRunVersion {
		return appRun{Over: true}
	}
	return run
}

// changeAppRun takes a lock, as every reader of the log, in any agent, may copy to it.
func (g game) changeAppRun(change func(*appRun)) {
	lock := flock.New(g.state(appRunFile + ".lock"))
	if lock.Lock() != nil {
		return
	}
	defer lock.Close()
	run := g.readAppRun()
	before := run
	change(&run)
	text, _ := json.Marshal(run) // numbers only
	if run != before && os.WriteFile(g.state(appRunFile+".new"), text, 0o600) == nil {
		_ = os.Rename(g.state(appRunFile+".new"), g.state(appRunFile))
	}
}

// beginAppRun comes before our request to Steam.
func (g game) beginAppRun() {
	g.changeAppRun(func(run *appRun) {
		*run = appRun{Version: appRunVersion, ProcessLog: g.steam.ProcessLogSize(), Output: g.outputFrom(time.Time{})}
	})
}

// joinAppRun begins the record of a start from the library.
func (t *tracker) joinAppRun(r Run, reaper int, began time.Time) {
	_ = os.MkdirAll(r.state(""), 0o700)
	r.changeAppRun(func(run *appRun) {
		r.clearLastRun()
		*run = appRun{Version: appRunVersion, Reaper: reaper, Output: r.outputFrom(began)}
	})
	began = time.Unix(0, max(began.UnixNano(), t.note.Started+1))
	_ = os.WriteFile(r.state(startedFile), nil, 0o600)
	_ = os.Chtimes(r.state(startedFile), began, began)
	t.follow(r)
}

// loggedRun is what Steam has logged of the run, if it has started it.
func (g game) loggedRun(run appRun) (logged steam.AppRun, found bool) {
	for _, each := range g.steam.AppRuns(g.app.ID, run.ProcessLog) {
		if each.Reaper == run.Reaper || run.Reaper == 0 && !found {
			logged, found = each, true
		}
	}
	return logged, found
}

// appCameAndWent knows of a run that was over before any of its processes was seen.
func (g game) appCameAndWent() bool {
	if g.app == nil {
		return false
	}
	logged, _ := g.loggedRun(g.readAppRun())
	return !logged.Ended.IsZero()
}

// followApp is noticeStart for an app, and also notices its end.
func (t *tracker) followApp(r Run, processes []session.Process) {
	if len(processes) > 0 {
		t.meetApp(r, processes)
		return
	}
	if t.awaitsProcess(r) {
		return
	}
	t.endAppRun(r)
	// It may have been played while nobody looked.
	if all := r.steam.AppRuns(r.app.ID, 0); len(all) > 0 && t.launches.Load() == 0 {
		last := all[len(all)-1]
		isLater := last.Reaper != r.readAppRun().Reaper && last.Began.Unix() >= time.Unix(0, t.note.Started).Unix()
		if isLater && !last.Ended.IsZero() {
			t.joinAppRun(r, last.Reaper, last.Began)
			t.noteProton(r, last.Proton)
			t.endAppRun(r)
		}
	}
}

func (t *tracker) meetApp(r Run, processes []session.Process) {
	oldest := slices.MaxFunc(processes, session.NewestFirst)
	stillHere := slices.ContainsFunc(t.processes, func(known session.Process) bool { return known.PID == oldest.PID })
	if oldest.Stat.Starttime == t.note.First || stillHere && t.note.First != 0 {
		return
	}
	ours := t.launches.Load() > 0
	if !ours {
		t.joinAppRun(r, oldest.PID, proc.StartOf(oldest.Stat))
	}
	t.note.First = oldest.Stat.Starttime
	t.noteProton(r, underProton(processes))
	if !ours {
		owner, _ := windowOwner(processes)
		r.checkCaught(owner)
	}
}

func (t *tracker) noteProton(r Run, proton bool) {
	t.note.Proton = proton
	t.saveNote(r)
	if record, err := r.readRecord(); err == nil && record.Proton != proton {
		record.Proton = proton
		_ = r.writeRecord(record)
	}
}

// endAppRun waits for Steam's word on a run whose processes have gone, and keeps its last output and its exit status.
func (t *tracker) endAppRun(r Run) {
	run := r.readAppRun()
	if run.Over {
		return
	}
	var logged steam.AppRun
	var runs bool // as the caller's list of processes may be from before the start
	_, _ = pause.Until(context.Background(), 20*time.Millisecond, noticeLimit, func() bool {
		var found bool
		logged, found = r.loggedRun(run)
		runs = logged.Ended.IsZero() && len(r.processes()) > 0
		return runs || !found || !logged.Ended.IsZero() || !r.steam.Running()
	})
	if runs {
		return
	}
	if t.note.First == 0 {
		t.noteProton(r, logged.Proton)
	}
	ended := time.Now()
	if latest := logged.Ended.Add(time.Second); !logged.Ended.IsZero() && latest.Before(ended) {
		ended = latest
	}
	t.checkOwner(r)
	if status, known := t.appStatus(r, logged); known {
		_ = os.WriteFile(r.state(statusFile), fmt.Appendln(nil, status), 0o600)
		_ = os.Chtimes(r.state(statusFile), ended, ended)
	}
	r.changeAppRun(func(run *appRun) {
		r.copyOutput(&run.Output, ended)
		run.Reaper, run.Over = max(run.Reaper, logged.Reaper), true
	})
}

// appStatus believes a failure that Steam has logged. A 0 may be only the reaper's own, or Proton's.
func (t *tracker) appStatus(r Run, logged steam.AppRun) (status int, known bool) {
	switch owner := t.note.Owner; {
	case logged.Code > 0:
		return logged.Code, true
	case t.note.Proton:
		return 0, false
	case owner.Status != nil:
		return *owner.Status, true
	}
	return 0, !logged.Ended.IsZero() && logged.Code == 0 && r.steam.ReaperTellsFailure()
}

// catchUpApp brings an app's files up to date, as a wrapper would have.
func (g game) catchUpApp() {
	if g.app != nil {
		Run{g}.Record()
	}
}
