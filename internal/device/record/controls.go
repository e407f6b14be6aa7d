//go:build linux

package record

import (
	"math"

	"golang.org/x/sys/unix"

	"deckhand/internal/device/input/evdev"
	"deckhand/internal/steps"
)

// controls turns one device's events into the settings of the step language.
type controls struct {
	kind    steps.Device
	ranges  map[uint16]evdev.Range
	values  map[steps.Control]int32
	changes []steps.Setting // of the current report
}

func newControls(node *evdev.Node, kind steps.Device) *controls {
	c := &controls{kind: kind, ranges: map[uint16]evdev.Range{}, values: map[steps.Control]int32{}}
	for code := range steps.RightTrigger.Code + 1 { // the sticks and the triggers
		if limits, err := node.Range(code); err == nil && limits.Min < limits.Max && kind == steps.Pad {
			c.ranges[code] = limits
		}
	}
	return c
}

// read gives what a report changes.
func (c *controls) read(events []evdev.Event) []steps.Setting {
	c.changes = nil
	for _, event := range events {
		control := steps.Control{Device: c.kind, Axis: event.Type == unix.EV_ABS, Code: event.Code}
		limits, analogue := c.ranges[event.Code]
		switch {
		case event.Type == unix.EV_KEY && control.Name() != "":
			c.set(control, min(event.Value, 1)) // 2 is a key that repeats
		case control == steps.HatX:
			c.tilt(steps.DPadLeft, steps.DPadRight, event.Value)
		case control == steps.HatY:
			c.tilt(steps.DPadUp, steps.DPadDown, event.Value)
		case control.Axis && analogue:
			share := (float64(event.Value) - float64(limits.Min)) / (float64(limits.Max) - float64(limits.Min))
			if control != steps.LeftTrigger && control != steps.RightTrigger {
				share = 2*share - 1
			}
			c.set(control, int32(math.Round(max(-1, min(share, 1))*control.Reach())))
		}
	}
	return c.changes
}

// tilt lets go of one direction before it presses the other.
func (c *controls) tilt(negative, positive steps.Control, value int32) {
	if value >= 0 {
		c.set(negative, 0)
	}
	c.set(positive, max(0, min(value, 1)))
	if value < 0 {
		c.set(negative, 1)
	}
}

func (c *controls) set(control steps.Control, value int32) {
	if c.values[control] != value {
		c.values[control] = value
		c.changes = append(c.changes, steps.Setting{Control: control, Value: value})
	}
}

// letGo puts every control at rest, for a device that has gone.
func (c *controls) letGo() []steps.Setting {
	c.changes = nil
	for control := range c.values {
		c.set(control, 0)
	}
	return c.changes
}
