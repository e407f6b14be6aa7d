package steps

import (
	"math"
	"slices"
)

// Device is the keyboard, the pad or the mouse.
type Device uint8

// The devices.
const (
	Keyboard Device = iota
	Pad
	Mouse
)

// Control is a key, button or axis, by its evdev code.
type Control struct {
	Device Device
	Axis   bool
	Code   uint16
}

// Setting puts a control somewhere. At rest every control is 0, and a button that is down is 1.
// Axes have an Xbox 360 pad's ranges: sticks -32768 to 32767 with up negative, triggers 0 to 255, the hat -1 to 1.
type Setting struct {
	Control
	Value int32
}

// Pressed reports whether the setting takes its control away from rest.
func (s Setting) Pressed() bool { return s.Value != 0 }

// AtRest undoes settings, the last first.
func AtRest(settings []Setting) (rest []Setting) {
	for _, setting := range slices.Backward(settings) {
		rest = append(rest, Setting{Control: setting.Control})
	}
	return rest
}

// The pad's axes.
var (
	LeftX        = Control{Pad, true, 0}
	LeftY        = Control{Pad, true, 1}
	LeftTrigger  = Control{Pad, true, 2}
	RightX       = Control{Pad, true, 3}
	RightY       = Control{Pad, true, 4}
	RightTrigger = Control{Pad, true, 5}
	HatX         = Control{Pad, true, 0x10}
	HatY         = Control{Pad, true, 0x11}
)

// Steps press the D-pad's directions as four buttons. Whoever holds them works out the hat.
var (
	DPadUp    = Control{Pad, false, 0x220}
	DPadDown  = Control{Pad, false, 0x221}
	DPadLeft  = Control{Pad, false, 0x222}
	DPadRight = Control{Pad, false, 0x223}
)

// OnDPad reports whether the control is one of the four directions.
func (c Control) OnDPad() bool {
	return c.Device == Pad && c.Code >= DPadUp.Code && c.Code <= DPadRight.Code
}

const fullTrigger = 255

func padButton(code uint16) Setting { return Setting{Control{Pad, false, code}, 1} }

// X and Y go by their letters, as on a real 360 pad, although the kernel calls them north and west.
var padButtons = map[string]Setting{
	"a": padButton(0x130), "b": padButton(0x131), "x": padButton(0x133), "y": padButton(0x134),
	"lb": padButton(0x136), "l1": padButton(0x136), "rb": padButton(0x137), "r1": padButton(0x137),
	"select": padButton(0x13a), "back": padButton(0x13a), "view": padButton(0x13a),
	"start": padButton(0x13b), "menu": padButton(0x13b),
	"guide": padButton(0x13c), "home": padButton(0x13c),
	"l3": padButton(0x13d), "r3": padButton(0x13e),
	"l2": {LeftTrigger, fullTrigger}, "lt": {LeftTrigger, fullTrigger},
	"r2": {RightTrigger, fullTrigger}, "rt": {RightTrigger, fullTrigger},
	"up": {DPadUp, 1}, "down": {DPadDown, 1}, "left": {DPadLeft, 1}, "right": {DPadRight, 1},
}

func mouseButton(code uint16) Setting { return Setting{Control{Mouse, false, code}, 1} }

var mouseButtons = map[string]Setting{
	"left": mouseButton(0x110), "right": mouseButton(0x111), "middle": mouseButton(0x112),
}

var (
	sticks   = map[string][2]Control{"left": {LeftX, LeftY}, "right": {RightX, RightY}}
	triggers = map[string]Control{"left": LeftTrigger, "right": RightTrigger}
)

func stickValue(percent int) int32 {
	if percent < 0 {
		return int32(math.Round(float64(percent) * 32768 / 100))
	}
	return int32(math.Round(float64(percent) * 32767 / 100))
}

func triggerValue(percent int) int32 { return int32(math.Round(float64(percent) * fullTrigger / 100)) }
