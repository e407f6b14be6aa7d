//go:build linux

package game

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/crash"
	"deckhand/internal/device/session"
	"deckhand/internal/enginelog"
	"deckhand/internal/proc"
	"deckhand/internal/stack"
)

// Record is what is known of the run. It reads only what the log has gained since it was last asked, but lists
// the machine's processes. Frames are not its business, so a game that draws or has hung is "running" here.
func (r Run) Record() api.LaunchRecord { return r.recordAmong(r.processes()) }

// Glance is Record for a caller that cannot wait for the list of processes. It goes by those that were last seen
// for as long as they all live, so it may miss that Steam has started a Proton game again.
func (r Run) Glance() api.LaunchRecord {
	t := r.tracker()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if !t.listed || t.note.Started != r.started() || slices.ContainsFunc(t.processes, isGone) {
		return t.update(r, r.processes())
	}
	return t.update(r, t.processes)
}

// StillRuns is the quickest look, for just before a key is pressed: the game was last seen sound,
// and all of its processes are still there. False means only that Glance has to tell.
func (r Run) StillRuns() bool {
	t := r.tracker()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.sound && !slices.ContainsFunc(t.processes, isGone)
}

func isGone(p session.Process) bool { return syscall.Kill(p.PID, 0) != nil }

func (r Run) recordAmong(processes []session.Process) api.LaunchRecord {
	t := r.tracker()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.update(r, processes)
}

// started is when the latest launch began, in nanoseconds, or 0. It also tells one launch from the next.
func (g game) started() int64 {
	return max(modified(g.state(startedFile)), modified(g.state(launchFile)))
}

// tracker keeps a game's record up to date, while this agent lives.
type tracker struct {
	launches atomic.Int32 // that are under way

	mutex      sync.Mutex
	note       launchNote
	log        *LogReader
	scanner    enginelog.Scanner
	unfinished string // the log's last line, which the scanner has not had
	owner      ownerHandle
	processes  []session.Process
	source     string    // where a Proton game prints
	sought     time.Time // when that was looked for
	sound      bool      // when it was last read
	listed     bool

	explanation explanation
	reports     crash.Reports
	reportsTime int64       // of their file
	wine        *stack.Dump // of a crash under Proton
}

// launchNote is the part of a record that a later agent could not work out again.
type launchNote struct {
	Version int           `json:"version"`
	Started int64         `json:"started"`
	Build   api.SentBuild `json:"build"`
	Proton  bool          `json:"proton,omitempty"`
	First   uint64        `json:"first,omitempty"` // when its oldest process started, in ticks

	Owner     windowProcess `json:"owner,omitzero"`
	Direct    bool          `json:"direct,omitempty"`    // no shell was seen around it, which could hide its status
	Dismissed bool          `json:"dismissed,omitempty"` // the user has moved on, with a stop or a send
}

const noteVersion = 1

func (g game) tracker() *tracker {
	t, found := g.trackers.Load(g.entry)
	if !found {
		t, _ = g.trackers.LoadOrStore(g.entry, &tracker{})
	}
	return t.(*tracker)
}

// launching has the game count as starting until done.
func (t *tracker) launching() (done func()) {
	t.launches.Add(1)
	return func() { t.launches.Add(-1) }
}

func (t *tracker) update(r Run, processes []session.Process) api.LaunchRecord {
	record := t.read(r, processes)
	t.sound = record.State == api.GameRunning || record.State == api.GameFrozen
	return record
}

