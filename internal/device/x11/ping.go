//go:build linux

package x11

import (
	"math/rand/v2"

	"github.com/jezek/xgb/xproto"
)

const pingProtocol = "_NET_WM_PING"

// AnswersPings reports whether a window's program says that it does.
func (c *Conn) AnswersPings(window xproto.Window) bool { return c.Speaks(window, pingProtocol) }

// Ping asks a window's program for a sign of life, as a window manager does. Answered discards all other events.
func (c *Conn) Ping(window xproto.Window) (answered func() bool, err error) {
	listen := []uint32{xproto.EventMaskSubstructureNotify} // the answer goes to the root window
	if err := xproto.ChangeWindowAttributesChecked(c.Conn, c.Root(), xproto.CwEventMask, listen).Check(); err != nil {
		return nil, err
	}
	stamp := rand.Uint32()
	answered = func() bool {
		for event, _ := c.PollForEvent(); event != nil; event, _ = c.PollForEvent() {
			if message, is := event.(xproto.ClientMessageEvent); is && message.Data.Data32[1] == stamp {
				return true
			}
		}
		return false
	}
	return answered, c.Tell(window, pingProtocol, stamp)
}

// Nudge sends a window's program an event that means nothing. A message will not do: some programs quit at any.
func (c *Conn) Nudge(window xproto.Window) error {
	event := xproto.PropertyNotifyEvent{Window: window, Atom: c.Atom("_DECKHAND_NUDGE"), State: xproto.PropertyDelete}
	return xproto.SendEventChecked(c.Conn, false, window, xproto.EventMaskNoEvent, string(event.Bytes())).Check()
}
