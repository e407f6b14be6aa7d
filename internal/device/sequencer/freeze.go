//go:build linux

package sequencer

import (
	"context"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"deckhand/internal/device/game"
	"deckhand/internal/device/session"
	"deckhand/internal/fault"
	"deckhand/internal/pause"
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

func (p process) resume() {
	if p.state() != "" {
		_ = syscall.Kill(p.PID, syscall.SIGCONT)
	}
}

// freeze stops a game's processes, and looks again until it has caught those that were just being started.
func (h *heldInputs) freeze(ctx context.Context, owner *lease, run game.Run) error {
	for deadline := time.Now().Add(5 * time.Second); ; {
		processes := run.Processes()
		if len(processes) == 0 {
			return fault.New(fault.NotRunning, "%s is not running", run.ID()).Fix("Start it with `deckhand launch`.")
		}
		h.stop(owner, processes)
		moving := slices.IndexFunc(processes, canRun)
		if moving < 0 {
			return nil
		}
		if time.Now().After(deadline) {
			p := processes[moving]
			return fault.New(fault.InputFailed, "process %d (%s) of %s does not stay stopped",
				p.PID, p.Stat.Comm, run.ID()).
				Fix("Something resumes it, such as a debugger. Use the game's own pause.")
		}
		if err := pause.For(ctx, time.Millisecond); err != nil {
			return err
		}
	}
}

// canRun is false in state D too: a process that waits on a disk, or on its child after a vfork, will stop
// before it does anything more.
func canRun(p session.Process) bool { return !strings.ContainsAny(p.Stat.State, "TtZD") }

func (h *heldInputs) stop(owner *lease, processes []session.Process) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, p := range processes {
		h.frozen[process{p.PID, p.Stat.Starttime}] = owner
	}
	h.save(h.controls())
	// Parents first, so that none sees its child stop and takes that for its end.
	for _, p := range slices.Backward(slices.SortedFunc(slices.Values(processes), session.NewestFirst)) {
		_ = syscall.Kill(p.PID, syscall.SIGSTOP)
	}
}

func (h *heldInputs) thaw() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.resume(func(*lease) bool { return true })
}

func (h *heldInputs) resume(chosen func(*lease) bool) {
	before := len(h.frozen)
	for p, owner := range h.frozen {
		if chosen(owner) {
			p.resume()
			delete(h.frozen, p)
		}
	}
	if len(h.frozen) < before {
		h.save(h.controls())
	}
}
