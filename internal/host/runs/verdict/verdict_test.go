package verdict_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/runs"
	"deckhand/internal/host/runs/runstest"
	"deckhand/internal/host/runs/verdict"
	"deckhand/internal/metrics"
)

// run has a repeat for each of the measures, which are JSON without its braces.
func run(t *testing.T, measures ...string) *runs.Run {
	t.Helper()
	repeats := make([]runs.Summary, len(measures))
	for i, text := range measures {
		if err := json.Unmarshal([]byte("{"+text+"}"), &repeats[i].Measure); err != nil {
			t.Fatal(err)
		}
	}
	return runs.New(runstest.Setup(), repeats...)
}

func mainThread(t *testing.T, ms ...float64) *runs.Run {
	var measures []string
	for _, value := range ms {
		measures = append(measures, fmt.Sprintf(`"main_thread_ms":{"avg":%v}`, value))
	}
	return run(t, measures...)
}

func statusOf(c *verdict.Comparison, id string) verdict.Status {
	for _, check := range c.Checks {
		if check.ID == id {
			return check.Status
		}
	}
	return ""
}

func TestMarginsOfSingleRuns(t *testing.T) {
	for _, c := range []struct {
		id, field           string
		before, under, over float64
		want                verdict.Status
	}{
		{"pct_frames_over_budget", `"pct_frames_over_budget":%v`, 0, 1.9, 2, verdict.Regression},
		{"pct_frames_over_budget", `"pct_frames_over_budget":%v`, 10, 14.9, 15, verdict.Regression},
		{"frame_p95", `"frame_ms":{"p95":%v}`, 20, 22.9, 23, verdict.Warning},
		{"frame_p99", `"frame_ms":{"p99":%v}`, 10, 13.9, 14, verdict.Warning},
		{"frame_p50", `"frame_ms":{"p50":%v}`, 4, 5.1, 5.2, verdict.Regression},
		{"fps", `"fps":%v`, 60, 54.1, 54, verdict.Warning},
		{"update_cpu_ms", `"process_ms":{"p50":%v}`, 0.3, 1.29, 1.3, verdict.Regression},
		{"update_cpu_ms", `"process_ms":{"p50":1},"update_cpu_ms":{"p50":%v}`, 10, 12.9, 13, verdict.Regression},
		{"render_cpu_ms", `"render_cpu_ms":{"p50":%v}`, 5, 6.4, 6.5, verdict.Regression},
		{"rhi_cpu_ms", `"rhi_cpu_ms":{"p50":%v}`, 1, 1.9, 2, verdict.Regression},
		{"physics_ms", `"physics_ms":{"p50":%v}`, 1, 1.9, 2, verdict.Regression},
		{"gpu_ms", `"gpu_ms":{"avg":%v}`, 10, 12.9, 13, verdict.Regression},
		{"main_thread_ms", `"main_thread_ms":{"avg":%v}`, 4, 5.1, 5.2, verdict.Regression},
		{"main_thread_ms", `"main_thread_ms":{"avg":%v}`, 12, 14.3, 14.4, verdict.Regression},
		{"draw_calls", `"draw_calls":{"avg":%v}`, 100, 149, 150, verdict.Regression},
		{"hitches_per_min", `"seconds":120,"hitch_count":%v`, 0, 1, 2, verdict.Warning},
		{"errors_per_session", `"new_errors":%v`, 4, 5, 6, verdict.Warning},
		{"gc_collections", `"gc_collections":%v`, 1, 3, 4, verdict.Warning},
		{"memory_growth.nodes", `"memory_delta":{"nodes":%v}`, 0, 99, 100, verdict.Warning},
		{"memory_growth.heap_mb", `"memory_delta":{"heap_mb":%v}`, -1, 14, 15, verdict.Warning},
	} {
		at := func(value float64) *runs.Run { return run(t, fmt.Sprintf(c.field, value)) }
		under, over := verdict.Compare(at(c.before), at(c.under), verdict.Rules{}), verdict.Compare(at(c.before),
			at(c.over), verdict.Rules{})
		if statusOf(under, c.id) != verdict.Same || statusOf(over, c.id) != c.want ||
			(over.Verdict == verdict.Fail) != (c.want == verdict.Regression) {
			t.Errorf("%s from %v: got %+v and %+v", c.id, c.before, under.Checks, over.Checks)
		}
		if back := verdict.Compare(at(c.over), at(c.before),
			verdict.Rules{}); len(back.Regressions)+len(back.Warnings) > 0 {
			t.Errorf("%s got better, yet: %+v", c.id, back.Checks)
		}
	}
}

