//go:build linux

package input

import (
	"image"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"

	"deckhand/internal/device/x11"
	"deckhand/internal/fault"
	"deckhand/internal/steps"
)

// xServer sends input through the XTEST extension, so it never leaves that server.
type xServer struct {
	display x11.Display
	conn    *x11.Conn
	root    xproto.Window
	gone    atomic.Bool

	besideUinput bool // keys come from our uinput keyboard, and only text from here
}

func openX(display x11.Display) (*xServer, error) {
	conn, err := display.Open()
	if err != nil {
		return nil, fault.New(fault.NoDisplay, "%w", err).Fix("Log in to a graphical session as this user.")
	}
	x := &xServer{display: display, conn: conn, root: conn.Root()}
	if !conn.Enable("XTEST") || !x.useXKB() {
		conn.Close()
		return nil, fault.New(fault.InputFailed, "the display %s takes no input from programs", display.Name).
			Fix("Start the X server with its XTEST and XKEYBOARD extensions.")
	}
	const forever = 100 * 365 * 24 * time.Hour // each use sets its own limit
	conn.Allow(forever)
	go func() {
		conn.DiscardEvents()
		x.gone.Store(true)
	}()
	return x, nil
}

// ask runs requests, and breaks the connection if the server stalls.
func (x *xServer) ask(requests func() error) error {
	defer time.AfterFunc(displayLimit, func() { x.conn.Allow(0) }).Stop()
	if err := requests(); err != nil || x.gone.Load() {
		return errSessionEnded()
	}
	return nil
}

// tell is ask for requests whose failure shows at the next one.
func (x *xServer) tell(requests func()) {
	_ = x.ask(func() error {
		requests()
		return nil
	})
}

func (x *xServer) name() string     { return "xtest" }
func (x *xServer) channel() channel { return x }
func (x *xServer) alive() bool      { return !x.gone.Load() }
func (x *xServer) close()           { x.tell(x.conn.Close) }

func (x *xServer) sync() error {
	_, err := x.size() // any request with a reply will do
	return err
}

func (x *xServer) fake(kind, detail byte, at image.Point) error {
	return x.ask(func() error {
		xtest.FakeInput(x.conn.Conn, kind, detail, 0, x.root, int16(at.X), int16(at.Y), 0)
		return nil
	})
}

var xButtons = map[uint16]byte{buttonLeft: 1, buttonMiddle: 2, buttonRight: 3}

func (x *xServer) set(setting steps.Setting) error {
	kind, detail := byte(xproto.KeyPress), byte(setting.Code+xkbOffset)
	if setting.Device == steps.Mouse {
		kind, detail = xproto.ButtonPress, xButtons[setting.Code]
	}
	if !setting.Pressed() {
		kind++ // each release follows its press in the list of events
	}
	return x.fake(kind, detail, image.Point{})
}

func (x *xServer) move(dx, dy int) error {
	const relative = 1
	return x.fake(xproto.MotionNotify, relative, image.Pt(dx, dy))
}

// scroll clicks buttons 4 to 7, which are up, down, left and right.
func (x *xServer) scroll(right, up int) error {
	for i, notches := range []int{up, -up, -right, right} {
		for event := range 2 * notches {
			if err := x.fake(xproto.ButtonPress+byte(event%2), byte(4+i), image.Point{}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *xServer) moveTo(to spot) error {
	size, err := x.size()
	if err != nil {
		return err
	}
	return x.fake(xproto.MotionNotify, 0, to.on(size))
}

func (x *xServer) size() (size image.Point, err error) {
	err = x.ask(func() error {
		size, err = x.conn.Size(x.root)
		return err
	})
	return size, err
}

// hasTheScreen is true of an Xorg whose console is the active one.
func (x *xServer) hasTheScreen() bool {
	var console []uint32
	x.tell(func() { console, _ = x.conn.Property(x.root, "XFree86_VT").Words() })
	return len(console) == 1 && activeConsole() == "tty"+strconv.Itoa(int(console[0]))
}
