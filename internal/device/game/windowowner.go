//go:build linux

package game

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"deckhand/internal/device/relay"
	"deckhand/internal/device/session"
	"deckhand/internal/proc"
)

// windowProcess is the process that shows a game's window. Whatever launched it, its end is the game's.
type windowProcess struct {
	PID     int    `json:"pid"`
	Started uint64 `json:"started"`          // as a later process may get its id
	Gone    int64  `json:"gone,omitempty"`   // when that was noticed, in nanoseconds
	Status  *int   `json:"status,omitempty"` // where the kernel told it
}

func (p windowProcess) crashed() bool {
	return p.Status != nil && slices.Contains(crashSignals, syscall.Signal(*p.Status-128))
}

// FindWindow notes which process shows the game's window, unless that is known. A splash screen's may have gone.
func (r Run) FindWindow() {
	t := r.tracker()
	t.mutex.Lock()
	known := t.note.Proton || t.owner.file != nil
	t.mutex.Unlock()
	if known {
		return
	}
	if processes := r.processes(); len(processes) > 0 {
		if owner, found := windowOwner(processes); found {
			r.noteOwner(owner, processes)
		}
	}
}

// noteOwner leaves Proton out: what Wine's processes exit with says little of how the game ended.
func (r Run) noteOwner(owner session.Process, processes []session.Process) {
	t := r.tracker()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.follow(r)
	if t.note.Proton || t.note.Owner.crashed() {
		return
	}
	t.owner.open(owner.PID)
	t.note.Owner = windowProcess{PID: owner.PID, Started: owner.Stat.Starttime}
	t.note.Direct = !slices.ContainsFunc(processes, isLauncherShell)
	t.saveNote(r)
}

func isLauncherShell(p session.Process) bool {
	program, _ := p.Executable()
	return !isHelper(p) && slices.Contains([]string{"sh", "bash", "dash", "zsh", "busybox"}, filepath.Base(program))
}

// checkOwner notes the end of the window's process, once its parent has collected it.
func (t *tracker) checkOwner(r Run) {
	owner := &t.note.Owner
	if owner.PID == 0 || owner.Gone != 0 {
		return
	}
	if stat, err := proc.Of(owner.PID).Stat(); err == nil && stat.Starttime == owner.Started {
		return
	}
	owner.Gone, owner.Status = time.Now().UnixNano(), t.owner.exitStatus()
	t.owner.close()
	t.saveNote(r)
}

// ownerHandle is a pidfd. From Linux 6.15 on, it tells the exit status of a process that is not our child.
type ownerHandle struct{ file *os.File }

func (h *ownerHandle) open(pid int) {
	h.close()
	if fd, err := unix.PidfdOpen(pid, 0); err == nil {
		h.file = os.NewFile(uintptr(fd), "pidfd")
	}
}

func (h *ownerHandle) close() {
	if h.file != nil {
		_ = h.file.Close()
		h.file = nil
	}
}

// exitStatus is nil if the kernel does not tell it.
func (h *ownerHandle) exitStatus() *int {
	if h.file == nil {
		return nil
	}
	info := unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
	if unix.IoctlPidfdInfo(int(h.file.Fd()), &info) != nil || info.Mask&unix.PIDFD_INFO_EXIT == 0 {
		return nil
	}
	return new(relay.ShellStatus(syscall.WaitStatus(info.Exit_code)))
}
