//go:build linux

package virtual

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"deckhand/internal/proc"
)

const (
	termGrace = 2 * time.Second
	killLimit = 20 * time.Second
)

// endDescendants signals only this subreaper's own children, whose pids cannot be reused
// until it has waited for them. As each one ends, its children become ours in turn.
func endDescendants() error {
	asked := map[int]bool{}
	for start := time.Now(); ; time.Sleep(2 * time.Millisecond) {
		if _, more := reap(); !more {
			return nil
		}
		if time.Since(start) > killLimit {
			return errors.New("a process inside the virtual Deck cannot be ended")
		}
		for _, pid := range proc.All() {
			if stat, err := proc.Of(pid).Stat(); err != nil || stat.PPID != os.Getpid() {
				continue
			}
			if time.Since(start) > termGrace {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			} else if !asked[pid] {
				asked[pid] = true
				_ = syscall.Kill(pid, syscall.SIGTERM)
				_ = syscall.Kill(pid, syscall.SIGCONT)
			}
		}
	}
}

// reap collects the children that have ended, and reports whether any are left.
func reap() (ended []int, more bool) {
	for {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if pid <= 0 {
			return ended, !errors.Is(err, syscall.ECHILD)
		}
		ended = append(ended, pid)
	}
}

// removeFolders removes them even where a game has made a read-only folder inside.
func removeFolders(folders []string) (err error) {
	for _, folder := range folders {
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		})
		err = errors.Join(err, os.RemoveAll(folder))
	}
	return err
}
