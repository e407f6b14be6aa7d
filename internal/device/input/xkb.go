//go:build linux

package input

import (
	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// The few requests that we need of the X keyboard extension, which xgb lacks.
const (
	xkbExtension = "XKEYBOARD"

	xkbUseExtension   = 0
	xkbGetState       = 4
	xkbLatchLockState = 5
	xkbGetControls    = 6
)

// xkbRequest sends a body whose length is a multiple of four.
func (x *xServer) xkbRequest(kind byte, answered bool, body ...byte) *xgb.Cookie {
	cookie := x.conn.NewCookie(answered, answered)
	x.conn.NewRequest(append([]byte{x.conn.Extensions[xkbExtension], kind, byte(1 + len(body)/4), 0}, body...), cookie)
	return cookie
}

func (x *xServer) useXKB() bool {
	if !x.conn.Enable(xkbExtension) {
		return false
	}
	_, err := x.xkbRequest(xkbUseExtension, true, 1, 0, 0, 0).Reply() // version 1.0
	return err == nil
}

// aboutKeyboard starts a request's body with the core keyboard's id.
func aboutKeyboard(rest ...byte) []byte { return append([]byte{0, 1}, rest...) }

// groups is the number of layouts between which the user can switch.
func (x *xServer) groups() byte {
	controls, err := x.xkbRequest(xkbGetControls, true, aboutKeyboard(0, 0)...).Reply()
	if err != nil {
		return 0
	}
	return controls[9]
}

// unlock turns off Caps Lock and its like, and chooses the first layout, until relock.
func (x *xServer) unlock() (relock func(), err error) {
	const allButNumLock = 0xff &^ xproto.ModMask2
	lock := func(modifiers, group byte) error {
		body := aboutKeyboard(allButNumLock, modifiers&allButNumLock, 1, group, 0, 0, 0, 0, 0, 0)
		x.xkbRequest(xkbLatchLockState, false, body...)
		return x.sync()
	}
	var state []byte
	if err := x.ask(func() (err error) {
		state, err = x.xkbRequest(xkbGetState, true, aboutKeyboard(0, 0)...).Reply()
		return err
	}); err != nil {
		return nil, err
	}
	const lockedModifiers, lockedGroup = 11, 13
	return func() { _ = lock(state[lockedModifiers], state[lockedGroup]) }, lock(0, 0)
}
