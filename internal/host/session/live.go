package session

import (
	"context"
	"encoding/gob"
	"io"
	"slices"
	"sync"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/progress"
	"deckhand/internal/steps"
)

// View shows the Deck's screen until ctx ends: one picture for each value from wanted, taken only then.
// A viewer that asks late therefore misses frames, and never gets an old one.
func (s *Session) View(ctx context.Context, wanted <-chan struct{}, show func(api.LiveFrame)) error {
	_, err := Converse(ctx, s, api.View, api.None{}, show, wanted, Prompt, progress.Discard)
	return err
}

// ParseLive reads a step that takes no time, as a hand on a keyboard, mouse or pad makes them.
func ParseLive(line string) (steps.Step, error) {
	sequence, err := steps.ParseLine(line, "") // with no place, no message names the key
	if err != nil {
		return steps.Step{}, err
	}
	if len(sequence) != 1 || sequence[0].Duration != 0 || !sequence[0].Is(steps.Live) {
		return steps.Step{}, fault.New(fault.BadStep, "live input is one press, release or movement at a time").
			Fix("Use `deckhand input` for other steps.")
	}
	return sequence[0], nil
}

// Control forwards a person's input until ctx ends, and then lets go of all that it holds.
// A recording gets the steps that the Deck has taken, with the times at which they were sent.
func (s *Session) Control(
	ctx context.Context, request api.ControlRequest, input <-chan steps.Step, refused func(*fault.Error),
) error {
	type sentStep struct {
		at   time.Time
		step steps.Step
	}
	var mutex sync.Mutex
	var unanswered []sentStep
	var encoder *gob.Encoder
	send := func(agent io.Writer, step steps.Step) error {
		if encoder == nil {
			encoder = gob.NewEncoder(agent)
		}
		mutex.Lock()
		unanswered = append(unanswered, sentStep{time.Now(), step})
		mutex.Unlock()
		return encoder.Encode([]steps.Step{step})
	}
	hear := func(event api.ControlEvent) {
		mutex.Lock()
		sent := unanswered[0]
		unanswered = unanswered[1:]
		mutex.Unlock()
		if event.Played {
			s.playedLive(sent.at, sent.step)
		} else if event.Problem != nil {
			refused(event.Problem)
		}
	}
	_, err := Converse(ctx, s, api.Control, request, hear, input, send, progress.Discard)
	if held := s.heldLive(); len(held) > 0 {
		s.playedLive(time.Now(), steps.Step{Verb: steps.Set, Settings: steps.AtRest(held)})
	}
	return err
}

func (s *Session) playedLive(at time.Time, step steps.Step) {
	s.mutex.Lock()
	for _, setting := range step.Settings {
		s.held = slices.DeleteFunc(s.held, func(held steps.Setting) bool { return held.Control == setting.Control })
		if setting.Value != 0 {
			s.held = append(s.held, setting)
		}
	}
	s.mutex.Unlock()
	if recording := s.Recording(); recording != nil {
		recording.Add(at, step)
	}
}

func (s *Session) heldLive() []steps.Setting {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.held)
}
