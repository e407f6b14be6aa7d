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
	done := slices.DeleteFunc(slices.Clone(played.Steps), func(step steps.Step) bool { return step.Verb == steps.Screenshot })
	r.change(func(last *recordedLaunch) {
		afterEnd := last.ending != nil && played.Start.Sub(last.start) > last.length
		if afterEnd && last.ending.Closed && slices.ContainsFunc(done, presses) { // somebody else has launched it since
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
	waitsAnyway := done[0].Verb == steps.WaitLog || done[0].Verb == steps.WaitImage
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
		if step.Verb != steps.Freeze && step.Verb != steps.Thaw {
			l.sequence = append(l.sequence, step)
		}
	}
	if played.Failed && !played.Holding && slices.ContainsFunc(done, func(step steps.Step) bool { return step.Verb == steps.Set }) {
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
		// No input reached a game that had gone. A replay may end a little sooner, so the pointer's last moves go too.
		timed = slices.DeleteFunc(timed, func(t steps.Timed) bool { return t.At > l.length && presses(t.Step) })
		for i := len(timed) - 1; i >= 0 && !(presses(timed[i].Step) && timed[i].Step.Verb == steps.Set); i-- {
			if verb := timed[i].Step.Verb; !l.ending.Closed && (verb == steps.Move || verb == steps.MoveTo) {
				timed = slices.Delete(timed, i, i+1)
			}
		}
		timed = append(timed, steps.Timed{At: l.length, Step: steps.Step{Verb: steps.Wait}}) // it ran until then
	}
	sequence := slices.Concat(l.sequence, steps.Transcribe(timed))
	noWait := func(step steps.Step) bool { return step.Verb == steps.Wait && step.Duration == 0 }
	return Played{l.args, slices.DeleteFunc(sequence, noWait), l.ending}
}

func presses(step steps.Step) bool {
	lifts := step.Verb == steps.Set && !slices.ContainsFunc(step.Settings, func(s steps.Setting) bool { return s.Value != 0 })
	return step.Verb < steps.Release && !lifts
}
