//go:build linux

// Package session finds the user's graphical session from outside it.
// A mode switch replaces every display, so callers ask afresh each time.
package session

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"

	"deckhand/internal/device/service"
	"deckhand/internal/device/x11"
	"deckhand/internal/proc"
)

// Env is a process's environment, as KEY=value.
type Env []string

// Get returns a variable, or "".
func (e Env) Get(key string) string {
	for _, entry := range e {
		if value, found := strings.CutPrefix(entry, key+"="); found {
			return value
		}
	}
	return ""
}

// Display is the X server that the environment names.
func (e Env) Display() x11.Display {
	authority := cmp.Or(e.Get("XAUTHORITY"), filepath.Join(e.Get("HOME"), ".Xauthority"))
	return x11.Display{Name: e.Get("DISPLAY"), Authority: authority}
}

// WaylandSocket is the path of the compositor's socket that a variable names, or "".
func (e Env) WaylandSocket(key string) string {
	name := e.Get(key)
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(cmp.Or(e.Get("XDG_RUNTIME_DIR"), service.RuntimeDir()), name)
}

// Process is one of the user's processes.
type Process struct {
	procfs.Proc
	Stat procfs.ProcStat
	Env  Env
}

// Processes lists the user's live processes, the newest first.
func Processes() []Process {
	var mine []Process
	for _, pid := range proc.All() {
		var owner syscall.Stat_t
		if syscall.Stat("/proc/"+strconv.Itoa(pid)+"/task", &owner) != nil || int(owner.Uid) != os.Getuid() {
			continue
		}
		const kernelThread = 0x00200000
		process := proc.Of(pid)
		if stat, err := process.Stat(); err == nil && stat.Flags&kernelThread == 0 && !proc.Ended(stat) {
			mine = append(mine, Process{process, stat, envOf(pid)})
		}
	}
	slices.SortFunc(mine, NewestFirst)
	return mine
}

func envOf(pid int) Env {
	env, _ := proc.Of(pid).Environ()
	return env
}
