//go:build linux

package gamescope

import (
	"image"
	"slices"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

const (
	steamAppID = 769

	fullscreenState = "_NET_WM_STATE_FULLSCREEN"
	normalState     = 1 // of WM_STATE
)

type window struct {
	id            xproto.Window
	appID, pid    uint32 // appID is 0 outside a game, and such a window never has the focus
	width, height uint16 // as its client wants it
	fullscreen    bool
}

// manager ignores X errors: they come from windows that have gone, and the event that says so follows.
type manager struct {
	properties
	root    xproto.Window
	windows []*window // the mapped ones, oldest first
}

func newManager(conn *xgb.Conn, display string) (*manager, error) {
	root := xproto.Setup(conn).DefaultScreen(conn).Root
	m := &manager{properties: properties{conn, map[string]xproto.Atom{}}, root: root}
	const events = xproto.EventMaskSubstructureRedirect | xproto.EventMaskSubstructureNotify |
		xproto.EventMaskPropertyChange
	err := xproto.ChangeWindowAttributesChecked(conn, root, xproto.CwEventMask, []uint32{events}).Check()
	if err != nil {
		return nil, err
	}
	// Godot 3 listens for the close button only if a manager has made its atom.
	m.atom("WM_DELETE_WINDOW")

	// Toolkits ask for full screen only of a manager that proves itself with a window.
	check, err := xproto.NewWindowId(conn)
	if err != nil {
		return nil, err
	}
	xproto.CreateWindow(conn, 0, check, m.root, 0, 0, 1, 1, 0, xproto.WindowClassInputOnly, 0, 0, nil)
	m.set(check, "_NET_SUPPORTING_WM_CHECK", xproto.AtomWindow, uint32(check))
	m.set(m.root, "_NET_SUPPORTING_WM_CHECK", xproto.AtomWindow, uint32(check))
	m.set(m.root, "_NET_SUPPORTED", xproto.AtomAtom,
		uint32(m.atom("_NET_WM_STATE")), uint32(m.atom(fullscreenState)), uint32(m.atom("_NET_ACTIVE_WINDOW")))

	m.publish("GAMESCOPE_XWAYLAND_SERVER_ID", 0)
	m.publish("GAMESCOPE_DISPLAY_REFRESH_RATE_FEEDBACK", refreshRate)
	for _, name := range []string{"FOCUS", "KEYBOARD_FOCUS", "MOUSE_FOCUS"} {
		m.publish("GAMESCOPE_"+name+"_DISPLAY", textWords(display)...)
	}
	m.refocus()
	conn.Sync()
	return m, nil
}

func (m *manager) manage(event xgb.Event) {
	switch event := event.(type) {
	case xproto.MapRequestEvent:
		m.show(event.Window)
	case xproto.UnmapNotifyEvent:
		m.forget(event.Window)
	case xproto.DestroyNotifyEvent:
		m.forget(event.Window)
	case xproto.ConfigureRequestEvent:
		m.resize(event)
	case xproto.ClientMessageEvent:
		m.changeState(event)
	}
}

// focused is the newest game window, or nil.
func (m *manager) focused() *window {
	for _, w := range slices.Backward(m.windows) {
		if w.appID != 0 {
			return w
		}
	}
	return nil
}

// visible is the part of the X screen that the Deck shows: the game, or else all of it.
func (m *manager) visible() image.Rectangle {
	if w := m.focused(); w != nil {
		return w.bounds()
	}
	return image.Rect(0, 0, screenWidth, screenHeight)
}

// bounds centres a window, and cuts it down to the screen, outside which Xvfb keeps no pixels.
func (w *window) bounds() image.Rectangle {
	size := image.Pt(screenWidth, screenHeight)
	if !w.fullscreen {
		size = image.Pt(min(int(w.width), size.X), min(int(w.height), size.Y))
	}
	return image.Rectangle{Max: size}.Add(image.Pt(screenWidth, screenHeight).Sub(size).Div(2))
}

func (m *manager) find(id xproto.Window) *window {
	if i := slices.IndexFunc(m.windows, func(w *window) bool { return w.id == id }); i >= 0 {
		return m.windows[i]
	}
	return nil
}

func (m *manager) show(id xproto.Window) {
	size, err := xproto.GetGeometry(m.conn, xproto.Drawable(id)).Reply()
	if err != nil || m.find(id) != nil {
		return
	}
	w := &window{id: id, width: size.Width, height: size.Height}
	w.pid, w.appID = m.owner(id)
	w.fullscreen = slices.Contains(m.get(id, "_NET_WM_STATE"), uint32(m.atom(fullscreenState)))
	m.windows = append(m.windows, w)
	m.place(w)
	m.set(id, "WM_STATE", m.atom("WM_STATE"), normalState, 0)
	xproto.MapWindow(m.conn, id)
	m.refocus()
}

func (m *manager) forget(id xproto.Window) {
	m.windows = slices.DeleteFunc(m.windows, func(w *window) bool { return w.id == id })
	m.refocus()
}

// resize grants the size that a client asks for, and never the position.
func (m *manager) resize(request xproto.ConfigureRequestEvent) {
	w := m.find(request.Window)
	if w == nil {
		w = &window{id: request.Window, width: request.Width, height: request.Height}
	}
	if request.ValueMask&xproto.ConfigWindowWidth != 0 {
		w.width = request.Width
	}
	if request.ValueMask&xproto.ConfigWindowHeight != 0 {
		w.height = request.Height
	}
	m.place(w)
}

func (m *manager) changeState(message xproto.ClientMessageEvent) {
	const add, toggle = 1, 2
	w := m.find(message.Window)
	data := message.Data.Data32
	fullscreen := uint32(m.atom(fullscreenState))
	if w == nil || message.Type != m.atom("_NET_WM_STATE") || !slices.Contains(data[1:3], fullscreen) {
		return
	}
	var state []uint32
	w.fullscreen = data[0] == add || data[0] == toggle && !w.fullscreen
	if w.fullscreen {
		state = []uint32{fullscreen}
	}
	m.set(w.id, "_NET_WM_STATE", xproto.AtomAtom, state...)
	m.place(w)
}

// place moves the window to its bounds, and tells its client even if nothing moved, as toolkits wait to hear.
func (m *manager) place(w *window) {
	bounds := w.bounds()
	x, y, width, height := bounds.Min.X, bounds.Min.Y, bounds.Dx(), bounds.Dy()
	const mask = xproto.ConfigWindowX | xproto.ConfigWindowY | xproto.ConfigWindowWidth | xproto.ConfigWindowHeight |
		xproto.ConfigWindowBorderWidth
	xproto.ConfigureWindow(m.conn, w.id, mask, []uint32{uint32(x), uint32(y), uint32(width), uint32(height), 0})
	placed := xproto.ConfigureNotifyEvent{
		Event: w.id, Window: w.id, X: int16(x), Y: int16(y), Width: uint16(width), Height: uint16(height),
	}
	xproto.SendEvent(m.conn, false, w.id, xproto.EventMaskStructureNotify, string(placed.Bytes()))
}

// refocus gives the newest game window the top and the keyboard, and publishes the result.
func (m *manager) refocus() {
	app, apps := uint32(steamAppID), []uint32{steamAppID}
	var focused, focusable []uint32
	for _, w := range m.windows {
		if w.appID == 0 {
			continue
		}
		app, focused = w.appID, []uint32{uint32(w.id)}
		focusable = append(focusable, uint32(w.id), w.appID, w.pid)
		if !slices.Contains(apps, w.appID) {
			apps = append(apps, w.appID)
		}
	}
	keyboard := xproto.Window(xproto.WindowNone)
	if focused != nil {
		keyboard = xproto.Window(focused[0])
		xproto.ConfigureWindow(m.conn, keyboard, xproto.ConfigWindowStackMode, []uint32{xproto.StackModeAbove})
	}
	xproto.SetInputFocus(m.conn, xproto.InputFocusNone, keyboard, xproto.TimeCurrentTime)
	m.set(m.root, "_NET_ACTIVE_WINDOW", xproto.AtomWindow, uint32(keyboard))
	m.publish("GAMESCOPE_FOCUSABLE_WINDOWS", focusable...)
	m.publish("GAMESCOPE_FOCUSABLE_APPS", apps...)
	m.publish("GAMESCOPE_FOCUSED_WINDOW", focused...)
	m.publish("GAMESCOPE_FOCUSED_APP_GFX", app)
	m.publish("GAMESCOPE_FOCUSED_APP", app)
}

// publish sets one of gamescope's root properties, which are all numbers.
func (m *manager) publish(name string, values ...uint32) {
	m.set(m.root, name, xproto.AtomCardinal, values...)
}
