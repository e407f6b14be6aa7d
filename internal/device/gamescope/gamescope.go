//go:build linux

// Package gamescope is a client of the compositor of Gaming Mode: its Wayland
// protocols, and the properties of its first X server's root window.
package gamescope

import (
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"deckhand/internal/device/service"
	"deckhand/internal/device/session"
	"deckhand/internal/device/wayland"
)

const socketVariable = "GAMESCOPE_WAYLAND_DISPLAY"

// Compositor is a gamescope that was running when it was found. It holds nothing open, and is safe for concurrent use.
type Compositor struct {
	Socket string
	env    session.Env
}

// Find gives the gamescope of a session, if it has one. It costs a stat.
func Find(env session.Env) (*Compositor, bool) {
	socket := env.WaylandSocket(socketVariable)
	if socket == "" {
		return nil, false
	}
	if _, err := os.Stat(socket); err == nil {
		return &Compositor{socket, env}, true
	}
	// A game in one of Steam's containers knows the socket by a path that exists only there.
	sockets, _ := filepath.Glob(filepath.Join(service.RuntimeDir(), "gamescope-[0-9]"))
	for _, socket := range sockets {
		if session.Server(socket) != 0 {
			return &Compositor{socket, env}, true
		}
	}
	return nil, false
}

// Info is what gamescope says of itself and its display.
type Info struct {
	Version          int  // of gamescope_control: 2 on SteamOS 3.5, 3 on 3.6, 6 from late in 3.7
	PerformanceQuery bool // FrameTimes works

	Connector, Make, Model string
	Internal               bool
	Rates                  []int // in Hz, that the display can run at
}

// Info asks gamescope.
func (c *Compositor) Info(ctx context.Context) (Info, error) {
	control, err := c.control(ctx, nil)
	if err != nil {
		return Info{}, err
	}
	defer control.Close()
	return control.Info, nil
}

func (c *Compositor) dial(ctx context.Context) (*wayland.Client, error) {
	client, err := wayland.Dial(ctx, c.Socket)
	if err != nil {
		return nil, fmt.Errorf("cannot reach gamescope: %w", err)
	}
	return client, nil
}

// control is a connection for one job. gamescope sends some events to every
// client, and drops one that does not read them, so none is kept idle.
type control struct {
	*wayland.Client
	Info
	id wayland.Object // 0 where gamescope is too old to have one
}

func (c *Compositor) control(ctx context.Context, handler wayland.Handler) (*control, error) {
	client, err := c.dial(ctx)
	if err != nil {
		return nil, err
	}
	ctl := &control{Client: client}
	global, offered := client.Global(controlInterface)
	if !offered {
		return ctl, nil
	}
	ctl.Version = global.Version
	ctl.id, err = client.Bind(global, statsVersion, func(event *wayland.Message) {
		if !ctl.learn(event) && handler != nil {
			handler(event)
		}
	})
	if err == nil {
		err = client.Roundtrip(ctx)
	}
	if err != nil {
		_ = client.Close()
		return nil, err
	}
	return ctl, nil
}

// learn takes in an event, if it is one that describes gamescope.
func (i *Info) learn(event *wayland.Message) bool {
	switch event.Opcode {
	case controlFeature:
		if event.Uint() == featurePerformanceQuery && i.Version >= statsVersion {
			i.PerformanceQuery = true
		}
	case controlDisplayInfo:
		i.Connector, i.Make, i.Model = event.Text(), event.Text(), event.Text()
		i.Internal = event.Uint()&1 != 0
		i.Rates = nil
		rates := event.Array()
		for rate := range slices.Chunk(rates[:len(rates)&^3], 4) {
			i.Rates = append(i.Rates, int(binary.NativeEndian.Uint32(rate)))
		}
	default:
		return false
	}
	return true
}
