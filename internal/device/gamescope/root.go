//go:build linux

package gamescope

import (
	"cmp"
	"encoding/binary"
	"errors"
	"image"
	"math"
	"strings"
	"time"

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
}

// Root connects. The session's display may be the games' one, and then Steam's environment names the first.
func (c *Compositor) Root() (*Root, error) {
	if root := openFirst(c.env.Display()); root != nil {
		return root, nil
	}
	tried := map[string]bool{c.env.Display().Name: true}
	for _, process := range session.Processes() {
		display := process.Env.Display()
		if process.Env.WaylandSocket(socketVariable) == c.Socket && !tried[display.Name] {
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
	go conn.DiscardEvents()
	root := &Root{display, conn}
	if id, _ := root.get("GAMESCOPE_XWAYLAND_SERVER_ID"); len(id) > 0 && id[0] == 0 {
		return root
	}
	root.Close()
	return nil
}

// Close ends the connection.
func (r *Root) Close() { r.conn.Close() }

// FocusedApp reads that part of the State alone.
func (r *Root) FocusedApp() (uint32, error) {
	app, err := r.get("GAMESCOPE_FOCUSED_APP")
	return first(app), err
}

// State reads the properties, in one round trip.
func (r *Root) State() (s State, err error) {
	defer bounded(r.conn)()
	ask := func(name string) func() []uint32 {
		property := r.conn.Property(r.conn.Root(), "GAMESCOPE_"+name)
		return func() []uint32 {
			words, _ := property.Words() // if the connection has failed, Size says so below
			return words
		}
	}
	focusedApp, shownApp := ask("FOCUSED_APP"), ask("FOCUSED_APP_GFX")
	focused, focusable := ask("FOCUSED_WINDOW"), ask("FOCUSABLE_WINDOWS")
	focus, keyboard, mouse := ask("FOCUS_DISPLAY"), ask("KEYBOARD_FOCUS_DISPLAY"), ask("MOUSE_FOCUS_DISPLAY")
	refresh, limit, scaler := ask("DISPLAY_REFRESH_RATE_FEEDBACK"), ask("FPS_LIMIT"), ask("NEW_SCALING_SCALER")
	s = State{
		FocusedApp: first(focusedApp()), ShownApp: first(shownApp()),
		Focused: Window{ID: first(focused())}, Windows: windows(focusable()),
		FocusDisplay: r.named(focus()), KeyboardDisplay: r.named(keyboard()), MouseDisplay: r.named(mouse()),
		RefreshHz: int(first(refresh())), FPSLimit: int(first(limit())), scaler: first(scaler()),
	}
	// Each X server numbers its windows from the same start, so the app id settles a tie.
	for _, w := range s.Windows {
		if w.ID == s.Focused.ID && (s.Focused.PID == 0 || w.AppID == s.ShownApp) {
			s.Focused = w
		}
	}
	// Steam's server is kept at the size of the output.
	s.Screen, err = r.conn.Size(r.conn.Root())
	return s, err
}

// named reads a display's name. gamescope stores the text as if it were words, and only the first is right.
func (r *Root) named(words []uint32) x11.Display {
	name, _, _ := strings.Cut(string(binary.LittleEndian.AppendUint32(nil, first(words))), "\x00")
	return x11.Display{Name: cmp.Or(name, r.display.Name), Authority: r.display.Authority}
}

// first is 0 for a property that is not set.
func first(words []uint32) uint32 {
	if len(words) == 0 {
		return 0
	}
	return words[0]
}

func windows(triples []uint32) (all []Window) {
	for ; len(triples) >= 3; triples = triples[3:] {
		all = append(all, Window{ID: triples[0], AppID: triples[1], PID: int(triples[2])})
	}
	return all
}

// bounded limits one use of a connection. The limit must then be lifted, or it would end the idle connection.
func bounded(conn *x11.Conn) (lift func()) {
	conn.Allow(xLimit)
	return func() { conn.Allow(math.MaxInt64 / 2) }
}

func (r *Root) get(name string) ([]uint32, error) {
	defer bounded(r.conn)()
	return r.conn.Property(r.conn.Root(), name).Words()
}

func (r *Root) set(name string, value uint32) error {
	defer bounded(r.conn)()
	data := binary.LittleEndian.AppendUint32(nil, value)
	return xproto.ChangePropertyChecked(r.conn.Conn, xproto.PropModeReplace, r.conn.Root(), r.conn.Atom(name),
		xproto.AtomCardinal, 32, 1, data).Check()
}
