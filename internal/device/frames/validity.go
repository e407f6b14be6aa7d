//go:build linux

package frames

import (
	"cmp"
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
	if len(r.tree.members) == 0 && r.run != nil && r.start == 0 { // that may have been a splash screen
		r.tree = treeOf(r.run.Processes())
		if record := r.run.Record(); record.Ending == nil && !record.Failed() {
			return nil
		}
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

// checkFrames fails if the game drew nothing, or has stopped for good.
func (r *recorder) checkFrames(frames []frame, drawing bool, recording api.Recording) error {
	const hung = "It has hung, or draws only when something changes. `deckhand logs` shows what it printed."
	if len(frames) == 0 && !drawing && recording.Conditions.Source == api.SourceMangoHud {
		// It was drawing as the log began, and an old MangoHud writes nothing of a game that hangs.
		return fault.New(fault.MeasureFailed, "%s stopped showing frames during the measurement", r.name).Fix(hung)
	}
	if len(frames) == 0 {
		return fault.New(fault.NoFrames, "%s showed no frames in %.1f s, by the source %s", r.name,
			recording.Elapsed.Seconds(), recording.Conditions.Source).
			Fix("Check that it draws all the time, and is not still loading: a longer --warmup waits for that.")
	}
	if !drawing {
		return fault.New(fault.MeasureFailed, "%s stopped showing frames %.1f s into the measurement", r.name,
			(frames[len(frames)-1].end - r.start).Seconds()).Fix(hung)
	}
	return nil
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
	was, is := r.conditions, r.conditionsIn(v)
	changed := func(what string, from, to any, unit string) error {
		if from == to {
			return nil
		}
		return invalid("the %s changed from %v%s to %v%s during the measurement", what, from, unit, to, unit).
			Fix("Leave it as it is, and measure again.")
	}
	return cmp.Or(
		changed("refresh rate", was.RefreshHz, is.RefreshHz, " Hz"),
		changed("frame limit", cmp.Or(was.FrameLimiter, "unknown"), cmp.Or(is.FrameLimiter, "unknown"), ""),
		changed("power limit", was.PowerLimit, is.PowerLimit, " W"),
		changed("power supply", was.Power, is.Power, ""),
	)
}