func TestAFewLongStallsFail(t *testing.T) {
	steady := run(t, `"fps":60,"frame_ms":{"p50":16.7},"pct_frames_over_budget":0`)
	for fps, want := range map[int]verdict.Status{50: verdict.Warning, 30: verdict.Regression} {
		stalling := run(t, fmt.Sprintf(`"fps":%d,"frame_ms":{"p50":16.7},"pct_frames_over_budget":1.6`, fps))
		if got := statusOf(verdict.Compare(steady, stalling, verdict.Rules{}), "fps"); got != want {
			t.Errorf("%d fps is %q, want %q", fps, got, want)
		}
	}
}

func TestTheShapeOfAComparison(t *testing.T) {
	const errors = `"errors":[{"kind":"e","message":"row %d","location":"a.gd:%d"},{"kind":"e","message":%q}]`
	before := run(t, `"gpu_ms":{"p50":1},"process_ms":{"p50":0.3},"pct_frames_over_budget":0,`+fmt.Sprintf(errors, 1,
		10, "old"))
	after := run(t, `"gpu_ms":null,"process_ms":{"p50":11.25},"pct_frames_over_budget":1,`+fmt.Sprintf(errors, 22, 11,
		"new"))
	text, _ := json.Marshal(verdict.Compare(before, after, verdict.Rules{}))
	for _, want := range []string{
		`{"verdict":"fail","regressions":[{"id":"update_cpu_ms","label":"Update CPU per frame (ms)","scope":"all levels","before":0.3,"after":11.25,"change_pct":3650,"status":"regression"},{"id":"new_errors"`,
		`"warnings":[],"improvements":[{"id":"fixed_errors"`,
		`"before":0,"after":1,"change_pct":null,"status":"same"`,
		`"new_errors":[{"kind":"e","message":"new","location":"","count":0}],"fixed_errors":[{"kind":"e","message":"old","location":"","count":0}]`,
		`Not compared, as only`,
	} {
		if !strings.Contains(string(text), want) {
			t.Errorf("want %s in %s", want, text)
		}
	}
}

func TestConditions(t *testing.T) {
	for _, c := range []struct {
		change   func(*runs.Run)
		decisive bool
		want     string
	}{
		{func(r *runs.Run) { r.Conditions.Source = api.SourceSDK }, true, "frame source changed from gamescope to sdk"},
		{func(r *runs.Run) { r.Conditions.Model = "Galileo" }, true, "model changed"},
		{func(r *runs.Run) { r.Conditions.RefreshHz = 90 }, true, "from 60 Hz to 90 Hz"},
		{func(r *runs.Run) { r.Conditions.FPSCap = new(40.0) }, true, "cap changed from off to 40 fps"},
		{func(r *runs.Run) { r.Conditions.PowerLimit = 10 }, true, "from 15 W to 10 W"},
		{func(r *runs.Run) { r.Conditions.SoftwareRendering = true }, true, "from GPU to software"},
		{func(r *runs.Run) { r.Conditions.OS = "SteamOS 3.8" }, false, "OS changed"},
		{func(r *runs.Run) { r.Conditions.Power = api.OnMains }, false, "from battery to mains"},
		{func(r *runs.Run) { r.Args = []string{"--level=2"} }, false, "from none to --level=2"},
		{func(r *runs.Run) { r.Conditions.FrameLimiter, r.Conditions.RefreshHz = "", 59.94 }, false, "Unknown for one run or both: frame cap."},
	} {
		before, after := mainThread(t, 2), mainThread(t, 2)
		c.change(after)
		result, forced := verdict.Judge(before, after, verdict.Rules{}), verdict.Judge(before, after,
			verdict.Rules{Force: true})
		if c.decisive && (result.Verdict != verdict.NotComparable || result.Error.Code != fault.NotComparable ||
			!strings.Contains(result.Error.Message, c.want)) ||
			!c.decisive && result.Verdict != verdict.Pass {
			t.Errorf("%s: got %s and %v", c.want, result.Verdict, result.Error)
		}
		if notes := forced.Comparison.Notes; forced.Verdict != verdict.Pass || len(notes) != 1 ||
			!strings.Contains(notes[0], c.want) {
			t.Errorf("%s: by force, got %s and %q", c.want, forced.Verdict, notes)
		}
	}
	if c := verdict.Compare(mainThread(t, 2), run(t, `"fps":60`),
		verdict.Rules{Force: true}); c.Verdict != verdict.NotComparable {
		t.Errorf("comparing nothing gave %s", c.Verdict)
	}
}

