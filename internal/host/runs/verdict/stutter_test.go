package verdict_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/host/runs"
	"deckhand/internal/host/runs/runstest"
	"deckhand/internal/host/runs/verdict"
	"deckhand/internal/lab"
)

// stalls are count frames of ms, of which the machine took machineMS, with a number of good frames before each.
type stalls struct{ count, apart, ms, machineMS int }

func (s stalls) summary(t *testing.T) runs.Summary {
	steady := func(n int) []time.Duration { return slices.Repeat([]time.Duration{time.Second / 60}, n) }
	r := api.Recording{Frames: steady(60), Attributed: true, MachineTime: map[int]time.Duration{}}
	for range s.count {
		r.Frames = append(r.Frames, steady(s.apart)...)
		r.MachineTime[len(r.Frames)] = time.Duration(s.machineMS) * time.Millisecond
		r.Frames = append(r.Frames, time.Duration(s.ms)*time.Millisecond)
	}
	r.Frames = append(r.Frames, steady(max(1, 480-len(r.Frames)))...)
	summary, err := runs.Summarise(r, 0)
	lab.Must(t, err)
	return summary
}

func (s stalls) run(t *testing.T) *runs.Run { return runs.New(runstest.Setup(), s.summary(t)) }

var periodic, freeze = stalls{4, 113, 120, 0}, stalls{1, 100, 2000, 0}

func stutterOf(result verdict.Result) verdict.Status {
	if result.Stutter == nil {
		return ""
	}
	return result.Stutter.Status
}

func TestOnlyTheGamesOwnStutterFailsWhateverTheBaseline(t *testing.T) {
	for name, c := range map[string]struct {
		stalls
		want verdict.Status
	}{
		"120 ms every 2 s":             {periodic, verdict.Missed},
		"2 s once":                     {freeze, verdict.Missed},
		"on a busy machine":            {stalls{4, 100, 400, 290}, verdict.Missed},
		"two long ones":                {stalls{2, 100, 600, 0}, verdict.Missed},
		"two short ones":               {stalls{2, 100, 120, 0}, ""},
		"one burst":                    {stalls{4, 1, 120, 0}, ""},
		"far apart":                    {stalls{10, 400, 120, 0}, ""},
		"hitches that are no freezes":  {stalls{4, 113, 90, 0}, ""},
		"mostly the machine's":         {stalls{1, 100, 2000, 1600}, verdict.Warning},
		"the machine's":                {stalls{15, 20, 120, 100}, verdict.Warning},
		"a pause of the whole machine": {stalls{1, 100, 4000, 3990}, verdict.Warning},
	} {
		for _, baseline := range []*runs.Run{nil, stalls{}.run(t), c.run(t)} {
			result := verdict.Judge(baseline, c.run(t), verdict.Rules{})
			if stutterOf(result) != c.want || result.Unmet() != (c.want == verdict.Missed) {
				t.Errorf("%s: got %s, %+v and %+v", name, result.Verdict, result.Stutter, result.Comparison)
			}
		}
	}
}

func TestAShortRunMayStallOnlyOnce(t *testing.T) {
	for count, want := range map[int]verdict.Status{1: "", 2: verdict.Missed} {
		run := stalls{count, 113, 120, 0}.run(t)
		run.Measure.Figures["seconds"] = 5
		if got := stutterOf(verdict.Judge(nil, run, verdict.Rules{})); got != want {
			t.Errorf("%d stalls: got %q", count, got)
		}
	}
}

func TestStutterInOneOfSeveralRunsFails(t *testing.T) {
	smooth := stalls{}.summary(t)
	if !verdict.Judge(nil, runs.New(runstest.Setup(), smooth, freeze.summary(t), smooth), verdict.Rules{}).Unmet() {
		t.Error("it passed")
	}
}

func TestABudgetReplacesOnlyItsOwnLimitOnStutter(t *testing.T) {
	rules := verdict.Rules{Budgets: []verdict.Budget{{ID: "stalled_ms", Max: new(3000.0)}}}
	for s, want := range map[stalls]verdict.Verdict{
		freeze: verdict.Pass, periodic: verdict.Fail, {1, 100, 3500, 0}: verdict.Fail,
	} {
		if got := verdict.Judge(nil, s.run(t), rules).Verdict; got != want {
			t.Errorf("%+v: got %s, want %s", s, got, want)
		}
	}
}

func TestStutterOfUnknownCauseFailsOnlyAgainstASmoothBaseline(t *testing.T) {
	load := func(path string) *runs.Run {
		run, err := runs.Load(path, 0)
		lab.Must(t, err)
		return run
	}
	log := func(stalled func(frame int) bool, ms float64) *runs.Run {
		var text bytes.Buffer
		lab.Must(t, runstest.WriteLog(&text, 600, func(i int) float64 {
			if stalled(i) {
				return ms
			}
			return 16.67
		}))
		path := filepath.Join(t.TempDir(), "log.csv")
		lab.Must(t, os.WriteFile(path, text.Bytes(), 0o600))
		return load(path)
	}
	// A log's first frame may be MangoHud starting.
	smoothLog, roughLog := log(func(i int) bool { return i == 0 }, 1100), log(func(i int) bool { return i%120 == 60 }, 120)
	smoothRun, roughRun := load("testdata/smooth-unattributed.json"), load("testdata/stutter-unattributed.json")
	sdk := func(hitches string) *runs.Run {
		report := `{"glitchless_measure":{"frames":500,"seconds":10,"hitches":[` + hitches + `]}}`
		summary, err := runs.Summarise(api.Recording{Report: []byte(report), Conditions: api.Conditions{Source: "sdk"}}, 0)
		lab.Must(t, err)
		return runs.New(runstest.Setup(), summary)
	}
	for i, c := range []struct {
		baseline, run *runs.Run
		want          verdict.Status
	}{
		{nil, smoothLog, ""}, {smoothLog, roughLog, verdict.Missed},
		{nil, roughLog, verdict.Warning}, {roughLog, roughLog, verdict.Warning},
		{sdk(""), sdk(`{"ms":2000}`), verdict.Missed}, {nil, sdk(`{"ms":120},{"ms":120},{"ms":120}`), verdict.Warning},
		{nil, smoothRun, ""}, {smoothRun, roughRun, verdict.Missed},
		{nil, roughRun, verdict.Warning}, {roughRun, roughRun, verdict.Warning},
	} {
		result := verdict.Judge(c.baseline, c.run, verdict.Rules{})
		if stutterOf(result) != c.want || result.Unmet() != (c.want == verdict.Missed) || result.Error != nil {
			t.Errorf("case %d: got %s, %+v and %v", i, result.Verdict, result.Stutter, result.Error)
		}
	}
}

func TestAFewMoreSlowFramesMayBeChance(t *testing.T) {
	before := stalls{4, 100, 25, 0}.run(t)
	for after, fails := range map[stalls]bool{{14, 29, 25, 0}: false, {40, 9, 25, 0}: true} {
		if result := verdict.Judge(before, after.run(t), verdict.Rules{}); result.Unmet() != fails {
			t.Errorf("%+v: got %+v", after, result.Comparison)
		}
	}
}
