//go:build linux

package input

import (
	"cmp"
	"context"
	"image"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"deckhand/internal/device/input/evdev"
	"deckhand/internal/device/session"
	"deckhand/internal/pause"
	"deckhand/internal/steps"
)

// A reader is a display that takes the keyboard and mouse of the machine, and so ours from uinput.
type reader struct {
	display display
	pid     int               // 0 if it has more rights than we have, so that we cannot see its files
	links   map[string]string // in /proc, to those of our nodes that it has open
}

// findReader is nil for a display that is headless or nested: uinput would then drive the desktop around it.
func findReader(display display, socket string) *reader {
	pid := session.Server(socket)
	switch open, err := evdev.OpenIn(pid); {
	case err != nil && display.hasTheScreen():
		return &reader{display: display}
	case len(open) > 0:
		return &reader{display, pid, map[string]string{}}
	}
	return nil
}

// adopt creates devices, and waits until the display listens to them. It gives none if it never does.
func (r *reader) adopt(ctx context.Context, k *kernel, models ...evdev.Model) (devices []*uinput, err error) {
	for _, model := range models {
		device, err := k.device(model)
		if err != nil {
			return nil, err
		}
		devices = append(devices, &uinput{device: device, reader: r})
	}
	deadline := time.Now().Add(displayLimit)
	for _, u := range devices {
		for r.pid != 0 && r.links[u.device.Path] == "" && err == nil {
			open, _ := evdev.OpenIn(r.pid)
			r.links[u.device.Path] = open[u.device.Path]
			if time.Now().After(deadline) {
				return nil, nil
			}
			err = pause.For(ctx, 5*time.Millisecond)
		}
		err = cmp.Or(err, settled(ctx, u.device))
	}
	return devices, cmp.Or(err, r.sync())
}

// listens is false once the user has switched to another console.
func (r *reader) listens() bool {
	for node, link := range r.links {
		if target, _ := os.Readlink(link); target != node {
			return false
		}
	}
	return r.pid != 0 || r.display.hasTheScreen()
}

// sync asks twice, as the display may answer the first in the turn of its loop in which it reads our events.
func (r *reader) sync() error { return cmp.Or(r.display.sync(), r.display.sync()) }

// uinput is our keyboard or one of our mice.
type uinput struct {
	device *evdev.Device
	reader *reader
	at     image.Point
}

func (u *uinput) name() string     { return "uinput" }
func (u *uinput) channel() channel { return u.reader }

func (u *uinput) set(setting steps.Setting) error { return u.device.Send(events(setting)...) }

func (u *uinput) send(kind, across, down uint16, by image.Point) error {
	return u.device.Send(
		evdev.Event{Type: kind, Code: across, Value: int32(by.X)},
		evdev.Event{Type: kind, Code: down, Value: int32(by.Y)},
	)
}

func (u *uinput) move(dx, dy int) error { return u.send(unix.EV_REL, axisX, axisY, image.Pt(dx, dy)) }
func (u *uinput) scroll(x, y int) error {
	return u.send(unix.EV_REL, wheelAcross, wheelUp, image.Pt(x, y))
}

func (u *uinput) moveTo(to spot) error {
	at := to.on(image.Pt(pointerUnits, pointerUnits))
	// The kernel drops a repeated position, although another mouse may have moved the pointer since.
	if at == u.at || u.at == (image.Point{}) {
		if err := u.send(unix.EV_ABS, axisX, axisY, image.Pt(at.X^1, at.Y)); err != nil {
			return err
		}
	}
	u.at = at
	return u.send(unix.EV_ABS, axisX, axisY, at)
}

// layoutText types what the session's layout has, on our keyboard.
type layoutText struct {
	*uinput
	read func() (layout layout, capsLock bool, err error)
}

func (k layoutText) check(text []rune) error {
	layout, _, err := k.read()
	if err != nil {
		return err
	}
	return layout.check(text)
}

func (k layoutText) write(ctx context.Context, text []rune) (err error) {
	layout, capsLock, err := k.read()
	if err = cmp.Or(err, layout.check(text)); err != nil {
		return err
	}
	if capsLock {
		err = stroke(k, keyCapsLock)
		defer func() { err = cmp.Or(err, stroke(k, keyCapsLock), k.reader.sync()) }()
	}
	// The kernel queues only a few characters for each reader.
	const pace = 4 * time.Millisecond
	for i := 0; i < len(text) && err == nil; i++ {
		if err = ctx.Err(); err == nil {
			err = cmp.Or(stroke(k, layout[text[i]]...), k.reader.sync(), pause.For(ctx, pace))
		}
	}
	return err
}
