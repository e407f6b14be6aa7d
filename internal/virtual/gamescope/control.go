//go:build linux

package gamescope

import (
	"encoding/binary"
	"slices"

	"deckhand/internal/device/wayland"
)

// The requests of gamescope_control.
const (
	controlDestroy = iota
	controlSetRefreshCycle
	controlTakeScreenshot
	controlDisplaySleep
	controlSetLook
	controlUnsetLook
	controlRequestStats
)

// Its events.
const (
	controlFeature = iota
	controlDisplayInfo
	controlScreenshotTaken
	controlStats
)

// controlSince is the version that brought each request.
var controlSince = []int{1, 2, 3, 4, 5, 5, 6}

// control is one client's gamescope_control.
type control struct {
	*client
	id      wayland.Object
	queries map[uint32]*query // by app id
}

func (g *compositor) bindControl(c *client, id wayland.Object, version int) object {
	const displayInfo, performanceQuery, endOfFeatures, internalDisplay = 2, 7, 0, 1
	ctl := &control{c, id, map[uint32]*query{}}
	g.controls = append(g.controls, ctl)
	c.send(id, controlFeature, displayInfo, 1, 0)
	if g.release.control >= controlSince[controlRequestStats] {
		c.send(id, controlFeature, performanceQuery, 1, 0)
	}
	c.send(id, controlFeature, endOfFeatures, 0, 0)
	// Never a real connector's name, which would say that this machine's keyboards and mice reach us.
	c.send(id, controlDisplayInfo, "Headless", "deckhand", "Virtual Deck", internalDisplay,
		binary.NativeEndian.AppendUint32(nil, refreshRate))

	return func(request *wayland.Message) error {
		if request.Opcode >= len(controlSince) || version < controlSince[request.Opcode] {
			return errNoSuchRequest
		}
		switch request.Opcode {
		case controlDestroy:
			g.controls = slices.DeleteFunc(g.controls, func(other *control) bool { return other == ctl })
			c.destroy(id)
		case controlTakeScreenshot:
			g.requestScreenshot(screenshot{path: request.Text(), layers: request.Uint()})
		case controlRequestStats:
			g.requestFrame(ctl, request.Uint())
		}
		return nil
	}
}
