//go:build linux

// Package lock lets one job at a time have the Deck, in the order of asking, and keeps the Deck awake for it.
//
// The lock and each place in its queue are files held with flock, so agents of
// different builds share them and a killed agent leaves nothing locked.
package lock

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"deckhand/internal/api"
	"deckhand/internal/device/awake"
	"deckhand/internal/fault"
	"deckhand/internal/pause"
	"deckhand/internal/progress"
)

// A job that has just ended lets go within this time, so a shorter wait is neither reported nor refused.
const releaseDelay = 300 * time.Millisecond

// Lock is one agent's view of the Deck's lock.
type Lock struct {
	folder string
	awake  *awake.Keeper

	mutex      sync.Mutex
	file       *flock.Flock // while a job of this agent has the Deck
	job        string
	calls      int
	allowSleep func()
}

// New opens no file.
func New(home string) *Lock {
	return &Lock{folder: filepath.Join(home, api.DataFolder, "lock"), awake: awake.New(home)}
}

func (l *Lock) path() string { return filepath.Join(l.folder, "holder") }

func (l *Lock) queue() string { return filepath.Join(l.folder, "queue") }

// Take waits for the job's turn. The calls of one job share the lock, which is free when the last has released it.
func (l *Lock) Take(ctx context.Context, job api.Job, report progress.Func) (release func(), err error) {
	if err := os.MkdirAll(l.queue(), 0o700); err != nil {
		return nil, err
	}
	start := time.Now()
	place := filepath.Join(l.queue(), fmt.Sprintf("%020d-%d", start.UnixNano(), os.Getpid()))
	if taken, err := l.try(job, place); taken || err != nil {
		return l.release, err
	}
	ticket := flock.New(place)
	if err := ticket.Lock(); err != nil {
		return nil, err
	}
	defer ticket.Close()
	defer os.Remove(place)

	var told string
	for {
		if err := pause.Growing(ctx, start); err != nil {
			return nil, err
		}
		if taken, err := l.try(job, place); taken || err != nil {
			return l.release, err
		}
		waited := time.Since(start)
		holder, held := l.holder()
		if waited > max(job.WaitLimit, releaseDelay) {
			return nil, fault.New(fault.Busy, "the Deck is busy with %s, which began %s ago", holder, held).
				Fix("Let that finish or end it, or wait longer with DECKHAND_LOCK_WAIT. "+
					"If its computer has gone, the Deck lets go within %s.", 2*api.Silence)
		}
		if waited > releaseDelay && holder != told && holder != "" {
			told = holder
			report.Stepf("Waiting for the Deck: it is busy with %s, which began %s ago", holder, held)
		}
	}
}

func (l *Lock) try(job api.Job, place string) (taken bool, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.file == nil {
		if l.anyoneAhead(place) {
			return false, nil
		}
		file := flock.New(l.path())
		if taken, err := file.TryLock(); !taken {
			return false, err
		}
		l.file, l.job = file, job.Token
		l.allowSleep = l.awake.Keep()
		_ = os.WriteFile(l.path(), []byte(job.By), 0o600) // a full disk must not keep out the job that makes room
	} else if job.Token == "" || job.Token != l.job {
		return false, nil
	}
	l.calls++
	return true, nil
}

// anyoneAhead also clears away the places of those who have died waiting.
func (l *Lock) anyoneAhead(place string) bool {
	waiting, _ := os.ReadDir(l.queue())
	for _, entry := range waiting {
		other := filepath.Join(l.queue(), entry.Name())
		if other >= place {
			break
		}
		ticket := flock.New(other)
		if free, err := ticket.TryLock(); !free && err == nil {
			return true
		}
		_ = os.Remove(other)
		_ = ticket.Close()
	}
	return false
}

func (l *Lock) release() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.calls--
	if l.calls == 0 {
		_ = l.file.Close()
		l.file = nil
		l.allowSleep()
	}
}

func (l *Lock) holder() (who string, held time.Duration) {
	text, _ := os.ReadFile(l.path())
	if info, err := os.Stat(l.path()); err == nil {
		held = time.Since(info.ModTime()).Round(time.Second)
	}
	return string(text), held
}
