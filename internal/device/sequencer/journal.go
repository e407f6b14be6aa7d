//go:build linux

package sequencer

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/steps"
)

// YieldSignal asks the agent that has the devices to give them up.
const YieldSignal = syscall.SIGUSR1

// journal is one file that all builds share. Whoever has it locked has the devices, and it says what they
// hold, for the next agent if they die. It need not outlast the machine, so it is never synced.
type journal struct {
	path string
	file *os.File // while it is locked
}

type entries struct {
	Version int             `json:"version"`
	Held    []steps.Control `json:"held"`
	Frozen  []process       `json:"frozen"`
}

const journalVersion = 1

func (e entries) empty() bool { return len(e.Held)+len(e.Frozen) == 0 }

// write is one system call, so it happens whole or not at all. What follows the first JSON value is never read.
func (j *journal) write(now entries) {
	now.Version = journalVersion
	text, _ := json.Marshal(now)
	_, _ = j.file.WriteAt(text, 0) // a full disk must not keep a key from being released
}

// lock returns what the last holder left undone.
func (j *journal) lock(ctx context.Context) (entries, error) {
	for deadline := time.Now().Add(10 * time.Second); ; {
		left, holder, err := j.try()
		if err != nil || j.file != nil {
			return left, err
		}
		if time.Now().After(deadline) {
			return left, fault.New(fault.Busy, "another agent, process %d, does not give up the input devices", holder).Fix("End that process on the Deck.")
		}
		if holder > 0 {
			_ = syscall.Kill(holder, YieldSignal)
		}
		if err := sleepUntil(ctx, time.Now().Add(20*time.Millisecond)); err != nil {
			return left, err
		}
	}
}

func (j *journal) lockIfAbandoned() entries {
	if _, err := os.Stat(j.path); err != nil || j.file != nil {
		return entries{}
	}
	left, _, _ := j.try()
	if left.empty() {
		j.unlock()
	}
	return left
}

// try uses a POSIX lock, as the kernel names the holder of one.
func (j *journal) try() (left entries, holder int, err error) {
	if j.file != nil {
		return left, 0, nil
	}
	if err := os.MkdirAll(filepath.Dir(j.path), 0o700); err != nil {
		return left, 0, err
	}
	file, err := os.OpenFile(j.path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return left, 0, err
	}
	whole := syscall.Flock_t{Type: syscall.F_WRLCK, Whence: io.SeekStart}
	if syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &whole) != nil {
		defer file.Close()
		err = syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &whole)
		return left, int(whole.Pid), err
	}
	j.file = file
	if json.NewDecoder(file).Decode(&left) != nil || left.Version != journalVersion {
		left = entries{}
	}
	return left, 0, nil
}

func (j *journal) unlock() {
	_ = j.file.Close() // a nil file only says so
	j.file = nil
}
