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
	"deckhand/internal/pause"
	"deckhand/internal/steps"
)

// YieldSignal asks the agent that has the devices to give them up.
const YieldSignal = syscall.SIGUSR1

// lockFile is shared by all builds. Whoever has it locked has the devices, and writes in it what they hold,
// so that the next agent can let go of that if they die. It need not outlast the machine, so it is never synced.
type lockFile struct {
	path string
	file *os.File // while it is locked
}

type heldRecord struct {
	Version int             `json:"version"`
	Held    []steps.Control `json:"held"`
	Frozen  []process       `json:"frozen"`
}

const recordVersion = 1

func (r heldRecord) empty() bool { return len(r.Held)+len(r.Frozen) == 0 }

// write is one system call, so it happens whole or not at all. What follows the first JSON value is never read.
func (l *lockFile) write(now heldRecord) {
	now.Version = recordVersion
	text, _ := json.Marshal(now)
	_, _ = l.file.WriteAt(text, 0) // a full disk must not keep a key from being released
}

// acquire returns what the last holder left held.
func (l *lockFile) acquire(ctx context.Context) (heldRecord, error) {
	for deadline := time.Now().Add(10 * time.Second); ; {
		left, holder, err := l.try()
		if err != nil || l.file != nil {
			return left, err
		}
		if time.Now().After(deadline) {
			return left, fault.New(fault.Busy, "another agent, process %d, does not give up the input devices", holder).
				Fix("End that process on the Deck.")
		}
		if holder > 0 {
			_ = syscall.Kill(holder, YieldSignal)
		}
		if err := pause.For(ctx, 20*time.Millisecond); err != nil {
			return left, err
		}
	}
}

func (l *lockFile) acquireIfAbandoned() heldRecord {
	if _, err := os.Stat(l.path); err != nil || l.file != nil {
		return heldRecord{}
	}
	left, _, _ := l.try()
	if left.empty() {
		l.unlock()
	}
	return left
}

// try uses a POSIX lock, as the kernel names the holder of one.
func (l *lockFile) try() (left heldRecord, holder int, err error) {
	if l.file != nil {
		return left, 0, nil
	}
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return left, 0, err
	}
	file, err := os.OpenFile(l.path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return left, 0, err
	}
	whole := syscall.Flock_t{Type: syscall.F_WRLCK, Whence: io.SeekStart}
	if syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &whole) != nil {
		defer file.Close()
		err = syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &whole)
		return left, int(whole.Pid), err
	}
	l.file = file
	if json.NewDecoder(file).Decode(&left) != nil || left.Version != recordVersion {
		left = heldRecord{}
	}
	return left, 0, nil
}

func (l *lockFile) unlock() {
	_ = l.file.Close() // harmless if it is nil
	l.file = nil
}
