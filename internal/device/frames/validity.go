//go:build linux

package frames

import (
	"cmp"
	"fmt"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
)

func invalid(format string, args ...any) *fault.Error {
	return fault.New(fault.MeasureFailed, "the run is invalid: "+format, args...)
}

func (r *recorder) checkAwake() error {
	if slept := timeAsleep() - r.slept; slept > 100*time.Millisecond {
		return invalid("the Deck slept for %s %s", slept.Round(100*time.Millisecond), r.when()).
			Fix("Measure again. If nobody put it to sleep, lengthen its sleep timer in Settings > Power.")
	}
	return nil
}

// check looks at the game's processes, and fails if they have not been running all along.
func (r *recorder) check() error {
	if err := r.checkAwake(); err != nil {
		return err
	}
	r.tree.update()
	if r.tree.frozen {
		return invalid("%s was frozen %s", r.name, r.when()).Fix("Run `deckhand input thaw`, and measure again.")
	}
	if len(r.tree.members) == 0 && r.run != nil { // its status is written a moment later
		time.Sleep(100 * time.Millisecond)
	}
	return r.ended(r.when())
}

func (r *recorder) checkFocus() error {
	if !r.focused {
		return nil
	}
	v, err := r.screen.view()
	if err != nil || r.hasFocus(v) {
		return err
	}
	lost := invalid("%s lost the focus %s", r.name, r.when()).
		Fix("Leave Steam's menus and other windows alone while it is measured, and measure again.")
	// A game's window goes before its process does.
	time.Sleep(300 * time.Millisecond)
	if err := r.check(); err != nil {
		return err
	}
	return lost
}

func (r *recorder) conditionsIn(v view) api.Conditions {
	c := r.machine.conditions()
	c.RefreshHz = r.screen.refreshHz(v)
	if r.screen.compositor != nil {
		c.FrameLimiter = r.steam.FrameLimiter()
	}
	return c
}

// checkConditions fails if they are no longer those of the start.
func (r *recorder) checkConditions() error {
	if r.start == 0 {
		return nil
	}
	v, err := r.screen.view()
	if err != nil {
		return err
	}
	describe := func(c api.Conditions) [4][2]string {
		return [4][2]string{
			{"refresh rate", fmt.Sprint(c.RefreshHz, " Hz")},
			{"frame limit", cmp.Or(string(c.FrameLimiter), "unknown")},
			{"power limit", fmt.Sprint(c.PowerLimit, " W")},
			{"power supply", c.Power},
		}
	}
	after := describe(r.conditionsIn(v))
	for i, before := range describe(r.conditions) {
		if before != after[i] {
			return invalid("the %s changed from %s to %s during the measurement", before[0], before[1], after[i][1]).
				Fix("Leave it as it is, and measure again.")
		}
	}
	return nil
}
