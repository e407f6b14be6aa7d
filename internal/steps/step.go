// Package steps is the small language in which input is written: on the command
// line, over MCP, in flow files and recordings, and in ElfDeckAI's FIFOs.
package steps

import (
	"fmt"
	"regexp"
	"time"
)

// Verb is what a step does.
type Verb uint8

// The verbs. Each names the fields of Step that it uses.
const (
	Set        Verb = iota + 1 // Settings, and they stay
	Tap                        // Settings for Duration, then back to rest
	Type                       // Text
	Move                       // X and Y, relative, spread over Duration
	MoveTo                     // X and Y, of a screen of Width and Height if those are given
	Scroll                     // X and Y, in notches: right and up
	Release                    // everything in Scope
	Wait                       // Duration
	WaitLog                    // Text, a regular expression, Within
	WaitStill                  // for Duration, Within
	WaitChange                 // Within
	WaitImage                  // Text, a file's name, Within
	Screenshot                 // Text, a file's name
	Freeze
	Thaw
)

// Step is one checked instruction.
type Step struct {
	Verb          Verb
	Settings      []Setting // in the order of pressing
	Duration      time.Duration
	Within        time.Duration
	X, Y          int
	Width, Height int
	Text          string
	Scope         Scope

	Source string // as it was written, without typed text, which may be a secret
	Place  string // where, for messages: "step 3", "boss.flow:12"
}

// Acts reports whether the step does something to the machine, rather than waiting or looking.
func (s Step) Acts() bool { return s.Verb < Wait || s.Verb == Freeze || s.Verb == Thaw }

// Mistake is an error together with the step that it belongs to.
type Mistake struct {
	Place, Source string
	Err           error
}

func (m *Mistake) Error() string { return fmt.Sprintf("%s (%.80s): %v", m.Place, m.Source, m.Err) }

func (m *Mistake) Unwrap() error { return m.Err }

// Blame names the step in an error.
func (s Step) Blame(err error) error {
	if s.Place == "" {
		return err
	}
	return &Mistake{s.Place, s.Source, err}
}

// Baselines marks the steps before which the screen is taken for a `wait change`: the start of the
// input that leads straight up to it, as the change has often come by the time that a tap has ended.
func Baselines(sequence []Step) map[int]bool {
	marked := map[int]bool{}
	for i, step := range sequence {
		if step.Verb != WaitChange {
			continue
		}
		// A click or a drag has waits of its own.
		for i > 0 && (sequence[i-1].Acts() || sequence[i-1].Verb == Wait && sequence[i-1].Place == sequence[i].Place) {
			i--
		}
		marked[i] = true
	}
	return marked
}

// Scope is what a Release lets go of.
type Scope uint8

// The scopes.
const (
	Everything Scope = iota
	AllKeys
	AllOfPad
	PadAxes // sticks, triggers and D-pad
	AllOfMouse
)

// Covers reports whether a control is in the scope.
func (s Scope) Covers(c Control) bool {
	switch s {
	case AllKeys:
		return c.Device == Keyboard
	case AllOfPad:
		return c.Device == Pad
	case PadAxes:
		return c.Device == Pad && (c.Axis || c.OnDPad())
	case AllOfMouse:
		return c.Device == Mouse
	}
	return true
}

// The limits and defaults of the language.
const (
	MaxTap           = 5 * time.Second
	MaxWait          = time.Hour
	MaxText          = 10_000 // characters in one step
	MaxSteps         = 100_000
	DefaultTap       = 120 * time.Millisecond // several frames, even at 30 a second
	DefaultClick     = 100 * time.Millisecond
	DefaultDrag      = 300 * time.Millisecond
	DefaultStill     = 500 * time.Millisecond
	DefaultWithin    = 10 * time.Second
	DefaultHoldLimit = time.Minute // how long a hold or a freeze outlives its sequence
	maxMove          = 10_000
	maxScreen        = 20_000
	maxNotches       = 120
)

// Pattern compiles the Text of a WaitLog, which parsing has checked.
func (s Step) Pattern() (*regexp.Regexp, error) { return regexp.Compile(s.Text) }
