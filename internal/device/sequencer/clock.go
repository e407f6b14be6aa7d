//go:build linux

package sequencer

import (
	"context"
	"syscall"
	"time"

	"deckhand/internal/pause"
)

// clock keeps a sequence to its plan: each moment is reckoned from the last planned one, so lateness never adds up.
type clock struct {
	start, plan time.Time
	timed       bool // time has been planned since the last resume
}

func startClock() clock {
	now := time.Now()
	return clock{start: now, plan: now}
}

func (c *clock) advance(ctx context.Context, by time.Duration) error {
	c.plan, c.timed = c.plan.Add(by), true
	return sleepUntil(ctx, c.plan)
}

// resume goes on with the plan from now.
func (c *clock) resume() { c.plan, c.timed = time.Now(), false }

// sleepUntil leaves the last stretch to the kernel, as Go's timers can be a millisecond late.
func sleepUntil(ctx context.Context, moment time.Time) error {
	if coarse := time.Until(moment) - 2*time.Millisecond; coarse > 0 {
		_ = pause.For(ctx, coarse)
	}
	for left := time.Until(moment); left > 0 && ctx.Err() == nil; left = time.Until(moment) {
		span := syscall.NsecToTimespec(int64(left))
		_ = syscall.Nanosleep(&span, nil)
	}
	return context.Cause(ctx)
}
