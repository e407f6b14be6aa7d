//go:build linux

package sequencer

import (
	"time"

	"deckhand/internal/api"
)

// reportSteps tells the caller of each step that is done. It sends in the background, so that a slow link
// does not upset the plan.
func (s *sequence) reportSteps() (done func(index int), flush func()) {
	if !s.ReportSteps {
		return func(int) {}, func() {}
	}
	queue := make(chan *api.StepDone, len(s.Steps))
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		for step := range queue {
			s.emit(api.InputEvent{Done: step})
		}
	}()
	found := 0
	return func(index int) {
		step := &api.StepDone{Index: index, After: time.Since(s.start)}
		if found < len(s.result.Found) {
			step.Found = new(s.result.Found[found])
			found++
		}
		queue <- step
	}, func() { close(queue); <-sent }
}
