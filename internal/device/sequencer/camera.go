//go:build linux

package sequencer

import (
	"context"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/screen"
	"deckhand/internal/steps"
)

const (
	// Input that follows a capture waits this long at most for the pixels to be taken.
	grabGrace = 25 * time.Millisecond
	// A capture inside a sequence is late after three frames, and one on its own after a second.
	lateInSequence, lateAlone = 50 * time.Millisecond, time.Second
	framesInFlight            = 4
)

// camera takes a sequence's captures in order, beside its input, so that a slow one does not upset the plan.
type camera struct {
	*sequence
	fail context.CancelCauseFunc

	last    *grab
	emitted chan struct{} // closed when the last screenshot has gone out
	room    chan struct{}
}

// grab is a capture that has been asked for.
type grab struct {
	asked time.Time
	done  chan struct{}
	frame *screen.Frame
	err   error
}

// grab starts a capture, after the last one and after ready.
func (c *camera) grab(ctx context.Context, ready func()) *grab {
	before, g := c.last, &grab{asked: time.Now(), done: make(chan struct{})}
	c.last = g
	go func() {
		defer close(g.done)
		if before != nil {
			<-before.done
		}
		ready()
		g.frame, g.err = c.screen.Capture(ctx, !c.Shot.GameOnly)
	}()
	return g
}

// giveWay lets the last capture happen before the screen is changed: briefly, or however long it takes.
func (c *camera) giveWay(ctx context.Context, patient bool) {
	if c.last == nil {
		return
	}
	var grace <-chan time.Time
	if !patient {
		grace = time.After(time.Until(c.last.asked.Add(grabGrace)))
	}
	select {
	case <-c.last.done:
	case <-grace:
	case <-ctx.Done():
	}
}

// shoot starts a screenshot, which goes out as an event.
func (c *camera) shoot(ctx context.Context, step steps.Step) {
	if c.room == nil {
		c.room = make(chan struct{}, framesInFlight)
	}
	planned, before, emitted := c.plan, c.emitted, make(chan struct{})
	c.emitted = emitted
	g := c.grab(ctx, func() { c.room <- struct{}{} })
	go func() {
		defer close(emitted)
		<-g.done
		capture, err := c.develop(g, step.Text, planned)
		if before != nil {
			<-before
		}
		if err != nil {
			c.fail(step.Blame(err))
		} else {
			c.emit(api.InputEvent{Capture: &capture})
		}
		<-c.room
	}()
}

func (c *camera) develop(g *grab, name string, planned time.Time) (capture api.Capture, err error) {
	if g.err != nil {
		return capture, g.err
	}
	capture, err = g.frame.Encode(name, c.Shot)
	capture.At = planned.Sub(c.start)
	if late := g.frame.Taken.Sub(planned); late > lateAlone || late > lateInSequence && len(c.Steps) > 1 {
		capture.Late = late
	}
	return capture, err
}

func (c *camera) finish() {
	if c.emitted != nil {
		<-c.emitted
	}
}
