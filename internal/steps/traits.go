package steps

import (
	"slices"
	"time"
)

// Trait is something that is true of a step. Other packages ask for traits, so that a new verb changes none of them.
type Trait uint32

// The traits, which combine with |.
const (
	Acts       Trait = 1 << iota // does something to the machine, rather than only waiting or looking
	Presses                      // sends input, other than letting go
	Live                         // can come from a person in the live view, if it has no Duration
	Checks                       // waits on a condition, and fails if that is not met Within its time
	Finds                        // the condition is that something is there, whenever it came; flows can `expect` it
	Captures                     // takes pictures of the screen
	NeedsGame                    // reads the game's log, or acts on its processes
	Freezes                      // pauses the game
	Thaws                        // resumes it
	ReadsFile                    // Text names a picture to look for
	WritesFile                   // Text names a screenshot to save
	ReadsText                    // the host looks for Label on the screen
	HasPoint                     // X and Y are a place on the screen

	UsesKeyboard
	UsesPad
	UsesMouse   // buttons, wheel and relative motion
	UsesPointer // absolute motion
	TypesText   // Text is typed
)

// Is reports whether the step has any of the traits. Its settings add the devices that they use.
func (s Step) Is(traits Trait) bool {
	has := verbs[s.Verb].traits
	if s.Verb == Set && !slices.ContainsFunc(s.Settings, Setting.Pressed) {
		has &^= Presses
	}
	for _, setting := range s.Settings {
		has |= [...]Trait{Keyboard: UsesKeyboard, Pad: UsesPad, Mouse: UsesMouse}[setting.Device]
	}
	return has&traits != 0
}

// Any reports whether any step of a sequence has any of the traits.
func Any(sequence []Step, traits Trait) bool {
	return slices.ContainsFunc(sequence, func(s Step) bool { return s.Is(traits) })
}

// Plays reports whether a step is in vain without a game. Letting go, thawing and screenshots are not.
func (s Step) Plays() bool { return s.Is(Presses|Checks|Freezes) || s.Verb == Wait }

// ActsAsItEnds reports whether a game answers a step only once it is over, as buttons on a screen do a click.
func (s Step) ActsAsItEnds() bool {
	return s.Verb == ClickText || s.Is(UsesMouse) && (s.Verb == Tap || s.Verb == Set && !s.Is(Presses))
}

// IsTimedPlay reports whether a step is of the kind that steers a game, rather than choosing in a menu.
func (s Step) IsTimedPlay() bool {
	const longestTap = 350 * time.Millisecond
	onStick := slices.ContainsFunc(s.Settings, func(setting Setting) bool { return setting.Axis })
	return s.Verb == Set && slices.ContainsFunc(s.Settings, Setting.Pushed) || s.Verb == Move || s.Verb == Tap && (s.Duration > longestTap || onStick)
}

// HeldAfter gives the controls that are away from rest after a step, in the order of pressing.
func HeldAfter(held []Setting, step Step) []Setting {
	switch step.Verb {
	case Release:
		return slices.DeleteFunc(held, func(s Setting) bool { return step.Scope.Covers(s.Control) })
	case Set, Tap:
		for _, setting := range step.Settings {
			held = slices.DeleteFunc(held, func(other Setting) bool { return other.Control == setting.Control })
			if setting.Pressed() && step.Verb == Set {
				held = append(held, setting)
			}
		}
	}
	return held
}

// Pushed is Pressed, but for the little that a stick strays when nobody touches it.
func (s Setting) Pushed() bool {
	const deadZone = 15 // percent
	return max(s.level(), -s.level()) > deadZone
}
