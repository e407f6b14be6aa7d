//go:build linux

package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"deckhand/internal/device/input/evdev"
	"deckhand/internal/device/wayland"
	"deckhand/internal/device/x11"
	"deckhand/internal/pause"
	"deckhand/internal/steps"
)

// The protocols of sway and its relatives for virtual devices, with their requests.
const (
	keyboardManager = "zwp_virtual_keyboard_manager_v1"
	pointerManager  = "zwlr_virtual_pointer_manager_v1"
	managerCreate   = 0

	virtualKeymap    = 0
	virtualKey       = 1
	virtualModifiers = 2

	virtualMotion   = 0
	virtualAbsolute = 1
	virtualButton   = 2
	virtualFrame    = 4
	virtualWheel    = 7

	seatCapabilities      = 0
	hasPointerAndKeyboard = 1 | 2
)

// wlroots is a keyboard and a pointer inside the compositor. The keyboard has a keymap of its own: that of the
// United States, and whatever else the last text needed on keys that no step can press.
type wlroots struct {
	*waylandServer
	keyboard, pointer wayland.Object
	down              map[uint16]bool
	locked            uint32
	borrowedAt        time.Time
}

func openWlroots(ctx context.Context, server *waylandServer) (*wlroots, error) {
	w := &wlroots{waylandServer: server, down: map[uint16]bool{}}
	var had uint32 // the seat's capabilities, before our devices
	err := w.use(func(c *wayland.Client) error {
		seat, err := c.BindFirst("wl_seat", 1, func(event *wayland.Message) {
			if event.Opcode == seatCapabilities && w.keyboard == 0 {
				had = event.Uint()
			}
		})
		err = cmp.Or(err, c.Roundtrip(ctx))
		create := func(iface string) wayland.Object {
			manager, bindErr := c.BindFirst(iface, 1, nil)
			device := c.New(nil)
			err = cmp.Or(err, bindErr, c.Send(manager, managerCreate, seat, device))
			return device
		}
		w.keyboard, w.pointer = create(keyboardManager), create(pointerManager)
		return err
	})
	err = cmp.Or(err, w.setKeymap(nil), w.sync())
	// Programs listen only once they have heard that the seat has such devices.
	if err == nil && had&hasPointerAndKeyboard != hasPointerAndKeyboard {
		err = pause.For(ctx, 2*x11.CatchUp)
	}
	return w, err
}

func (w *wlroots) name() string     { return "wlroots" }
func (w *wlroots) channel() channel { return w.waylandServer }

func (w *wlroots) setKeymap(borrowed layout) error {
	var codes, symbols strings.Builder
	for r, key := range borrowed {
		fmt.Fprintf(&codes, "<B%d> = %d; ", key[0], key[0]+xkbOffset)
		fmt.Fprintf(&symbols, "key <B%d> { [ U%04X ] }; ", key[0], r)
	}
	keymap := fmt.Sprintf(`xkb_keymap {
		xkb_keycodes { include "evdev" %s};
		xkb_types { include "complete" };
		xkb_compat { include "complete" };
		xkb_symbols { include "pc+us+inet(evdev)" %s};
	};`+"\x00", &codes, &symbols)
	fd, err := unix.MemfdCreate("keymap", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), "keymap")
	defer file.Close()
	if _, err := file.WriteString(keymap); err != nil {
		return err
	}
	const xkbText = 1
	return w.use(func(c *wayland.Client) error {
		return cmp.Or(c.Send(w.keyboard, virtualKeymap, xkbText, file, len(keymap)), w.sendModifiers(c))
	})
}

// sendModifiers is ours to do, as the compositor does not work them out from the keys.
func (w *wlroots) sendModifiers(c *wayland.Client) error {
	var held uint32
	for key := range w.down {
		held |= modifierMasks[key]
	}
	return c.Send(w.keyboard, virtualModifiers, held, 0, w.locked, 0)
}

