//go:build linux

package x11

import (
	"context"
	"time"

	"github.com/jezek/xgb/xproto"

	"deckhand/internal/pause"
)

// CatchUp is the time given to a program to read its keys, if it cannot tell us that it has.
const CatchUp = 250 * time.Millisecond

// readLimit is when a program that has not read its keys counts as hung.
const readLimit = 10 * time.Second

// AwaitReader returns when the focused program has read the keys that the server has for it. It looks a key up in
// the map of the moment when it gets round to it, so the map must not change until then.
func (d Display) AwaitReader(ctx context.Context) {
	if err := d.pingReader(ctx); err != nil {
		time.Sleep(CatchUp) // also when cancelled, for the keys that have gone
	}
}

func (d Display) pingReader(ctx context.Context) error {
	conn, err := d.Open()
	if err != nil {
		return err
	}
	defer conn.Close()
	conn.Allow(readLimit + time.Second)
	window, err := conn.pingable(conn.keyWindow())
	if err != nil {
		return err
	}
	answered, err := conn.Ping(window)
	if err != nil {
		return err
	}
	closedByTheText := func() bool { return !conn.AnswersPings(window) }
	_, err = pause.Until(ctx, time.Millisecond, readLimit, func() bool { return answered() || closedByTheText() })
	return err
}

// pingable is the window itself, or the nearest around it, whose program answers pings.
func (c *Conn) pingable(window xproto.Window) (xproto.Window, error) {
	for !c.AnswersPings(window) {
		tree, err := xproto.QueryTree(c.Conn, window).Reply()
		if err != nil { // the root's parent is no window
			return 0, err
		}
		window = tree.Parent
	}
	return window, nil
}

// keyWindow is the window that gets the keys. With no window manager, it is the one under the pointer.
func (c *Conn) keyWindow() xproto.Window {
	if window := c.Focus(); window != 0 {
		return window
	}
	for window := c.Root(); ; {
		under, err := xproto.QueryPointer(c.Conn, window).Reply()
		if err != nil || under.Child == xproto.WindowNone {
			return window
		}
		window = under.Child
	}
}
