package session

import (
	"fmt"
	"slices"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/steps"
)

const (
	maxTimedSteps = 500_000 // about an hour of a mouse and a stick that never rest
	// Longer than this between two sequences, with nothing held, was an agent thinking rather than the game loading.
	maxIdle = 10 * time.Second
)

// Played is one launch of a recording.
type Played struct {
	Args   []string
	Steps  []steps.Step
	Ending *api.Ending // nil while the game runs
}

type recordedLaunch struct {
	args  []string
	start time.Time

	timed []steps.Timed // what a person played

	sequence        []steps.Step // what an agent played
	lastSequence    time.Time    // when it ended
	holding, frozen bool

	ending       *api.Ending
	length       time.Duration
	ended        chan struct{}
	stopWatching func()
}

// Add records a step of a person's, which the Deck has taken.
func (r *Recording) Add(at time.Time, step steps.Step) {
	r.change(func(last *recordedLaunch) {
		r.full = r.full || len(last.timed) >= maxTimedSteps
		if !r.full {
			last.add(at, step)
		}
	})
}

func (l *recordedLaunch) add(at time.Time, step steps.Step) {
	l.timed = append(l.timed, steps.Timed{At: max(0, at.Sub(l.start)), Step: step})
}

// Sequence is the steps that one call got done, and how it left the Deck.
type Sequence struct {
	Steps           []steps.Step
	Start           time.Time
	Holding, Frozen bool
	Failed          bool // at which the Deck let go of what it held
}

// AddSequence records an agent's steps. Screenshots are left out, and so are freezes, with the time that they lasted.
func (r *Recording) AddSequence(played Sequence) {
	done := slices.DeleteFunc(slices.Clone(played.Steps), func(step steps.Step) bool {
		return step.Is(steps.WritesFile)
	})
	r.change(func(last *recordedLaunch) {
		afterEnd := last.ending != nil && played.Start.Sub(last.start) > last.length
		if afterEnd && last.ending.Closed && steps.Any(done, steps.Presses) { // somebody else has launched it since
			last, afterEnd = r.begin(nil), false
			last.start = time.Time{}
		}
		r.full = r.full || len(last.sequence) > steps.MaxSteps
		if len(done) > 0 && !r.full && !afterEnd {
			last.addSequence(done, played)
		}
	})
}

func (l *recordedLaunch) addSequence(done []steps.Step, played Sequence) {
	since := l.start
	if !l.lastSequence.IsZero() {
		since = l.lastSequence
	}
	gap := min(played.Start.Sub(since), steps.MaxWait).Round(50 * time.Millisecond)
	if !l.holding {
		gap = min(gap, maxIdle)
	}
	waitsAnyway := done[0].Is(steps.Finds)
	switch {
	case l.frozen || gap <= 0:
	case !since.IsZero() && (l.holding || !waitsAnyway):
		l.sequence = append(l.sequence, steps.Step{Verb: steps.Wait, Duration: gap})
	case waitsAnyway: // which the time between the calls may have helped
		done[0].Within = min(done[0].Within+gap.Truncate(time.Second), steps.MaxWait)
	}

	call := len(l.sequence)
	for _, step := range done {
		step.Place = fmt.Sprint(call, step.Place) // as each call counts its steps from 1
		if !step.Is(steps.Freezes | steps.Thaws) {
			l.sequence = append(l.sequence, step)
		}
	}
	holds := func(step steps.Step) bool { return step.Verb == steps.Set }
	if played.Failed && !played.Holding && slices.ContainsFunc(done, holds) {
		l.sequence = append(l.sequence, steps.Step{Verb: steps.Release})
	}
	l.lastSequence, l.holding, l.frozen = time.Now(), played.Holding, played.Frozen
}

func (l *recordedLaunch) end(ending api.Ending) {
	if l.ending == nil {
		l.ending, l.length = &ending, time.Since(l.start)-ending.Ago
		close(l.ended)
	}
}

func (l *recordedLaunch) played() Played {
	timed := slices.Clone(l.timed)
	if l.ending != nil && timed != nil {
		timed = l.untilEnd(timed)
		if len(timed) > 0 && timed[len(timed)-1].At < l.length { // it ran on after the last input
			timed = append(timed, steps.Timed{At: l.length, Step: steps.Step{Verb: steps.Wait}})
		}
	}
	sequence := slices.Concat(l.sequence, steps.Transcribe(timed))
	noWait := func(step steps.Step) bool { return step.Verb == steps.Wait && step.Duration == 0 }
	return Played{l.args, slices.DeleteFunc(sequence, noWait), l.ending}
}

// untilEnd drops the input that came after the game had gone. A game that quits by itself may do so
// a little sooner in a replay, so the pointer's moves after the last press go too.
func (l *recordedLaunch) untilEnd(timed []steps.Timed) []steps.Timed {
	var lastPress time.Duration
	for _, t := range timed {
		if t.At <= l.length && t.Step.Is(steps.Presses) && len(t.Step.Settings) > 0 {
			lastPress = t.At
		}
	}
	if l.ending.Closed {
		lastPress = l.length
	}
	return slices.DeleteFunc(timed, func(t steps.Timed) bool { return t.At > lastPress && t.Step.Is(steps.Presses) })
}