func (t *tracker) read(r Run, processes []session.Process) api.LaunchRecord {
	t.follow(r)
	if r.app != nil {
		t.followApp(r, processes)
	} else {
		t.noticeStart(r, processes)
	}
	t.processes, t.listed = processes, true
	record := api.LaunchRecord{Game: r.id, Build: t.note.Build}
	if t.note.Started != 0 {
		record.Started = time.Unix(0, t.note.Started)
	}
	// The status is read before the log, so that the log of a game that has ended is whole.
	_, hasStatus := r.exitStatus()
	ended := hasStatus || len(processes) == 0
	switch {
	case !hasStatus && ended && t.awaitsProcess(r):
		record.State = api.GameStarting
		return record
	case !hasStatus && ended && t.note.Started == 0:
		return record
	}
	t.checkOwner(r)
	record.WindowQuit = t.note.Owner.Status != nil && *t.note.Owner.Status == 0
	log := t.readLog(r, ended)
	record.Fatal = t.explainFatal(r, log.Fatal)
	record.Errors = api.ScriptErrors{Count: log.Errors, First: log.FirstErrors(), Partial: t.log.Lost()}
	if r.app != nil {
		run := r.readAppRun()
		record.Errors.Partial = record.Errors.Partial || run.Output.Lost
		record.Errors.Unread = !run.Caught && r.currentLog() == r.state(logFile)
	} else if t.note.Proton { // Steam's file has Wine's messages, and perhaps none of the game's
		record.Errors.Unread = t.source == r.steam.GameOutput()
	}
	switch {
	case ended || t.crashedBehindLauncher(&log):
		t.end(r, &log, &record)
	case record.Fatal != "":
		record.State = api.GameAtError
	case slices.ContainsFunc(processes, isWineDebugger):
		record.State, record.Fatal = api.GameAtError, wineDebuggerStarted
	case isFrozen(processes):
		record.State = api.GameFrozen
	case t.launches.Load() > 0:
		record.State = api.GameStarting
	default:
		record.State = api.GameRunning
	}
	if strings.HasPrefix(log.Fatal, enginelog.WineCrash) || record.Fatal == wineDebuggerStarted {
		record.FatalStacks = t.wineCrash(r, processes)
	}
	return record
}

// awaitsProcess reports whether a launch has been asked for that nothing has come of yet.
func (t *tracker) awaitsProcess(r Run) bool {
	begun := modified(r.state(startedFile)) == t.note.Started || t.note.First != 0
	return t.launches.Load() > 0 && !begun && !r.appCameAndWent()
}

// follow begins afresh if there has been a new launch.
func (t *tracker) follow(r Run) {
	started := r.started()
	if t.log != nil && t.note.Started == started {
		return
	}
	t.log, t.scanner, t.unfinished = r.ReadLog(LogPosition{}), enginelog.Scanner{}, ""
	t.sought, t.wine = time.Time{}, nil
	t.owner.close()

	t.note = launchNote{}
	text, _ := os.ReadFile(r.state(noteFile))
	if json.Unmarshal(text, &t.note) == nil && t.note.Version == noteVersion && t.note.Started == started {
		return
	}
	t.note = launchNote{Version: noteVersion, Started: started}
	if started != 0 {
		installed, _ := r.readRecord()
		t.note.Build, t.note.Proton = r.sentBuild(), installed.Proton
		t.saveNote(r)
	}
}

// dismiss has input no longer fail for this run. It also notes the build of a start from the library,
// which nobody may have asked about, before a send replaces it.
func (g game) dismiss() {
	t := g.tracker()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.follow(Run{g})
	if t.note.Started != 0 && !t.note.Dismissed {
		t.note.Dismissed = true
		t.saveNote(Run{g})
	}
}

func (t *tracker) saveNote(r Run) {
	text, _ := json.Marshal(t.note) // strings, numbers and a time
	_ = os.WriteFile(r.state(noteFile), text, 0o600)
}

// noticeStart notes a start from the library that no wrapper has: Proton allows none.
func (t *tracker) noticeStart(r Run, processes []session.Process) {
	if len(processes) == 0 {
		return
	}
	oldest := slices.MaxFunc(processes, session.NewestFirst)
	stillHere := slices.ContainsFunc(t.processes, func(known session.Process) bool { return known.PID == oldest.PID })
	if oldest.Stat.Starttime == t.note.First || stillHere && t.note.First != 0 || r.hasStatus() {
		return
	}
	isNoted := t.launches.Load() > 0 || t.note.First == 0 && t.note.Started != 0 && !t.note.Proton
	if !isNoted && os.WriteFile(r.state(startedFile), nil, 0o600) == nil {
		began := time.Unix(0, max(proc.StartOf(oldest.Stat).UnixNano(), t.note.Started+1))
		_ = os.Chtimes(r.state(startedFile), began, began)
		t.follow(r)
	}
	t.note.First = oldest.Stat.Starttime
	t.saveNote(r)
}

// isFrozen looks afresh, as the list may be from before a freeze or a thaw.
func isFrozen(processes []session.Process) bool {
	newest := slices.IndexFunc(processes, func(p session.Process) bool { return !isHelper(p) })
	for i, p := range processes {
		if i == newest || p.Stat.State == "T" {
			// Parsing all of it would take longer than the rest of a glance.
			stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.PID))
			if bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" T")) {
				return true
			}
		}
	}
	return false
}
