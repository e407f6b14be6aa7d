//go:build linux

package sequencer

import (
	"cmp"
	"context"
	"slices"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"deckhand/internal/device/game"
	"deckhand/internal/device/session"
	"deckhand/internal/fault"
)

// process is named by its start too, as a later one may get its id.
type process struct {
	PID     int    `json:"pid"`
	Started uint64 `json:"started"`
}

// state is the kernel's letter for the process, or "" if it has gone.
func (p process) state() string {
	proc, err := procfs.NewProc(p.PID)
	if err != nil {
		return ""
	}
	if stat, err := proc.Stat(); err == nil && stat.Starttime == p.Started {
		return stat.State
	}
	return ""
}

func (p process) stopped() bool { return p.state() == "T" }

func (p process) resume() {
	if p.state() != "" {
		_ = syscall.Kill(p.PID, syscall.SIGCONT)
	}
}

// freeze stops a game's processes, and looks again until it has caught those that were just being started.
func (l *ledger) freeze(ctx context.Context, owner *lease, run game.Run) error {
	for deadline := time.Now().Add(5 * time.Second); ; {
		processes := run.Processes()
		if len(processes) == 0 {
			return fault.New(fault.NotRunning, "%s is not running", run.ID()).Fix("Start it with `deckhand launch`.")
		}
		l.stop(owner, processes)
		// One that waits on a disk, or on its child after a vfork, will stop before it does anything more.
		moving := slices.IndexFunc(processes, func(p session.Process) bool { return !slices.Contains([]string{"T", "t", "Z", "D"}, p.Stat.State) })
		if moving < 0 {
			return nil
		}
		if time.Now().After(deadline) {
			return fault.New(fault.InputFailed, "process %d (%s) of %s does not stay stopped", processes[moving].PID, processes[moving].Stat.Comm, run.ID()).
				Fix("Something resumes it, such as a debugger. Use the game's own pause.")
		}
		if err := sleepUntil(ctx, time.Now().Add(time.Millisecond)); err != nil {
			return err
		}
	}
}

func (l *ledger) stop(owner *lease, processes []session.Process) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, p := range processes {
		l.frozen[process{p.PID, p.Stat.Starttime}] = owner
	}
	l.save(l.controls())
	// Parents first, so that none sees its child stop and takes that for its end.
	for _, p := range slices.SortedFunc(slices.Values(processes), func(a, b session.Process) int {
		return cmp.Or(cmp.Compare(a.Stat.Starttime, b.Stat.Starttime), cmp.Compare(a.PID, b.PID))
	}) {
		_ = syscall.Kill(p.PID, syscall.SIGSTOP)
	}
}

func (l *ledger) thaw() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.resume(func(*lease) bool { return true })
}

func (l *ledger) resume(chosen func(*lease) bool) {
	before := len(l.frozen)
	for p, owner := range l.frozen {
		if chosen(owner) {
			p.resume()
			delete(l.frozen, p)
		}
	}
	if len(l.frozen) < before {
		l.save(l.controls())
	}
}
