//go:build linux

package gamescope

import (
	"context"
	"errors"
	"time"

	"deckhand/internal/device/wayland"
	"deckhand/internal/device/x11"
)

// timersDone is when gamescope's timers have run. They outlive the input method, and would touch freed memory.
const timersDone = 200 * time.Millisecond

// InputMethod types and points into the window that has the focus. It is for one
// goroutine at a time, and is meant to be kept until a call fails.
type InputMethod struct {
	compositor *Compositor
	client     *wayland.Client
	seat, id   wayland.Object
	version    int
	serial     uint32
	committed  time.Time

	root   *Root
	others map[x11.Display]*x11.Conn
	zoom   zoom
}

// InputMethod creates one, beside any that Steam has.
func (c *Compositor) InputMethod(ctx context.Context) (*InputMethod, error) {
	client, err := c.dial(ctx)
	if err != nil {
		return nil, err
	}
	m := &InputMethod{compositor: c, client: client, others: map[x11.Display]*x11.Conn{}}
	if err := m.create(ctx); err != nil {
		_ = client.Close()
		return nil, err
	}
	return m, nil
}

func (m *InputMethod) create(ctx context.Context) error {
	managers, offered := m.client.Global(managerInterface)
	if !offered {
		return errors.New("this gamescope has no input method")
	}
	m.version = managers.Version
	seat, seatErr := m.client.BindFirst("wl_seat", seatVersion, nil)
	manager, managerErr := m.client.Bind(managers, pointerVersion, nil)
	m.seat = seat
	available := false
	m.id = m.client.New(func(event *wayland.Message) {
		available = event.Opcode == methodDone
		if available {
			m.serial = event.Uint() // a commit with any other is ignored
		}
	})
	if err := errors.Join(seatErr, managerErr, m.client.Send(manager, managerCreate, seat, m.id)); err != nil {
		return err
	}
	if err := m.client.Roundtrip(ctx); err != nil {
		return err
	}
	if !available {
		return errors.New("gamescope's input method is taken")
	}
	return nil
}

// open gives a connection to one of gamescope's X servers, once State has succeeded.
func (m *InputMethod) open(display x11.Display) (*x11.Conn, error) {
	if display.Socket() == m.root.display.Socket() {
		return m.root.conn, nil
	}
	if m.others[display] == nil {
		conn, err := display.Open()
		if err != nil {
			return nil, err
		}
		m.others[display] = conn
	}
	return m.others[display], nil
}

// Sync returns when gamescope has taken all that was sent.
func (m *InputMethod) Sync(ctx context.Context) error { return m.client.Roundtrip(ctx) }

// Close destroys the input method. Buttons that it pressed stay down.
func (m *InputMethod) Close() error {
	time.Sleep(time.Until(m.committed.Add(timersDone)))
	if m.root != nil {
		m.root.Close()
	}
	for _, conn := range m.others {
		conn.Close()
	}
	return m.client.Close()
}
