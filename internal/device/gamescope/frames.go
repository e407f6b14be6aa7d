//go:build linux

package gamescope

import (
	"context"
	"time"

	"deckhand/internal/device/wayland"
	"deckhand/internal/fault"
)

// FrameTimes reports each of an app's frames until the context ends, and then returns nil.
//
// gamescope answers one request with one frame, so a frame that comes before the next request is
// lost: keep each quick, and compare the sum with the time that passed. An app that is not shown,
// or a wrong id, gives silence. Up to gamescope 3.16.20 these are app times, and later displayed times.
func (c *Compositor) FrameTimes(ctx context.Context, appID uint32, each func(time.Duration)) error {
	var ctl *control
	var lost error
	ask := func() { lost = ctl.Send(ctl.id, controlRequestStats, appID) }
	ctl, err := c.control(ctx, func(event *wayland.Message) {
		if event.Opcode == controlStats && event.Uint() == appID {
			ask()
			low, high := event.Uint(), event.Uint()
			each(time.Duration(high)<<32 | time.Duration(low))
		}
	})
	if err != nil {
		return err
	}
	defer ctl.Close()
	if !ctl.PerformanceQuery {
		return fault.New(fault.Unsupported, "this gamescope does not report frame times").
			Fix("Update SteamOS: they came in a late release of 3.7.")
	}
	ask()
	if err := ctl.Await(ctx, func() bool { return lost != nil }); err != nil && ctx.Err() == nil {
		return err
	}
	return lost
}
