//go:build linux

package input

import (
	"context"
	"errors"
	"image"
	"slices"

	"deckhand/internal/device/wayland"
)

// waylandServer is a desktop's compositor.
type waylandServer struct {
	socket       string
	onConnectors bool
	guarded[*wayland.Client]
}

func openWayland(ctx context.Context, socket string) (w *waylandServer, err error) {
	w = &waylandServer{socket: socket}
	w.conn, err = wayland.Dial(ctx, socket)
	return w, displayFault(err)
}

func (w *waylandServer) offers(iface string) (offered bool) {
	_ = w.use(func(c *wayland.Client) error { _, offered = c.Global(iface); return nil })
	return offered
}

func (w *waylandServer) alive() bool { return w.sync() == nil }
func (w *waylandServer) close()      { _ = w.use((*wayland.Client).Close) }

func (w *waylandServer) sync() error {
	return w.use(func(c *wayland.Client) error { return c.Roundtrip(context.Background()) })
}

// connectAgain is for questions whose objects would go on sending events that nobody reads.
func (w *waylandServer) connectAgain(ask func(*wayland.Client) error) error {
	other, err := openWayland(context.Background(), w.socket) // each round trip has its own limit
	if err != nil {
		return err
	}
	defer other.close()
	return other.use(ask)
}

func (w *waylandServer) desktop() (desktop wayland.Desktop, err error) {
	err = w.connectAgain(func(c *wayland.Client) error {
		desktop, err = c.Desktop(context.Background())
		return err
	})
	return desktop, err
}

// hasTheScreen asks until the answer is yes: a compositor that drives connectors does so for life.
func (w *waylandServer) hasTheScreen() bool {
	if !w.onConnectors {
		desktop, err := w.desktop()
		virtual := func(o *wayland.Output) bool { return !isConnector(o.Name) }
		w.onConnectors = err == nil && !slices.ContainsFunc(desktop.Outputs, virtual)
	}
	return w.onConnectors && !console{}.hasTheScreen()
}

func (w *waylandServer) size() (image.Point, error) {
	desktop, err := w.desktop()
	return desktop.Size, err
}

// keymap is the one that the compositor gives its programs.
func (w *waylandServer) keymap() (string, error) {
	var keymap []byte
	err := w.connectAgain(func(c *wayland.Client) error {
		seat, err := c.BindFirst("wl_seat", 1, nil)
		if err != nil {
			return err
		}
		keyboard := c.New(func(event *wayland.Message) {
			if event.Opcode == wayland.KeyboardKeymap {
				keymap = event.Keymap()
			}
		})
		return errors.Join(c.Send(seat, wayland.SeatGetKeyboard, keyboard), c.Roundtrip(context.Background()))
	})
	return string(keymap), err
}
