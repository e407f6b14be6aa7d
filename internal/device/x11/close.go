//go:build linux

package x11

import (
	"slices"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// ClosableWindows lists the windows, shown or minimised, whose programs want to hear of the close button.
func (c *Conn) ClosableWindows() []Window {
	protocols, deleteWindow, state := c.atom("WM_PROTOCOLS"), c.atom("WM_DELETE_WINDOW"), c.atom("WM_STATE")
	windows, _ := c.windows(func(window xproto.Window) bool {
		return c.viewable(window) || len(c.words(window, state)) > 0 // a window manager has it
	})
	return slices.DeleteFunc(windows, func(window Window) bool {
		return !slices.Contains(c.words(window.ID, protocols), uint32(deleteWindow))
	})
}

// AskToClose sends what a window manager sends for the close button.
func (c *Conn) AskToClose(window xproto.Window) error {
	words := []uint32{uint32(c.atom("WM_DELETE_WINDOW")), xproto.TimeCurrentTime, 0, 0, 0}
	message := xproto.ClientMessageEvent{
		Format: 32, Window: window, Type: c.atom("WM_PROTOCOLS"), Data: xproto.ClientMessageDataUnionData32New(words),
	}
	return xproto.SendEventChecked(c.Conn, false, window, xproto.EventMaskNoEvent, string(message.Bytes())).Check()
}

func (c *Conn) atom(name string) xproto.Atom {
	reply, err := xproto.InternAtom(c.Conn, false, uint16(len(name)), name).Reply()
	if err != nil {
		return xproto.AtomNone
	}
	return reply.Atom
}

// words reads a property of 32-bit values.
func (c *Conn) words(window xproto.Window, property xproto.Atom) (words []uint32) {
	reply, err := xproto.GetProperty(c.Conn, false, window, property, xproto.GetPropertyTypeAny, 0, 32).Reply()
	if err != nil || reply.Format != 32 {
		return nil
	}
	for word := range slices.Chunk(reply.Value, 4) {
		words = append(words, xgb.Get32(word))
	}
	return words
}
