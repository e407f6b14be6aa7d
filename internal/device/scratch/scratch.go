//go:build linux

// Package scratch makes temporary folders that do not pile up when their maker is killed.
package scratch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

const prefix = "deckhand-scratch-%d-" // with the maker's pid

var swept sync.Map

// Folder makes a folder in parent, for the caller to delete.
// The first time, it deletes those of processes that have gone.
func Folder(parent string) (string, error) {
	if _, again := swept.LoadOrStore(parent, true); !again {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			var pid int
			_, err := fmt.Sscanf(entry.Name(), prefix, &pid)
			if err == nil && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
				_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
			}
		}
	}
	return os.MkdirTemp(parent, fmt.Sprintf(prefix, os.Getpid()))
}
