//go:build linux

package session

import (
	"cmp"
	"slices"
)

// NewestFirst orders processes. Start times are in hundredths of a second, which a parent and its child often share.
func NewestFirst(a, b Process) int {
	return cmp.Or(cmp.Compare(b.Stat.Starttime, a.Stat.Starttime), cmp.Compare(b.PID, a.PID))
}

// Ancestors gives the ids of the processes above some others.
func Ancestors(processes []Process, pids []int) []int {
	line := slices.Clone(pids)
	for i := 0; i < len(line); i++ {
		for _, p := range processes {
			if p.PID == line[i] && !slices.Contains(line, p.Stat.PPID) {
				line = append(line, p.Stat.PPID)
			}
		}
	}
	return line[len(pids):]
}

// Trees picks the processes that are roots, and all that descend from those.
func Trees(processes []Process, isRoot func(Process) bool) (found []Process) {
	children := map[int][]Process{}
	for _, p := range processes {
		if isRoot(p) {
			found = append(found, p)
		} else {
			children[p.Stat.PPID] = append(children[p.Stat.PPID], p)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found
}