func (w *wlroots) set(setting steps.Setting) error {
	return w.use(func(c *wayland.Client) error {
		if setting.Device == steps.Mouse {
			return w.point(c, virtualButton, int(setting.Code), setting.Value)
		}
		return w.key(c, setting.Code, setting.Value)
	})
}

func (w *wlroots) key(c *wayland.Client, code uint16, value int32) error {
	if w.down[code] == (value != 0) {
		return nil
	}
	if value == 0 {
		delete(w.down, code)
	} else {
		w.down[code] = true
		w.locked ^= lockMasks[code]
	}
	err := c.Send(w.keyboard, virtualKey, timestamp(), int(code), value)
	if modifierMasks[code]|lockMasks[code] != 0 {
		err = errors.Join(err, w.sendModifiers(c))
	}
	return err
}

// timestamp is on the clock of real devices, by which programs time double clicks.
func timestamp() uint32 { return uint32(evdev.Now().Milliseconds()) }

func (w *wlroots) point(c *wayland.Client, request int, args ...any) error {
	return cmp.Or(c.Send(w.pointer, request, append([]any{timestamp()}, args...)...), c.Send(w.pointer, virtualFrame))
}

func (w *wlroots) move(dx, dy int) error {
	return w.use(func(c *wayland.Client) error { return w.point(c, virtualMotion, float64(dx), float64(dy)) })
}

// moveTo aims a quarter of the way into the pixel, which is right both for programs that round and that truncate.
func (w *wlroots) moveTo(to spot) error {
	return w.use(func(c *wayland.Client) error {
		return w.point(c, virtualAbsolute, 4*to.at.X+1, 4*to.at.Y+1, 4*to.of.X, 4*to.of.Y)
	})
}

func (w *wlroots) scroll(right, up int) error {
	const degreesPerNotch = 15
	return w.use(func(c *wayland.Client) (err error) {
		for axis, notches := range []int{-up, right} {
			if notches != 0 {
				err = errors.Join(err, w.point(c, virtualWheel, axis, float64(notches*degreesPerNotch), notches))
			}
		}
		return err
	})
}

func (w *wlroots) check([]rune) error { return nil }

func (w *wlroots) write(ctx context.Context, text []rune) (err error) {
	locked := w.swapLocks(0)
	defer func() {
		w.swapLocks(locked)
		err = cmp.Or(err, w.sync())
	}()
	us := usLayout()
	var spare []uint16
	for key := uint16(200); key < 248; key++ {
		spare = append(spare, key)
	}
	for len(text) > 0 && err == nil {
		keys, reach := us.borrow(text, spare)
		borrowed := len(keys) > 0
		// A program under Xwayland looks a key up in the keymap of the moment when it gets round to it.
		if borrowed {
			err = cmp.Or(pause.For(ctx, time.Until(w.borrowedAt.Add(x11.CatchUp))), w.setKeymap(keys))
		}
		maps.Copy(keys, us)
		// A compositor drops a program that lets too many events pile up.
		const pace = 2 * time.Millisecond
		for _, r := range text[:reach] {
			if err = cmp.Or(err, ctx.Err()); err == nil {
				err = cmp.Or(stroke(w, keys[r]...), pause.For(ctx, pace))
			}
		}
		text = text[reach:]
		if borrowed {
			w.borrowedAt = time.Now()
		}
	}
	return err
}

func (w *wlroots) swapLocks(locks uint32) (were uint32) {
	_ = w.use(func(c *wayland.Client) error {
		were, w.locked = w.locked, locks
		return w.sendModifiers(c)
	})
	return were
}

func usLayout() layout {
	levels := []string{
		"`1234567890-=" + `qwertyuiop[]\` + "asdfghjkl;'" + "zxcvbnm,./ \x00",
		"~!@#$%^&*()_+" + "QWERTYUIOP{}|" + `ASDFGHJKL:"` + "ZXCVBNM<>? \x00",
	}
	return newLayout(0, func(key uint16, level int) rune {
		return rune(levels[level][slices.Index(printingKeys, key)])
	})
}
