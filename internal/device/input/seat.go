//go:build linux

package input

import (
	"cmp"
	"context"
	"image"
	"os"
	"slices"

	"deckhand/internal/api"
	"deckhand/internal/device/gamescope"
	"deckhand/internal/device/input/evdev"
	"deckhand/internal/device/session"
	"deckhand/internal/device/x11"
	"deckhand/internal/fault"
	"deckhand/internal/steps"
)

// A display is the server of the user's session.
type display interface {
	channel
	alive() bool
	size() (image.Point, error) // of a screenshot
	hasTheScreen() bool         // it says that it drives this machine's screen
	close()
}

// A place is where input is to go now.
type place struct {
	address
	gamescope *gamescope.Compositor
}

type address struct {
	socket string // of the display server; empty on a console
	x      x11.Display
	uinput bool
}

func findPlace(home string) place {
	env := session.Find(home)
	p := place{address: address{uinput: mayCreateDevices()}}
	if compositor, found := gamescope.Find(env); found {
		p.gamescope, p.socket = compositor, compositor.Socket
	} else if socket := env.WaylandSocket("WAYLAND_DISPLAY"); isSocket(socket) {
		p.socket = socket
	} else if env != nil {
		p.x, p.socket = env.Display(), env.Display().Socket()
	}
	return p
}

func isSocket(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().Type() == os.ModeSocket
}

// A seat is the back end for each kind of input to one session.
type seat struct {
	display
	address address
	reader  *reader // nil unless it listens to uinput

	keyboard backend
	mouse    mouse
	pointer  pointer
	text     textBackend
}

// openSeat uses uinput if the display really reads it, and the display's own protocols for the rest.
// With no kernel it is a dry run, which creates no device: its back ends have only their names.
func openSeat(ctx context.Context, p place, k *kernel) (s *seat, err error) {
	s = &seat{address: p.address}
	if err := s.openDisplay(ctx, p); err != nil {
		return nil, err
	}
	reader := findReader(s.display, p.socket)
	if reader != nil && p.uinput {
		err = s.useUinput(ctx, reader, k)
	}
	if err == nil {
		err = s.useProtocols(ctx, k == nil)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	if reader != nil {
		s.refuseTheRest(errNoUinput("input to this session"))
	} else {
		s.refuseTheRest(fault.New(fault.InputFailed,
			"this session reads no input devices, and has no other way to take input").
			Fix("Switch to its console if it has one. Otherwise use X11, gamescope or a wlroots desktop such as sway."))
	}
	return s, nil
}

func (s *seat) openDisplay(ctx context.Context, p place) (err error) {
	switch {
	case p.gamescope != nil:
		s.display, err = openGamescope(ctx, p.gamescope)
	case p.x.Name != "":
		s.display, err = openX(p.x)
	case p.socket != "":
		s.display, err = openWayland(ctx, p.socket)
	case console{}.hasTheScreen():
		s.display = console{}
	default:
		err = fault.New(fault.NoDisplay,
			"no display of this user's is running, so there is nothing to send keys or clicks to").
			Fix("Log in to a graphical session on that machine, or wait until it has finished switching modes.")
	}
	return err
}

func (s *seat) useUinput(ctx context.Context, reader *reader, k *kernel) (err error) {
	models := []evdev.Model{keyboardModel, mouseModel, pointerModel}
	_, gamingMode := s.display.(*gamescopeServer)
	if gamingMode { // gamescope ignores absolute motion from a device
		models = models[:2]
	}
	devices := []*uinput{{}, {}, {}}
	if k != nil {
		if devices, err = reader.adopt(ctx, k, models...); devices == nil {
			return err
		}
	}
	s.reader = reader
	keyboard := devices[0]
	s.keyboard, s.mouse = keyboard, devices[1]
	if !gamingMode {
		s.pointer = devices[2]
	}
	switch display := s.display.(type) {
	case *xServer:
		display.besideUinput = true
	case console:
		s.text = layoutText{keyboard, display.keyboard}
	case *waylandServer:
		if !display.offers(keyboardManager) {
			s.text = layoutText{keyboard, func() (layout, bool, error) {
				keymap, err := display.keymap()
				return activeLayout(parseKeymap(keymap), kwinLayout), keyboard.device.Lit(lightCapsLock), err
			}}
		}
	}
	return err
}

// useProtocols fills the gaps with the display's own back ends.
func (s *seat) useProtocols(ctx context.Context, dryRun bool) (err error) {
	switch display := s.display.(type) {
	case *xServer:
		s.fill(display, display, display, display)
	case *gamescopeServer:
		s.fill(display.backends(s.keyboard))
	case *waylandServer:
		if s.text == nil && display.offers(keyboardManager) && display.offers(pointerManager) {
			devices := &wlroots{}
			if !dryRun {
				devices, err = openWlroots(ctx, display)
			}
			s.fill(devices, devices, devices, devices)
		}
	}
	return err
}

func (s *seat) refuseTheRest(why error) {
	s.fill(refusal{why}, refusal{why}, refusal{why}, refusal{why})
}

func (s *seat) fill(keyboard backend, mouse mouse, pointer pointer, text textBackend) {
	s.keyboard = cmp.Or(s.keyboard, keyboard)
	s.mouse = cmp.Or(s.mouse, mouse)
	s.pointer = cmp.Or(s.pointer, pointer)
	s.text = cmp.Or(s.text, text)
}

func (s *seat) serves(p place) bool {
	return s.address == p.address && s.alive() && (s.reader == nil || s.reader.listens())
}

func (s *seat) prepare(needs Needs) (route api.Route, err error) {
	use := func(needed bool, b named) string {
		if !needed {
			return ""
		}
		err = cmp.Or(refusalOf(b), err)
		return b.name()
	}
	route.Keyboard = use(needs.Keyboard, s.keyboard)
	route.Mouse = use(needs.Mouse, s.mouse)
	route.Pointer = use(needs.Pointer, s.pointer)
	route.Text = use(len(needs.Text) > 0, s.text)
	for _, text := range needs.Text {
		if err == nil {
			err = s.checkText([]rune(text))
		}
	}
	return route, err
}

func (s *seat) checkText(text []rune) error {
	if i := slices.IndexFunc(text, steps.Untypable); i >= 0 {
		return fault.New(fault.BadStep, "character %d of the text is a control character, which no key types", i+1).
			Fix("Remove it, and press such keys with `key tap`.")
	}
	return s.text.check(text)
}

// A refusal stands for a back end that the session lacks.
type refusal struct{ err error }

// refusalOf is nil for a back end that works.
func refusalOf(b named) error {
	refused, _ := b.(refusal)
	return refused.err
}

func (r refusal) name() string                        { return "" }
func (r refusal) channel() channel                    { return nil }
func (r refusal) set(steps.Setting) error             { return r.err }
func (r refusal) move(int, int) error                 { return r.err }
func (r refusal) scroll(int, int) error               { return r.err }
func (r refusal) moveTo(spot) error                   { return r.err }
func (r refusal) check([]rune) error                  { return r.err }
func (r refusal) write(context.Context, []rune) error { return r.err }
