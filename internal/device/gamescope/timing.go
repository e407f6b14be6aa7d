//go:build linux

package gamescope

import (
	"context"
	"errors"
	"strings"

	"deckhand/internal/device/wayland"
)

// outputTiming is the console variable that came with displayed times, in gamescope 3.16.21.
const outputTiming = "mangoapp_use_output_timing"

// GivesDisplayedTimes reports whether FrameTimes are the times between shown frames, rather than finished ones.
// No protocol version tells, so it looks for the variable in the console's list. Naming the variable itself would set it.
func (c *Compositor) GivesDisplayedTimes(ctx context.Context) (displayed bool, err error) {
	client, err := c.dial(ctx)
	if err != nil {
		return false, err
	}
	defer client.Close()
	global, offered := client.Global(consoleInterface)
	if !offered {
		return false, errors.New("this gamescope has no console")
	}
	lines := 0
	console, err := client.Bind(global, 1, func(event *wayland.Message) {
		if event.Opcode == consoleLog {
			lines++
			displayed = displayed || strings.HasPrefix(event.Text(), outputTiming+":")
		}
	})
	if err != nil {
		return false, err
	}
	if err := client.Send(console, consoleExecute, "help", ""); err != nil {
		return false, err
	}
	if err := client.Roundtrip(ctx); err != nil {
		return false, err
	}
	if lines < 2 { // one line may be a complaint
		return false, errors.New("gamescope's console lists nothing")
	}
	return displayed, nil
}
