//go:build linux

package game

import (
	"encoding/json"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/session"
	"deckhand/internal/enginelog"
)

// Record is what is known of the run. It reads only what the log has gained since it was last asked, but lists
// the machine's processes. Frames are not its business, so a game that draws or has hung is "running" here.
func (r Run) Record() api.LaunchRecord { return r.recordAmong(r.processes()) }

// Glance is Record for a caller that cannot wait for the list of processes. It goes by those that were last seen
// for as long as they all live, so it may miss that the game is frozen, or that Steam has started it again in Proton.
func (r Run) Glance() api.LaunchRecord {
	t := r.tracker()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	isGone := func(p session.Process) bool { return syscall.Kill(p.PID, 0) != nil }
	if !t.listed || t.note.Started != r.started() || slices.ContainsFunc(t.processes, isGone) {
		return t.update(r, r.processes())
	}
	return t.update(r, t.processes)
}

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

	mutex     sync.Mutex
	note      launchNote
	log       *LogFollower
	scanner   enginelog.Scanner
	processes []session.Process
	listed    bool
}

// launchNote is the part of a record that a later agent could not work out again.
type launchNote struct {
	Version int           `json:"version"`
	Started int64         `json:"started"`
	Build   api.SentBuild `json:"build"`
	Proton  bool          `json:"proton,omitempty"`
	First   uint64        `json:"first,omitempty"` // under Proton, when its oldest process started, in ticks
}

const noteVersion = 1

func (g game) tracker() *tracker {
	t, _ := g.trackers.LoadOrStore(g.id, &tracker{})
	return t.(*tracker)
}

// launching has the game count as starting until done.
func (t *tracker) launching() (done func()) {
	t.launches.Add(1)
	return func() { t.launches.Add(-1) }
}

func (t *tracker) update(r Run, processes []session.Process) api.LaunchRecord {
	t.follow(r)
	t.noticeProtonStart(r, processes)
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
	t.readLog(r, ended)
	record.Fatal = t.scanner.Fatal
	record.Errors = api.ScriptErrors{Count: t.scanner.Errors, First: t.scanner.FirstErrors()}
	switch {
	case ended:
		t.end(r, &record)
	case record.Fatal != "":
		record.State = api.GameAtError
	case slices.ContainsFunc(processes, func(p session.Process) bool { return p.Stat.Comm == wineDebugger }):
		record.State, record.Fatal = api.GameAtError, "it has crashed, and Wine's debugger has started"
	case slices.ContainsFunc(processes, func(p session.Process) bool { return p.Stat.State == "T" }):
		record.State = api.GameFrozen
	case t.launches.Load() > 0:
		record.State = api.GameStarting
	default:
		record.State = api.GameRunning
	}
	return record
}

// awaitsProcess reports whether a launch has been asked for that nothing has come of yet.
func (t *tracker) awaitsProcess(r Run) bool {
	begun := modified(r.state(startedFile)) == t.note.Started || t.note.First != 0
	return t.launches.Load() > 0 && !begun
}

// follow begins afresh if there has been a new launch.
func (t *tracker) follow(r Run) {
	started := r.started()
	if t.log != nil && t.note.Started == started {
		return
	}
	if t.log != nil {
		t.log.Close()
	}
	t.scanner = enginelog.Scanner{}
	t.log = r.Tail(func(piece api.Log) { t.scanner.Text(piece.Text) })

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

// noteBuild must come before a send replaces the build, which nobody may have noted for a start from the library.
func (g game) noteBuild() {
	t := g.tracker()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.follow(Run{g})
}

func (t *tracker) saveNote(r Run) {
	text, _ := json.Marshal(t.note) // strings, numbers and a time
	_ = os.WriteFile(r.state(noteFile), text, 0o600)
}

// noticeProtonStart does the wrapper's job of noting a start from the library, as Proton allows no wrapper.
func (t *tracker) noticeProtonStart(r Run, processes []session.Process) {
	if len(processes) == 0 || t.note.Started != 0 && !t.note.Proton {
		return
	}
	if installed, _ := r.readRecord(); t.note.Started == 0 && !installed.Proton {
		return
	}
	oldest := slices.MaxFunc(processes, session.NewestFirst)
	stillHere := slices.ContainsFunc(processes, func(p session.Process) bool {
		return slices.ContainsFunc(t.processes, func(known session.Process) bool { return known.PID == p.PID })
	})
	if oldest.Stat.Starttime == t.note.First || stillHere && t.note.First != 0 {
		return
	}
	if t.launches.Load() == 0 && os.WriteFile(r.state(startedFile), nil, 0o600) == nil {
		t.follow(r)
	}
	t.note.First = oldest.Stat.Starttime
	t.saveNote(r)
}

// readLog leaves Steam's file of game output alone unless its new lines must be this run's: every game prints there.
func (t *tracker) readLog(r Run, ended bool) {
	if t.note.Proton && r.runLog().path == r.steam.GameOutput() {
		fromLibrary := modified(r.state(startedFile)) == t.note.Started
		if fromLibrary || ended && t.launches.Load() == 0 {
			return
		}
	}
	_ = t.log.Read(ended) // what cannot be read now is tried again next time
}
