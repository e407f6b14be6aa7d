//go:build linux

package frames

import (
	"testing"
	"time"
)

func TestWhatCountsAsADelay(t *testing.T) {
	none := []time.Duration{0, 0}
	before := reading{workers: none, stolen: none}
	for name, c := range map[string]struct {
		after reading
		want  time.Duration
	}{
		"nothing":                {reading{at: watchPeriod}, 0},
		"the main thread waited": {reading{at: watchPeriod, main: 200 * ms}, 200 * ms},
		"workers waited at once": {reading{at: watchPeriod, workers: []time.Duration{30 * ms, 40 * ms}}, 40 * ms},
		"a CPU was taken away":   {reading{at: watchPeriod, stolen: []time.Duration{0, 90 * ms}}, 90 * ms},
		"everything paused":      {reading{at: watchPeriod + 300*ms, stolen: []time.Duration{320 * ms, 320 * ms}}, 350 * ms},
		"only the agent waited":  {reading{at: watchPeriod + 300*ms, self: 300 * ms}, 0},
	} {
		if got := periodBetween(before, c.after).delay; got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestADelayCountsOnlyForTheStallThatItFallsIn(t *testing.T) {
	frames := endingAt(1000*ms, []time.Duration{200 * ms, 20 * ms, 580 * ms, 200 * ms})
	frames[0].end += 40 * ms // as it was reported
	periods := []period{
		{from: 160 * ms, to: 210 * ms, delay: 190 * ms, early: 190 * ms},
		{from: 700 * ms, to: 820 * ms, delay: 100 * ms},
	}
	want(t, machineTimes(tighten(frames), periods), map[int]time.Duration{0: 190 * ms, 2: 100 * ms, 3: 20 * ms})
}

func TestTheMainThreadsWorkIsNeverTheMachines(t *testing.T) {
	busy := period{to: 600 * ms, delay: 590 * ms, work: 120 * ms}
	want(t, machineTime(frame{end: 600 * ms, took: 600 * ms}, []period{busy}), 480*ms)
}
