//go:build linux

package game

import (
	"os"
	"slices"

	"deckhand/internal/device/session"
	"deckhand/internal/transfer/receiver"
)

// Owning finds the game of ours that a process belongs to.
func (l *Library) Owning(pid int) (Run, bool) {
	entries, _ := os.ReadDir(l.gamesFolder())
	processes := session.Processes()
	for _, entry := range entries {
		g, err := l.game(entry.Name())
		if err == nil && !entry.Type().IsRegular() &&
			slices.ContainsFunc(g.among(processes, nil), func(p session.Process) bool { return p.PID == pid }) {
			return Run{g}, true
		}
	}
	return Run{}, false
}

// Build is the hash of what was sent, or "" if that is not known.
func (r Run) Build() string {
	sent, _ := receiver.Sent(r.real)
	if len(sent) == 0 {
		return ""
	}
	return buildHash(sent.Digest())
}

// MeasureFolder is for the files that a game writes while it is measured.
func (r Run) MeasureFolder() string { return r.state("measure") }
