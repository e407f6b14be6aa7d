//go:build linux

// Package input presses keys and buttons, points and types, by whichever back end reaches the user's session.
// docs/input-devices.md says which that is where.
package input

import (
	"context"
	"errors"
	"image"
	"sync"

	"deckhand/internal/api"
	"deckhand/internal/device/input/evdev"
	"deckhand/internal/fault"
	"deckhand/internal/steps"
)

// Needs is what a sequence is going to use.
type Needs struct {
	Keyboard bool
	Mouse    bool // buttons, wheel and relative motion
	Pointer  bool // absolute motion
	Pad      bool
	OwnPad   bool     // never Steam's
	Text     []string // all that it will type
}

func (n Needs) display() bool { return n.Keyboard || n.Mouse || n.Pointer || len(n.Text) > 0 }

// Devices is a keyboard, a mouse and a pad. It is safe for concurrent use.
type Devices struct {
	home   string
	kernel kernel
	pads   pads

	preparing sync.Mutex // slow work takes these two, so that a release never waits for it
	typing    sync.Mutex

	mutex   sync.Mutex
	seat    *seat
	held    map[steps.Control]backend // where each key and mouse button went down
	pointed bool                      // the pointer moved after the mouse did, so it gets the next click
	last    channel                   // what may not have arrived yet
}

// New creates no device yet.
func New(home string) *Devices {
	d := &Devices{home: home, held: map[steps.Control]backend{}}
	d.pads.kernel = &d.kernel
	d.pads.steam.Home, d.pads.focus.home = home, home
	return d
}

// Prepare finds the session afresh, and opens what is needed and waits until it is listened to.
// It presses nothing, so whatever cannot be done is refused before a sequence starts.
func (d *Devices) Prepare(ctx context.Context, needs Needs) (route api.Route, err error) {
	if needs.display() {
		if route, err = d.prepareSeat(ctx, needs); err != nil {
			return route, err
		}
	}
	if needs.Pad {
		err = d.pads.prepare(ctx, needs.OwnPad)
		route.Pad, route.Player = d.pads.route()
	}
	return route, err
}

func (d *Devices) prepareSeat(ctx context.Context, needs Needs) (api.Route, error) {
	d.preparing.Lock()
	defer d.preparing.Unlock()
	place := findPlace(d.home)
	if d.seat == nil || !d.seat.serves(place) {
		next, err := openSeat(ctx, place, &d.kernel)
		d.replaceSeat(next)
		if err != nil {
			return api.Route{}, err
		}
	}
	return d.seat.prepare(needs)
}

// replaceSeat lets go of what is held, since its release could not reach the old session later.
func (d *Devices) replaceSeat(next *seat) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for control, via := range d.held {
		_ = via.set(steps.Setting{Control: control}) // the display has usually gone
	}
	if d.seat != nil {
		d.seat.close()
	}
	clear(d.held)
	d.seat = next
	d.last = nil
	d.pointed = false
}

// Set puts controls where the settings say, at once and in order. A release goes where its press went.
func (d *Devices) Set(settings ...steps.Setting) error {
	var failures []error
	var report []steps.Setting // the pad's settings go together, so that a stick never shows half a move
	for _, setting := range settings {
		if setting.Device == steps.Pad {
			report = append(report, setting)
		} else {
			failures = append(failures, d.press(setting))
		}
	}
	if report != nil {
		failures = append(failures, d.pads.set(report))
	}
	return errors.Join(failures...)
}

// press sets a key or a mouse button. A release succeeds if the session has ended, as nothing is held then.
func (d *Devices) press(setting steps.Setting) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	s := d.seat
	via, held := d.held[setting.Control]
	switch {
	case s == nil && setting.Value == 0:
		return nil
	case s == nil:
		return errSessionEnded()
	case held:
	case setting.Device == steps.Keyboard:
		via = s.keyboard
	case d.pointed:
		via = s.pointer
	default:
		via = s.mouse
	}
	d.switchTo(via)
	err := via.set(setting)
	if setting.Value != 0 {
		d.held[setting.Control] = via
		return err
	}
	delete(d.held, setting.Control)
	if err != nil && !s.alive() {
		return nil
	}
	return err
}

// Move moves the mouse by so many counts.
func (d *Devices) Move(dx, dy int) error {
	return d.use(func(s *seat) error {
		d.switchTo(s.mouse)
		d.pointed = false
		return s.mouse.move(dx, dy)
	})
}

