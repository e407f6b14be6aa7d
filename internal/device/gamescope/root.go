//go:build linux

package gamescope

import (
	"encoding/binary"
	"errors"
	"image"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"deckhand/internal/device/session"
	"deckhand/internal/device/x11"
)

// SteamAppID is the app id of Steam's own windows.
const SteamAppID = 769

const xLimit = 5 * time.Second

// State is what gamescope publishes on its root window. What it leaves out is zero.
type State struct {
	FocusedApp uint32 // has the input; Steam while its overlay is open
	ShownApp   uint32 // is drawn as the base layer
	Focused    Window // the base layer's window
	Windows    []Window

	// gamescope has one X server for Steam and another for games.
	FocusDisplay, KeyboardDisplay, MouseDisplay x11.Display

	Screen    image.Point // the size of the output
	RefreshHz int
	FPSLimit  int // unset or stale once Steam has set a cap, which it does by the protocol
	VRR       bool
	PID       int // of gamescope, from its version 3.16.18

	scaler uint32
}

// Window is a window that can have the focus.
type Window struct {
	ID, AppID uint32
	PID       int
}

// State reads the properties once. To read them often, keep a Root.
func (c *Compositor) State() (State, error) {
	root, err := c.Root()
	if err != nil {
		return State{}, err
	}
	defer root.Close()
	return root.State()
}

// Root is a connection to gamescope's first X server, for one goroutine at a time.
type Root struct {
	display x11.Display
	conn    *x11.Conn
	atoms   map[string]xproto.Atom
}

// Root connects. The session's display may be the games' one, and then Steam's environment names the first.
func (c *Compositor) Root() (*Root, error) {
	if root := openFirst(c.env.Display()); root != nil {
		return root, nil
	}
	tried := map[string]bool{c.env.Display().Name: true}
	for _, process := range session.Processes() {
		if display := process.Env.Display(); process.Env.WaylandSocket(socketVariable) == c.Socket && !tried[display.Name] {
			tried[display.Name] = true
			if root := openFirst(display); root != nil {
				return root, nil
			}
		}
	}
	return nil, errors.New("cannot reach gamescope's first X server")
}

func openFirst(display x11.Display) *Root {
	conn, err := display.Open()
	if err != nil {
		return nil
	}
	root := &Root{display, conn, map[string]xproto.Atom{}}
	if id, err := root.get("GAMESCOPE_XWAYLAND_SERVER_ID"); err == nil && id[0].Type != xproto.AtomNone && word(id[0]) == 0 {
		return root
	}
	root.Close()
	return nil
}

// Close ends the connection.
func (r *Root) Close() { r.conn.Close() }

// DiscardEvents is for a Root that is kept. Every client hears of changes to the keymap, and unread events stall replies.
func (r *Root) DiscardEvents() {
	go func() {
		for {
			if event, err := r.conn.WaitForEvent(); event == nil && err == nil {
				return
			}
		}
	}()
}

// FocusedApp reads that part of the State alone.
func (r *Root) FocusedApp() (uint32, error) {
	values, err := r.get("GAMESCOPE_FOCUSED_APP")
	if err != nil {
		return 0, err
	}
	return word(values[0]), nil
}

