package mcp

import (
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/host/drive"
	"deckhand/internal/steps"
)

// Longer than this between two calls, with nothing held, was the model thinking rather than the game loading.
const maxIdle = 10 * time.Second

// diary is what has been played on a Deck since the last launch, in the screen's pixels.
type diary struct {
	mutex           sync.Mutex
	id              string // empty until a client is told of it
	args            []string
	sequence        []steps.Step
	since           time.Time // the end of the last steps
	holding, frozen bool
}

func (c *call) launched(args []string) {
	if d, err := c.deck(); err == nil {
		d.diary.mutex.Lock()
		defer d.diary.mutex.Unlock()
		d.diary.id = ""
		d.diary.args, d.diary.sequence, d.diary.since, d.diary.holding, d.diary.frozen = args, nil, time.Now(), false, false
	}
}

// note adds the steps of a call that were done. Looks are left out, and so are freezes, with the time that they lasted.
func (y *diary) note(done []steps.Step, seen *sight, start time.Time, result drive.Result, failure error) {
	last, _ := seen.views()
	y.mutex.Lock()
	defer y.mutex.Unlock()
	done = slices.DeleteFunc(slices.Clone(done), func(step steps.Step) bool { return step.Verb == steps.Screenshot })
	if len(done) == 0 || len(y.sequence) > steps.MaxSteps {
		return
	}
	gap := min(start.Sub(y.since), steps.MaxWait).Round(50 * time.Millisecond)
	if !y.holding {
		gap = min(gap, maxIdle)
	}
	waitsAnyway := done[0].Verb == steps.WaitLog || done[0].Verb == steps.WaitImage
	if gap > 0 && !y.since.IsZero() && !y.frozen && (y.holding || !waitsAnyway) {
		y.sequence = append(y.sequence, steps.Step{Verb: steps.Wait, Duration: gap})
	} else if waitsAnyway && !y.frozen { // which the time between the calls may have helped
		done[0].Within = min(done[0].Within+max(0, gap).Truncate(time.Second), steps.MaxWait)
	}
	call := len(y.sequence)
	for _, step := range done {
		step.Place = fmt.Sprint(call, step.Place) // as each call counts its steps from 1
		if step.Verb == steps.MoveTo && last != nil && step.Width == last.screen.X && step.Height == last.screen.Y {
			step.Width, step.Height = 0, 0
		}
		if step.Verb != steps.Freeze && step.Verb != steps.Thaw {
			y.sequence = append(y.sequence, step)
		}
	}
	if failure != nil && result.Held == 0 && slices.ContainsFunc(done, func(step steps.Step) bool { return step.Verb == steps.Set }) {
		y.sequence = append(y.sequence, steps.Step{Verb: steps.Release})
	}
	y.since, y.holding, y.frozen = time.Now(), result.Held > 0, result.Frozen
}

// name is what a client calls this recording, so that it never saves that of a later launch by mistake.
func (y *diary) name() string {
	y.mutex.Lock()
	defer y.mutex.Unlock()
	if y.id == "" {
		y.id = rand.Text()[:10]
	}
	return y.id
}

// read gives the launch's arguments and the steps since. The name may be empty, for whichever recording this is.
func (y *diary) read(name string) ([]string, []steps.Step, error) {
	y.mutex.Lock()
	defer y.mutex.Unlock()
	if name != "" && name != y.id {
		return nil, nil, fault.New(fault.Usage, "this Deck has no recording %.40q: one lasts until the next launch, or until the server ends", name).
			Fix("Call launch, play with input, and then save.")
	}
	return y.args, slices.Clone(y.sequence), nil
}
