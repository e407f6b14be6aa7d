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

	mutex      sync.Mutex
	note       launchNote
	log        *LogReader
	scanner    enginelog.Scanner
	unfinished string // the log's last line, which the scanner has not had
	owner      ownerHandle
	processes  []session.Process
	listed     bool
}

// launchNote is the part of a record that a later agent could not work out again.
type launchNote struct {
	Version int           `json:"version"`
	Started int64         `json:"started"`
	Build   api.SentBuild `json:"build"`
	Proton  bool          `json:"proton,omitempty"`
	First   uint64        `json:"first,omitempty"` // under Proton, when its oldest process started, in ticks

	Owner     windowProcess `json:"owner,omitzero"`
	Direct    bool          `json:"direct,omitempty"`    // no shell was seen around it, which could hide its status
	Dismissed bool          `json:"dismissed,omitempty"` // the user has moved on, with a stop or a send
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
	t.checkOwner(r)
	log := t.readLog(r, ended)
	record.Fatal = log.Fatal
	record.Errors = api.ScriptErrors{Count: log.Errors, First: log.FirstErrors(), Partial: t.log.Lost()}
	switch {
	case ended || t.crashedBehindLauncher(&log):
		t.end(r, &log, &record)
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
	t.log, t.scanner, t.unfinished = r.ReadLog(LogPosition{}), enginelog.Scanner{}, ""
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

// readLog gives the verdict on all of the output so far.
func (t *tracker) readLog(r Run, ended bool) enginelog.Scanner {
	read := t.log.Read
	if ended {
		read = t.log.ReadAll
	}
	if t.ownsOutput(r, ended) {
		_ = read(t.scan) // what cannot be read now is tried again next time
	}
	scanned := t.scanner // a copy, as an unfinished line comes again
	scanned.Line(t.unfinished)
	return scanned
}

func (t *tracker) scan(piece LogPiece) {
	t.unfinished = ""
	if piece.Unfinished {
		t.unfinished = piece.Text
	} else {
		t.scanner.Text(piece.Text)
	}
}

// ownsOutput is false for Steam's file of game output, unless its new lines must be this run's: every game prints there.
func (t *tracker) ownsOutput(r Run, ended bool) bool {
	if !t.note.Proton || r.runLog().path != r.steam.GameOutput() {
		return true
	}
	fromLibrary := modified(r.state(startedFile)) == t.note.Started
	return !fromLibrary && (!ended || t.launches.Load() > 0)
}