func TestWhatIsNotTheGamesDoingOnlyWarns(t *testing.T) {
	const slow = `"pct_frames_over_budget":`
	for _, c := range []struct {
		before, after string
		software      bool
		note          string // "" for a regression
	}{
		{`"cpu_ms":{"avg":9},"busiest_thread_ms":{"avg":4}`, `"cpu_ms":{"avg":19},"busiest_thread_ms":{"avg":9}`, true,
			"software rendering"},
		{`"busiest_thread_ms":{"avg":4}`, `"busiest_thread_ms":{"avg":9}`, false, ""},
		{`"main_thread_ms":{"avg":4}`, `"main_thread_ms":{"avg":7}`, true, ""},
		{`"gpu_ms":{"avg":4},"gpu_mhz":{"avg":1600}`, `"gpu_ms":{"avg":8},"gpu_mhz":{"avg":800}`, false, "clock fell"},
		{`"gpu_ms":{"avg":4},"gpu_mhz":{"avg":1600}`, `"gpu_ms":{"avg":8},"gpu_mhz":{"avg":1400}`, false, ""},
		{slow + `0,"frame_budget_ms":16.67`, slow + `9,"frame_budget_ms":11.11`, false, "budget changed"},
		{slow + `0,"headless":true`, slow + `9`, false, "headless"},
		{slow + `0,"fps":60,"cpu_wait_ms":{"avg":0.1}`, slow + `9,"fps":55,"cpu_wait_ms":{"avg":2}`, false,
			"machine was busy"},
		{slow + `2,"fps":60,"cpu_wait_ms":{"avg":1}`,
			slow + `9,"fps":60,"cpu_wait_ms":{"avg":1},"main_thread_ms":{"avg":1}`, false, "machine was busy"},
		{slow + `2,"fps":60,"cpu_wait_ms":{"avg":1}`,
			slow + `9,"fps":60,"cpu_wait_ms":{"avg":1},"main_thread_ms":{"avg":9}`, true, ""},
		{slow + `0,"fps":60,"cpu_wait_ms":{"avg":0.1}`, slow + `90,"fps":30,"cpu_wait_ms":{"avg":2}`, false, ""},
		{slow + `0`, slow + `4,"pct_frames_over_budget_calm":0.1`, false, "one short burst"},
		{slow + `0`, slow + `4,"pct_frames_over_budget_calm":3.8`, false, ""},
	} {
		before, after := run(t, c.before), run(t, c.after)
		before.Conditions.SoftwareRendering, after.Conditions.SoftwareRendering = c.software, c.software
		got := verdict.Compare(before, after, verdict.Rules{})
		if (got.Verdict == verdict.Fail) != (c.note == "") || !strings.Contains(strings.Join(got.Notes, " "), c.note) {
			t.Errorf("%s: got %s and %q, want %q", c.after, got.Verdict, got.Notes, c.note)
		}
	}
}

