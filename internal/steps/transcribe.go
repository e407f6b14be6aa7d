package steps

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"
)

// Timed is a step, and when it was played.
type Timed struct {
	At   time.Duration // from the start of the recording
	Step Step
}

const (
	resolution   = 10 * time.Millisecond // of the times that are written
	stickWindow  = 20 * time.Millisecond // of a stick's positions within this, about a frame, the last stands for all
	cursorWindow = 100 * time.Millisecond
	stickSlack   = 1.5 // percent that a stick may stray from where it was last written
)

// Transcribe turns play into a short sequence with the same effect, for Format to write. A press and its release become
// one timed step, a stick's tremor and most of a pointer's path are left out, and waits keep everything at its time.
// Steps may set any controls, even one axis at a time, and need not be in order.
func Transcribe(played []Timed) (sequence []Step) {
	played = slices.Clone(played)
	slices.SortStableFunc(played, func(a, b Timed) int { return cmp.Compare(a.At, b.At) })
	moves, holding := dropJitter(thin(separate(played)))
	var clock time.Duration
	for i := 0; i < len(moves); i++ {
		step := moves[i].Step
		gap := moves[i].At.Round(resolution) - clock
		if i+1 < len(moves) && undoes(moves[i+1].Step, step) && moves[i+1].At-moves[i].At < MaxTap-resolution {
			step.Verb = Tap
			step.Duration = max(resolution, moves[i+1].At.Round(resolution)-moves[i].At.Round(resolution))
			i++
			// Without a wait, the player would put a longer gap of its own between two taps.
			last := len(sequence) - 1
			if last >= 0 && sequence[last].Verb == Tap && slices.Equal(sequence[last].Settings, step.Settings) {
				gap = max(gap, resolution)
			}
		}
		for ; gap > 0; gap -= MaxWait {
			sequence = append(sequence, Step{Verb: Wait, Duration: min(gap, MaxWait)})
			clock += min(gap, MaxWait)
		}
		sequence = append(sequence, step)
		clock += step.Duration
	}
	if holding {
		sequence = append(sequence, Step{Verb: Release})
	}
	return sequence
}

// separate gives each button, trigger and whole stick a step of its own.
func separate(played []Timed) (moves []Timed) {
	values := map[Control]int32{}
	for _, timed := range played {
		timed.Step.Place = ""
		if timed.Step.Verb != Set {
			moves = append(moves, timed)
			continue
		}
		for _, setting := range timed.Step.Settings {
			values[setting.Control] = setting.Value
			settings := []Setting{setting}
			for _, axes := range sticks {
				if setting.Control == axes[0] || setting.Control == axes[1] {
					settings = []Setting{{axes[0], values[axes[0]]}, {axes[1], values[axes[1]]}}
				}
			}
			if len(settings) == 2 || setting.Name() != "" {
				moves = append(moves, Timed{timed.At, Step{Verb: Set, Settings: settings}})
			}
		}
	}
	return moves
}

// thin keeps one motion in each window, and the one before each button, which therefore acts where it did.
func thin(moves []Timed) []Timed {
	type track struct {
		verb Verb
		Control
	}
	type window struct {
		start time.Duration
		last  int
	}
	windows := map[track]window{}
	for i := range moves {
		step := &moves[i].Step
		on := track{verb: step.Verb}
		length := stickWindow
		switch {
		case step.Verb == Set && step.Settings[0].Axis:
			on.Control = step.Settings[0].Control
		case step.Verb == MoveTo:
			length = cursorWindow
		case step.Verb != Move || step.Duration > 0:
			clear(windows)
			continue
		}
		w, open := windows[on]
		if !open || moves[i].At-w.start >= length {
			windows[on] = window{moves[i].At, i}
			continue
		}
		before := &moves[w.last].Step
		if step.Verb == Move {
			step.X, step.Y = step.X+before.X, step.Y+before.Y
		}
		before.Verb = 0 // dropped below
		windows[on] = window{w.start, i}
	}
	return slices.DeleteFunc(moves, func(move Timed) bool { return move.Step.Verb == 0 })
}

// dropJitter leaves out what changes nothing or next to nothing, and reports whether anything is held at the end.
func dropJitter(moves []Timed) (kept []Timed, holding bool) {
	written := map[Control]float64{}
	for _, move := range moves {
		step := move.Step
		changes := step.Verb != Set
		if step.Verb == Release {
			maps.DeleteFunc(written, func(c Control, _ float64) bool { return step.Scope.Covers(c) })
		}
		if changes {
			kept = append(kept, move)
			continue
		}
		for _, setting := range step.Settings {
			to, from := setting.level(), written[setting.Control]
			atEnd := math.Round(to) != from && (math.Round(to) == 0 || math.Abs(math.Round(to)) == 100)
			changes = changes || atEnd || math.Abs(to-from) > stickSlack
		}
		if !changes {
			continue
		}
		for _, setting := range step.Settings {
			written[setting.Control] = math.Round(setting.level())
		}
		kept = append(kept, move)
	}
	for _, level := range written {
		holding = holding || level != 0
	}
	return kept, holding
}

// level is how far a control is from rest, in percent.
func (s Setting) level() float64 {
	if s.Axis {
		return s.percent()
	}
	return 100 * float64(s.Value)
}

func undoes(next, step Step) bool {
	away := func(s Setting) bool { return math.Round(s.level()) != 0 }
	return step.Verb == Set && next.Verb == Set && next.Settings[0].Control == step.Settings[0].Control &&
		slices.ContainsFunc(step.Settings, away) && !slices.ContainsFunc(next.Settings, away)
}