// Scroll turns the wheels by so many notches, right and up.
func (d *Devices) Scroll(x, y int) error {
	return d.use(func(s *seat) error {
		d.switchTo(s.mouse)
		return s.mouse.scroll(x, y)
	})
}

// MoveTo points at a pixel of a screen of this size, or of a screenshot if the size is 0, 0.
func (d *Devices) MoveTo(x, y, width, height int) error {
	return d.use(func(s *seat) (err error) {
		size := image.Pt(width, height)
		if size == (image.Point{}) {
			if size, err = s.size(); err != nil {
				return err
			}
		}
		if !image.Pt(x, y).In(image.Rectangle{Max: size}) {
			return fault.New(fault.BadStep, "%d, %d is outside the screen, which is %dx%d", x, y, size.X, size.Y).
				Fix("Take the position from a full-size screenshot.")
		}
		d.switchTo(s.pointer)
		d.pointed = true
		return s.pointer.moveTo(spot{image.Pt(x, y), size})
	})
}

// ScreenSize is that of a screenshot. A bare console has none.
func (d *Devices) ScreenSize() (size image.Point, err error) {
	err = d.use(func(s *seat) (err error) {
		size, err = s.size()
		return err
	})
	return size, err
}

// Type returns when the text has been typed. It leaves nothing pressed or remapped, also when cancelled.
func (d *Devices) Type(ctx context.Context, text string) error {
	d.typing.Lock()
	defer d.typing.Unlock()
	var backend textBackend
	err := d.use(func(s *seat) error {
		backend = s.text
		err := d.setHeldModifiers(0)
		d.switchTo(nil)
		return err
	})
	if err != nil {
		return err
	}
	err = backend.write(ctx, []rune(text))
	return errors.Join(err, d.use(func(*seat) error { return d.setHeldModifiers(1) }))
}

// setHeldModifiers lifts the likes of Ctrl, which would turn text into shortcuts, or puts them back.
func (d *Devices) setHeldModifiers(value int32) error {
	for control, via := range d.held {
		if control.Device == steps.Keyboard && modifierMasks[control.Code] != 0 {
			d.switchTo(via)
			if err := via.set(steps.Setting{Control: control, Value: value}); err != nil {
				return err
			}
		}
	}
	return nil
}

// Sync returns when the display has taken all that was sent.
func (d *Devices) Sync() error {
	d.mutex.Lock()
	last := d.last
	d.mutex.Unlock()
	if last == nil {
		return nil
	}
	return last.sync()
}

// switchTo keeps the order of events that travel by different channels, such as a key and then text.
func (d *Devices) switchTo(next backend) {
	var channel channel
	if next != nil {
		channel = next.channel()
	}
	if d.last != nil && d.last != channel {
		_ = d.last.sync() // a broken channel fails at its next use
	}
	d.last = channel
}

func (d *Devices) use(act func(*seat) error) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.seat == nil {
		return errSessionEnded()
	}
	return act(d.seat)
}

// CreateAll creates every uinput device, whether or not this session listens to it. Prepare waits for that.
func (d *Devices) CreateAll() error {
	for _, model := range []evdev.Model{keyboardModel, mouseModel, pointerModel, padModel} {
		if _, err := d.kernel.device(model); err != nil {
			return err
		}
	}
	return nil
}

// PadRoute is the pad that last got input, which changes with the focus.
func (d *Devices) PadRoute() (name string, player int) { return d.pads.route() }

// PlugInPadFor makes our own pad, and waits until it is listened to, if these settings are the first to need it.
// That happens when a sequence goes from a game into Steam's menus:
// made earlier, it would join the game as a second player.
func (d *Devices) PlugInPadFor(ctx context.Context, settings []steps.Setting) (made bool, err error) {
	return d.pads.plugInFor(ctx, settings)
}

// PadInUse reports whether our own pad exists and another process has it open.
func (d *Devices) PadInUse() bool {
	pad := d.kernel.existingPad()
	return pad != nil && pad.OpenElsewhere()
}

// Close lets go of everything and destroys the devices. A later Prepare makes them again.
func (d *Devices) Close() error {
	d.preparing.Lock()
	defer d.preparing.Unlock()
	d.replaceSeat(nil)
	d.pads.close()
	return d.kernel.close()
}
