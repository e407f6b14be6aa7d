//go:build linux

package gamescope

import (
	"image"

	"github.com/jezek/xgb/xproto"

	"deckhand/internal/fault"
)

// CheckPointing fails on SteamOS 3.5, whose input method only types.
func (m *InputMethod) CheckPointing() error {
	if m.version < pointerVersion {
		return fault.New(fault.Unsupported, "this gamescope cannot be told where to point").
			Fix("Update to SteamOS 3.6 or later.")
	}
	return nil
}

func (m *InputMethod) point(opcode int, args ...any) error {
	if err := m.CheckPointing(); err != nil {
		return err
	}
	return m.client.Send(m.id, opcode, args...)
}

// Move moves the pointer by pixels of the focused window, as a mouse does.
func (m *InputMethod) Move(dx, dy int) error { return m.point(methodMotion, float64(dx), float64(dy)) }

// Scroll turns the wheel by notches. Positive is right and up.
func (m *InputMethod) Scroll(x, y int) error {
	return m.point(methodWheel, x*wheelNotch, -y*wheelNotch)
}

// Button presses or releases a mouse button, by its evdev code.
func (m *InputMethod) Button(code int, down bool) error {
	if down {
		return m.point(methodButton, code, 1)
	}
	return m.point(methodButton, code, 0)
}

// State is the compositor's State, over a connection that is kept.
func (m *InputMethod) State() (_ State, err error) {
	if m.root == nil {
		if m.root, err = m.compositor.Root(); err != nil {
			return State{}, err
		}
		m.zoom = m.compositor.zoom()
	}
	return m.root.State()
}

// Warp puts the pointer on a pixel of the screen, whose size is in State. gamescope
// takes pixels of the focused window, and keeps the pointer inside it.
func (m *InputMethod) Warp(to image.Point) error {
	state, err := m.State()
	if err != nil {
		return err
	}
	x, y := m.zoom.intoWindow(to, state.Screen, m.pointedSize(state), state.scaler)
	return m.point(methodWarp, x, y)
}

// pointedSize is the size of the window that the pointer is in. Steam's overlay fills the screen.
func (m *InputMethod) pointedSize(state State) image.Point {
	if state.Focused.ID == 0 || state.FocusedApp != state.ShownApp || state.MouseDisplay != state.FocusDisplay {
		return state.Screen
	}
	conn, err := m.open(state.FocusDisplay)
	if err != nil {
		return state.Screen
	}
	defer bounded(conn)()
	window, err := conn.Size(xproto.Window(state.Focused.ID))
	if err != nil { // it has just gone
		return state.Screen
	}
	return window
}