// State reads the properties.
func (r *Root) State() (State, error) {
	var s State
	number := func(to *int) func(property) { return func(p property) { *to = int(word(p)) } }
	id := func(to *uint32) func(property) { return func(p property) { *to = word(p) } }
	display := func(to *x11.Display) func(property) {
		return func(p property) {
			// The text is stored as if it were words, and only the first is right.
			name, _, _ := strings.Cut(string(p.Value[:min(4, len(p.Value))]), "\x00")
			if *to = r.display; name != "" {
				to.Name = name
			}
		}
	}
	var names []string
	var readers []func(property)
	for name, read := range map[string]func(property){
		"FOCUSED_APP":                   id(&s.FocusedApp),
		"FOCUSED_APP_GFX":               id(&s.ShownApp),
		"FOCUSED_WINDOW":                id(&s.Focused.ID),
		"FOCUSABLE_WINDOWS":             func(p property) { s.Windows = windows(p.Value) },
		"FOCUS_DISPLAY":                 display(&s.FocusDisplay),
		"KEYBOARD_FOCUS_DISPLAY":        display(&s.KeyboardDisplay),
		"MOUSE_FOCUS_DISPLAY":           display(&s.MouseDisplay),
		"DISPLAY_REFRESH_RATE_FEEDBACK": number(&s.RefreshHz),
		"FPS_LIMIT":                     number(&s.FPSLimit),
		"VRR_FEEDBACK":                  func(p property) { s.VRR = word(p) != 0 },
		"PID":                           number(&s.PID),
		"NEW_SCALING_SCALER":            id(&s.scaler),
	} {
		names, readers = append(names, "GAMESCOPE_"+name), append(readers, read)
	}
	values, err := r.get(names...)
	if err != nil {
		return s, err
	}
	for i, read := range readers {
		read(values[i])
	}
	// Each X server numbers its windows from the same start, so the app id settles a tie.
	for _, w := range s.Windows {
		if w.ID == s.Focused.ID && (s.Focused.PID == 0 || w.AppID == s.ShownApp) {
			s.Focused = w
		}
	}
	// Steam's server is kept at the size of the output.
	s.Screen, err = size(r.conn, r.conn.Root())
	return s, err
}

type property = *xproto.GetPropertyReply

func word(p property) uint32 {
	if len(p.Value) < 4 {
		return 0
	}
	return xgb.Get32(p.Value)
}

func windows(triples []byte) (all []Window) {
	for w := range slices.Chunk(triples[:len(triples)/12*12], 12) {
		all = append(all, Window{ID: xgb.Get32(w), AppID: xgb.Get32(w[4:]), PID: int(xgb.Get32(w[8:]))})
	}
	return all
}

// bounded limits one use of a connection. The limit must then be lifted, or it would end the idle connection.
func bounded(conn *x11.Conn) (lift func()) {
	conn.Allow(xLimit)
	return func() { conn.Allow(math.MaxInt64 / 2) }
}

func size(conn *x11.Conn, window xproto.Window) (image.Point, error) {
	defer bounded(conn)()
	geometry, err := xproto.GetGeometry(conn.Conn, xproto.Drawable(window)).Reply()
	if err != nil {
		return image.Point{}, err
	}
	return image.Pt(int(geometry.Width), int(geometry.Height)), nil
}

func (r *Root) intern(names ...string) error {
	cookies := map[string]xproto.InternAtomCookie{}
	for _, name := range names {
		if _, known := r.atoms[name]; !known {
			cookies[name] = xproto.InternAtom(r.conn.Conn, false, uint16(len(name)), name)
		}
	}
	for name, cookie := range cookies {
		reply, err := cookie.Reply()
		if err != nil {
			return err
		}
		r.atoms[name] = reply.Atom
	}
	return nil
}

// get reads properties in one round trip.
func (r *Root) get(names ...string) ([]property, error) {
	defer bounded(r.conn)()
	if err := r.intern(names...); err != nil {
		return nil, err
	}
	cookies := make([]xproto.GetPropertyCookie, len(names))
	for i, name := range names {
		cookies[i] = xproto.GetProperty(r.conn.Conn, false, r.conn.Root(), r.atoms[name], xproto.GetPropertyTypeAny, 0, 1<<12)
	}
	values := make([]property, len(names))
	for i, cookie := range cookies {
		var err error
		if values[i], err = cookie.Reply(); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (r *Root) set(name string, value uint32) error {
	defer bounded(r.conn)()
	if err := r.intern(name); err != nil {
		return err
	}
	data := binary.LittleEndian.AppendUint32(nil, value)
	return xproto.ChangePropertyChecked(r.conn.Conn, xproto.PropModeReplace, r.conn.Root(), r.atoms[name], xproto.AtomCardinal, 32, 1, data).Check()
}
