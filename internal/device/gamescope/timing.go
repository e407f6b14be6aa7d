//go:build linux

package gamescope

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"deckhand/internal/device/wayland"
)

// outputTiming is the console variable that came with displayed times, in gamescope 3.16.21.
const outputTiming = "mangoapp_use_output_timing"

// GivesDisplayedTimes reports whether FrameTimes are the times between shown frames, rather than finished ones.
// No protocol version tells, so it looks for the variable in the console's list.
// Naming the variable itself would set it.
func (c *Compositor) GivesDisplayedTimes(ctx context.Context) (displayed bool, err error) {
	client, err := c.dial(ctx)
	if err != nil {
		return false, err
	}
	defer client.Close()
	lines := 0
	console, err := client.BindFirst(consoleInterface, 1, func(event *wayland.Message) {
		if event.Opcode == consoleLog {
			lines++
			displayed = displayed || strings.HasPrefix(event.Text(), outputTiming+":")
		}
	})
	if err == nil {
		err = cmp.Or(client.Send(console, consoleExecute, "help", ""), client.Roundtrip(ctx))
	}
	if err != nil {
		return false, err
	}
	if lines < 2 { // one line may be a complaint
		return false, errors.New("gamescope's console lists nothing")
	}
	return displayed, nil
}
