//go:build linux

package game

import (
	"context"
	"slices"
	"time"

	"deckhand/internal/device/session"
	"deckhand/internal/device/x11"
	"deckhand/internal/fault"
	"deckhand/internal/pause"
	"deckhand/internal/proc"
)

const respondLimit, respondPeriod = time.Second, 50 * time.Millisecond

// Responds reports whether a game takes an event within a second.
// That tells one that draws only on a change from one that has hung.
func (l *Library) Responds(ctx context.Context, id string) (responds bool, err error) {
	run, err := l.Run(id)
	if err != nil {
		return false, err
	}
	err = fault.New(fault.Unsupported, "%s draws nothing, and has no X11 window to ask whether it has hung", id).
		Fix("Have it draw while it waits.")
	processes := run.processes()
	session.EachDisplay(processes, func(conn *x11.Conn) bool {
		windows, _ := conn.Windows()
		windows = slices.DeleteFunc(windows, func(w x11.Window) bool {
			return !slices.ContainsFunc(processes, func(p session.Process) bool { return p.PID == w.PID && !isScaffolding(p) })
		})
		if len(windows) > 0 {
			responds, err = anyResponds(ctx, conn, windows)
		}
		return len(windows) == 0
	})
	return responds, err
}

func anyResponds(ctx context.Context, conn *x11.Conn, windows []x11.Window) (bool, error) {
	var responded func() bool
	var err error
	if i := slices.IndexFunc(windows, func(w x11.Window) bool { return conn.AnswersPings(w.ID) }); i >= 0 {
		responded, err = conn.Ping(windows[i].ID)
	} else {
		responded, err = nudge(conn, windows[0])
	}
	if err != nil { // the window has gone, and another may come
		return false, pause.For(ctx, respondLimit)
	}
	if err := pause.For(ctx, respondPeriod); err != nil { // for the event to arrive
		return false, err
	}
	return pause.Until(ctx, respondPeriod, respondLimit, responded)
}

// nudge is for a program that answers no pings. One that waits for events reads this one and waits again.
// Both must be seen: a loop that has hung may still sleep, and another thread may do the reading.
func nudge(conn *x11.Conn, window x11.Window) (responded func() bool, err error) {
	waits := func() uint64 {
		status, _ := proc.Of(window.PID).NewStatus()
		return status.VoluntaryCtxtSwitches // of the main thread
	}
	waited, unread := waits(), proc.Unread(window.PID)
	return func() bool { return waits() > waited && proc.Unread(window.PID) <= unread }, conn.Nudge(window.ID)
}
