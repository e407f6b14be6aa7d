package steps

import (
	"strings"

	"deckhand/internal/fault"
)

// MaxFIFOLine counts the newline.
const MaxFIFOLine = 200

// absoluteUnits is the size of the screen in an ElfMouse `moveto` that gives none.
const absoluteUnits = 32768

// FIFO is the name of the device's daemon and pipe in ElfDeckAI.
func (d Device) FIFO() string {
	return [...]string{Keyboard: "elfkey", Pad: "elfpad", Mouse: "elfmouse"}[d]
}

// ParseFIFO reads a line of ElfDeckAI's FIFO for a device: the device's own verbs, and a short wait.
// Its `quit` lets go of the device, which stays for the other FIFOs and the agent.
func ParseFIFO(device Device, line string) ([]Step, error) {
	if len(line) >= MaxFIFOLine || strings.TrimSpace(line) == "" {
		return nil, fault.New(fault.BadStep, "a line has 1 to %d characters", MaxFIFOLine-1)
	}
	grammar := phrasesWith(0).after(deviceWords[device] + " ")
	grammar["quit"] = grammar["release"]
	grammar["wait"] = readWait(MaxTap)
	switch device {
	case Keyboard:
		delete(grammar, "press") // a line meant for the pad
	case Mouse:
		grammar["moveto"] = func(w *Words) []Step {
			point := readPoint(w, absoluteUnits)
			point.Width, point.Height = absoluteUnits, absoluteUnits
			return inScreen(w, point)
		}
	}
	return grammar.Parse(line, device.FIFO())
}
