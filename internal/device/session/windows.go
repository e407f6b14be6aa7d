//go:build linux

package session

import (
	"slices"

	"deckhand/internal/device/x11"
)

// EachDisplay calls visit with each X server that one of the processes names, until it returns false.
// A container has its own names for displays, so pass the outermost processes too.
func EachDisplay(processes []Process, visit func(*x11.Conn) bool) {
	visited := map[string]bool{"": true}
	for _, p := range processes {
		display := p.Env.Display()
		if visited[display.Socket()] {
			continue
		}
		conn, err := display.Open()
		if err != nil {
			continue
		}
		visited[display.Socket()] = true
		more := visit(conn)
		conn.Close()
		if !more {
			return
		}
	}
}

// CloseWindows presses the close button of each window that the owners have, on the displays
// of their whole tree. It returns the owner of each such window.
func CloseWindows(owners, tree []Process) (pids []int) {
	eachClosable(owners, tree, func(conn *x11.Conn, window x11.Window) {
		if conn.AskToClose(window.ID) == nil {
			pids = append(pids, window.PID)
		}
	})
	return pids
}

// ClosableWindows counts the windows that CloseWindows would close.
func ClosableWindows(owners, tree []Process) (count int) {
	eachClosable(owners, tree, func(*x11.Conn, x11.Window) { count++ })
	return count
}

func eachClosable(owners, tree []Process, visit func(*x11.Conn, x11.Window)) {
	EachDisplay(tree, func(conn *x11.Conn) bool {
		for _, window := range conn.ClosableWindows() {
			if slices.ContainsFunc(owners, func(p Process) bool { return p.PID == window.PID }) {
				visit(conn, window)
			}
		}
		return true
	})
}