func TestSeveralRuns(t *testing.T) {
	steady := []float64{3.9, 3.95, 4, 4.05, 4.1}
	for name, c := range map[string]struct {
		before, after []float64
		want          verdict.Status
	}{
		"a small change":          {steady, []float64{4.4, 4.45, 4.5, 4.55, 4.6}, verdict.Regression},
		"a small gain":            {steady, []float64{3.4, 3.45, 3.5, 3.55, 3.6}, verdict.Improvement},
		"against a single run":    {[]float64{4}, []float64{4.6, 4.65, 4.7, 4.75, 4.8}, verdict.Regression},
		"certain, but mere drift": {[]float64{4, 4, 4}, []float64{4.2, 4.2, 4.2}, verdict.Same},
		"within the spread":       {[]float64{3.5, 4, 4.5}, []float64{4, 4.5, 5}, verdict.Same},
		"large, with two runs":    {[]float64{3, 4}, []float64{7, 9}, verdict.Regression},
		"large, but only once":    {[]float64{4, 4}, []float64{4, 9}, verdict.Warning},
		"one disturbed run":       {steady, []float64{3.9, 4, 4, 4.1, 12}, verdict.Same},
		"behind a disturbed earlier": {[]float64{3.9, 4, 4, 4.1, 7}, []float64{4.5, 4.55, 4.6, 4.65, 4.7},
			verdict.Regression},
	} {
		got := verdict.Compare(mainThread(t, c.before...), mainThread(t, c.after...), verdict.Rules{}).Checks[0]
		if got.Status != c.want {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
	// Student's t for 8 degrees of freedom at 99% is 3.355, and the standard error here is 0.05.
	got := verdict.Compare(mainThread(t, steady...), mainThread(t, 4.4, 4.45, 4.5, 4.55, 4.6),
		verdict.Rules{}).Checks[0].Interval
	if want := (verdict.Interval{Low: 0.332, High: 0.668, Confidence: 99}); *got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAProjectsMargins(t *testing.T) {
	for _, c := range []struct {
		override verdict.Override
		after    []float64
		want     verdict.Status
	}{
		{verdict.Override{Pct: new(5.0), Abs: new(0.1)}, []float64{10.6}, verdict.Regression},
		{verdict.Override{Pct: new(60.0)}, []float64{15, 15, 15}, verdict.Same},
		{verdict.Override{Severity: metrics.Warns}, []float64{15}, verdict.Warning},
		{verdict.Override{Severity: metrics.Ignore}, []float64{15}, ""},
	} {
		rules := verdict.Rules{Margins: map[string]verdict.Override{"main_thread_ms": c.override}}
		if got := verdict.Compare(mainThread(t, 10), mainThread(t, c.after...), rules); statusOf(got,
			"main_thread_ms") != c.want {
			t.Errorf("%v: got %+v, want %q", c.after, got.Checks, c.want)
		}
	}
}

func TestBudgets(t *testing.T) {
	rules := verdict.Rules{Budgets: []verdict.Budget{{ID: "fps", Min: new(60.0)}, {ID: "watts", Max: new(12.0)}}}
	for measure, want := range map[string]string{
		`"fps":59.9,"watts":{"avg":12}`:  "pass met met",
		`"fps":59.5,"watts":{"avg":9}`:   "fail missed met",
		`"fps":60,"watts":{"avg":12.01}`: "fail met missed",
		`"fps":60`:                       "incomplete met unmeasured",
		`"fps":50`:                       "fail missed unmeasured",
		`"frames":5`:                     "incomplete unmeasured unmeasured",
	} {
		result := verdict.Judge(nil, run(t, measure), rules)
		if got := fmt.Sprint(result.Verdict, " ", result.Budgets[0].Status, " ",
			result.Budgets[1].Status); got != want {
			t.Errorf("%s: got %s, want %s", measure, got, want)
		}
	}
}

// The runs are short, which only adds noise. `make bench CASES=Verdicts` has more trials and harder cases.
func TestSimulatedRuns(t *testing.T) {
	for _, c := range []struct {
		repeats     int
		slowerMS    float64
		least, most float64
	}{{1, 0, 0, 0.01}, {3, 0, 0, 0.01}, {5, 0, 0, 0.01}, {1, 3, 1, 1}, {5, 0.6, 0.9, 1}} {
		const trials = 500
		random, game := rand.New(rand.NewPCG(4, uint64(c.repeats))), runstest.Game{MainMS: 4, Seconds: 3, Noise: 0.03,
			Memory: 0.5}
		slower, failed := game, 0.0
		slower.MainMS += c.slowerMS
		for range trials {
			if verdict.Compare(game.Run(random, c.repeats), slower.Run(random, c.repeats),
				verdict.Rules{}).Verdict == verdict.Fail {
				failed++
			}
		}
		if share := failed / trials; share < c.least || share > c.most {
			t.Errorf("%d runs, %v ms slower: %v%% failed", c.repeats, c.slowerMS, math.Round(share*1000)/10)
		}
	}
}
