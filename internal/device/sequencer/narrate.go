//go:build linux

package sequencer

import (
	"time"

	"deckhand/internal/api"
)

// narrator tells the caller of each step that is done, from the side, so that a slow link does not upset the plan.
func (s *sequence) narrator() (done func(index int), flush func()) {
	if !s.Narrate {
		return func(int) {}, func() {}
	}
	queue, sent, found := make(chan *api.StepDone, len(s.Steps)), make(chan struct{}), 0
	go func() {
		defer close(sent)
		for step := range queue {
			s.emit(api.InputEvent{Done: step})
		}
	}()
	return func(index int) {
		step := &api.StepDone{Index: index, After: time.Since(s.start)}
		if found < len(s.result.Found) {
			step.Found, found = new(s.result.Found[found]), found+1
		}
		queue <- step
	}, func() { close(queue); <-sent }
}
