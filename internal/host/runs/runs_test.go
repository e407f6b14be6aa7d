package runs_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/runs"
	"deckhand/internal/host/runs/runstest"
	"deckhand/internal/metrics"
)

func frames(times int, ms ...float64) (all []time.Duration) {
	for _, frame := range slices.Repeat(ms, times) {
		all = append(all, time.Duration(frame*1e6))
	}
	return all
}

func summarise(t *testing.T, r api.Recording) runs.Summary {
	t.Helper()
	summary, err := runs.Summarise(r, 0)
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func summariseSDK(report string) (runs.Summary, error) {
	return runs.Summarise(api.Recording{Report: []byte(report), Conditions: api.Conditions{Source: api.SourceSDK}}, 0)
}

func wantFigures(t *testing.T, m runs.Measure, want map[string]float64, absent ...string) {
	t.Helper()
	for path, value := range want {
		if got, ok := m.Figures[path]; !ok || math.Abs(got-value) > 0.006 {
			t.Errorf("%s is %v (%v), want %v", path, got, ok, value)
		}
	}
	for _, path := range absent {
		if got, ok := m.Figures[path]; ok {
			t.Errorf("%s is %v, want none", path, got)
		}
	}
}

func load(t *testing.T, name, text string) (*runs.Run, error) {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return runs.Load(path, 0)
}

func TestFrameFigures(t *testing.T) {
	wantFigures(t, summarise(t, api.Recording{Frames: frames(100, 1, 4)}).Measure,
		map[string]float64{"fps": 400, "pacing_ms": 3, "seconds": 0.5})

	var ramp []float64
	for ms := range 200 {
		ramp = append(ramp, float64(ms+1))
	}
	wantFigures(t, summarise(t, api.Recording{Frames: frames(1, ramp...),
		Conditions: api.Conditions{RefreshHz: 12}}).Measure, map[string]float64{
		"frames": 200, "frame_ms.p50": 100, "frame_ms.p95": 190, "frame_ms.p99": 198, "frame_ms.worst": 200,
		"fps_1pct_low": 1000 / 199.5, "frame_budget_ms": 83.33, "pct_frames_over_budget": 50,
	})
	wantFigures(t, summarise(t, api.Recording{Frames: frames(100, 15.2, 18.1)}).Measure,
		map[string]float64{"pct_frames_over_budget": 0})
}

func TestSorted(t *testing.T) {
	random, values := rand.New(rand.NewPCG(1, 1)), make([]uint32, 5000)
	for i := range values {
		values[i] = random.Uint32() >> random.IntN(32)
	}
	if !slices.Equal(runs.Sorted(values), slices.Sorted(slices.Values(values))) || slices.IsSorted(values) {
		t.Error("the copy is not sorted, or the original is")
	}
}

func TestHitches(t *testing.T) {
	// The first frame counts; 45 ms is too short; at 25 fps, 70 ms is under twice the median and 90 ms over it.
	play := slices.Concat(frames(1, 60), frames(100, 10), frames(1, 45, 55), frames(100, 40), frames(1, 70, 90))
	var got [][2]float64
	for _, hitch := range summarise(t, api.Recording{Frames: play}).Measure.Hitches {
		got = append(got, [2]float64{*hitch.At, hitch.MS})
	}
	if want := [][2]float64{{0, 60}, {1.105, 55}, {5.23, 90}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	many := summarise(t, api.Recording{Frames: append(frames(runs.MaxHitches, 10, 10, 10, 60),
		99*time.Millisecond)}).Measure
	if many.Figures["hitch_count"] != runs.MaxHitches+1 || len(many.Hitches) != runs.MaxHitches ||
		many.Hitches[runs.MaxHitches-1].MS != 99 {
		t.Errorf("counted %v and listed %d", many.Figures["hitch_count"], len(many.Hitches))
	}
}

func TestCostsAndSensors(t *testing.T) {
	const second = time.Second
	r := api.Recording{Frames: frames(500, 20), Elapsed: 10 * second, BatteryWh: 40, Samples: []api.Sample{
		{Main: 7 * second, Tree: 9 * second, Sensors: map[string]float64{metrics.Watts: 8}},
		{At: 5 * second, Main: 8 * second, Tree: 11 * second},
		{At: 10 * second, Main: 10 * second, Tree: 14 * second, Sensors: map[string]float64{metrics.Watts: 12}},
	}}
	costs := map[string]float64{"main_thread_ms.avg": 6, "cpu_ms.avg": 10, "watts.avg": 10, "watts.max": 12,
		"battery_hours": 4}
	summary := summarise(t, r)
	wantFigures(t, summary.Measure, costs, "gpu_ms.avg", "gpu_temp_c.avg")
	if got, want := summary.Trace.Series[metrics.MainCost], []runs.Point{{2.5, 4}, {7.5, 8}}; !slices.Equal(got,
		want) || summary.Notes != nil {
		t.Errorf("got %v and notes %q, want %v", got, summary.Notes, want)
	}

	r.Frames = r.Frames[:450]
	summary = summarise(t, r)
	wantFigures(t, summary.Measure, costs)
	if len(summary.Notes) != 1 || !strings.Contains(summary.Notes[0], "48 frames were lost") {
		t.Errorf("notes %q", summary.Notes)
	}
	for length, code := range map[int]fault.Code{300: fault.MeasureFailed, 1: fault.NoFrames, 0: fault.NoFrames} {
		r.Frames = frames(length, 20)
		if _, err := runs.Summarise(r, 0); !fault.Is(err, code) {
			t.Errorf("%d frames: got %v, want %s", length, err, code)
		}
	}
}

func TestSeveralRepeats(t *testing.T) {
	run := runs.New(runs.Setup{}, summarise(t, api.Recording{Frames: frames(100, 10)}),
		summarise(t, api.Recording{Frames: append(frames(99, 20), 120*time.Millisecond)}))
	wantFigures(t, run.Measure,
		map[string]float64{"frames": 200, "seconds": 3.1, "frame_ms.p50": 15, "frame_ms.worst": 120, "hitch_count": 1})
	if len(run.Each()) != 2 || len(run.Traces) != 2 || run.Measure.Hitches[0].Repeat != 2 {
		t.Errorf("got %+v", run)
	}
}

func TestASavedRunReadsBack(t *testing.T) {
	run := runstest.Game{MainMS: 4, Seconds: 2, StallEvery: 50}.Run(rand.New(rand.NewPCG(1, 1)), 2)
	run.Name = "saved"
	text, err := run.Encode()
	if err != nil {
		t.Fatal(err)
	}
	got, err := load(t, "saved.json", "\ufeff"+string(text))
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := got.Encode(); string(again) != string(text) || !cmp.Equal(got.Traces, run.Traces) {
		t.Error(cmp.Diff(string(text), string(again)))
	}
}

const fromSDK = `{"seconds":5,"frames":298,"fps":59.6,"frame_ms":{"p50":16.78,"p95":17.46},"gpu_ms":null,"refresh_hz":90,"headless":false,
	"hitch_count":1,"hitches":[{"ms":92,"level":"cave","draw_calls":0,"causes":["script"],"ctx":{"nodes":5},"recent":["jump"]}],
	"memory_delta":{"heap_mb":-26.5},"peak_context":{"a.b":1},"new_field":{"deep":{"er":1}},
	"errors":[{"kind":"script","message":"row 4","location":"a.gd:17","count":2}],"sdk":"glitchless-godot/0.6.4"}`

func TestTheSDKsFieldsAreKept(t *testing.T) {
	var want map[string]any
	if err := json.Unmarshal([]byte(fromSDK), &want); err != nil {
		t.Fatal(err)
	}
	want["stalls"], want["stalled_ms"] = map[string]any{"worst": 0.0}, map[string]any{"worst": 0.0} // from its hitches
	old := `{"created":"2026-01-02T03:04:05.678Z","game":"Sky","deck":{"name":"d","address":"a"},"warmup":3,"args":["--glitchless-measure=2"],"git":null,"intake":null,"name":"x","measure":` + fromSDK + `}`
	for _, text := range []string{old, `{"verdict":"none","run":` + old + `}`,
		`{"glitchless_measure":` + fromSDK + `}`} {
		run, err := load(t, "run.json", text)
		if err != nil {
			t.Fatal(err)
		} else if len(run.Args) > 0 {
			t.Errorf("%q count as the game's arguments", run.Args)
		}
		var got any
		encoded, _ := json.Marshal(run.Measure)
		if err := json.Unmarshal(encoded, &got); err != nil || !cmp.Equal(want, got) {
			t.Error(err, cmp.Diff(want, got))
		}
		if run.Conditions.Source != api.SourceSDK || run.Conditions.RefreshHz != 90 {
			t.Errorf("conditions %+v", run.Conditions)
		}
	}
	summary, err := summariseSDK("starting\nLogGlitchless: Display: {\"glitchless_measure\":" + fromSDK + "}\nleaked\n")
	if err != nil || summary.Measure.Figures["frame_ms.p95"] != 17.46 {
		t.Errorf("got %v and %v", summary, err)
	}
	for text, code := range map[string]fault.Code{
		"starting":                              fault.NoFrames,
		`{"glitchless_measure":{"frames":0}}`:   fault.NoFrames,
		`{"glitchless_measure":{"fps":5`:        fault.BadRun,
		`{"glitchless_measure":{"error":"no"}}`: fault.MeasureFailed,
	} {
		if _, err := summariseSDK(text); !fault.Is(err, code) {
			t.Errorf("%s: got %v, want %s", text, err, code)
		}
	}
}

func TestDamagedRunsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "it is empty",
		`{"measure":{"fps":6`:                 "cut short",
		"{\n<<<<<<< HEAD\n":                   "line 2",
		"version https://git-lfs.github.com":  "Git LFS",
		`[1]`:                                 "a JSON array",
		`{"games":[]}`:                        `no "measure"`,
		`{"measure":{}}`:                      "no frames",
		`{"measure":null}`:                    "no frames",
		`{"measure":7}`:                       "a JSON number",
		`{"measure":{"fps":"sixty"}}`:         `fps is "sixty"`,
		`{"measure":{"frame_ms":{"p95":-1}}}`: "frame_ms.p95 is -1",
		`{"measure":{"fps":1},"warmup":"x"}`:  "warmup",
		`{"measure":{"fps":1},"takes":[{}]}`:  "no frames",
		`{"measure":{"fps":1},"traces":[{}]}`: "a trace has no frames",
		`{"version":2,"measure":"anything"}`:  "newer deckhand",
	} {
		if _, err := load(t, "bad.json", text); err == nil || !strings.Contains(err.Error(), want) ||
			!strings.Contains(err.Error(), "bad.json") || fault.From(err).Code == fault.Failed {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestALogBecomesARun(t *testing.T) {
	var log strings.Builder
	if err := runstest.WriteLog(&log, 300, func(int) float64 { return 10 }); err != nil {
		t.Fatal(err)
	}
	run, err := load(t, "game.csv", log.String()+"100,1")
	if err != nil {
		t.Fatal(err)
	}
	wantFigures(t, run.Measure, map[string]float64{"fps": 100, "frames": 300, "gpu_mhz.avg": 1600,
		"vram_mb.max": 934.242}, "gpu_watts.avg", "rss_mb.avg")
	if len(run.Notes) != 1 || !strings.Contains(run.Notes[0], "cut short: its last row, line 304") ||
		run.Conditions.Source != api.SourceMangoHud {
		t.Errorf("got %q and %+v", run.Notes, run.Conditions)
	}
}

func TestConditionsAreSavedAsEarlierReleasesDid(t *testing.T) {
	sent := api.Conditions{
		Source: "x11", Model: "M", CPU: "C", OS: "O", RefreshHz: 60, FrameLimiter: api.LimiterOff,
		PowerLimit: 15, Power: api.OnMains, Build: "B", SoftwareRendering: true,
	}
	got, err := json.Marshal(runs.New(runs.Setup{Conditions: sent}, runs.Summary{}).Conditions)
	want := `{"source":"x11","model":"M","cpu":"C","os":"O","refresh_hz":60,"fps_cap":0,"power_limit_w":15,` +
		`"power":"mains","build":"B","software_rendering":true,"frame_limiter":"off"}`
	if err != nil || string(got) != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestASkimHasAllButTheTracesHoweverTheFileIsLaidOut(t *testing.T) {
	whole := runstest.Game{MainMS: 4, Seconds: 1}.Run(rand.New(rand.NewPCG(1, 1)), 2)
	saved, err := whole.Encode()
	if err != nil {
		t.Fatal(err)
	}
	const warmup = "\n  \"warmup\": 3"
	tracesFirst := strings.TrimSuffix(strings.Replace(string(saved), warmup+",", "", 1), "\n}\n") + "," + warmup + "\n}\n"
	for text, sound := range map[string]bool{string(saved): true, tracesFirst: true, string(saved[:len(saved)-100]): false} {
		path := filepath.Join(t.TempDir(), "run.json")
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		run, err := runs.Skim(path)
		if sound != (err == nil) || sound && (!run.Same(whole) || run.Warmup != 3 || len(run.Repeats) != 2 || run.Traces != nil) {
			t.Errorf("a file that ends in %q gave %+v, %v", text[len(text)-30:], run, err)
		}
	}
}
