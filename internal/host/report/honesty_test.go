package report_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/report"
	"deckhand/internal/host/runs"
	"deckhand/internal/host/runs/runstest"
	"deckhand/internal/host/runs/verdict"
	"deckhand/internal/lab"
)

func everyFormat(result verdict.Result) []string {
	return []string{report.Text(result), report.Markdown(result), report.HTML(result), report.JUnit(result)}
}

func TestARegressionShowsBesideABudgetThatWasNotMeasured(t *testing.T) {
	result := regressed(t)
	if result.Verdict != verdict.Fail || result.Error == nil || result.Error.Code != fault.Unmeasured {
		t.Errorf("got %s and %v", result.Verdict, result.Error)
	}
	for _, text := range everyFormat(result) {
		wantText(t, text, "FAIL", "1 regression", "budget for watts, which could not be measured")
	}
}

func TestAnIntervalThatTellsNothingIsLeftOut(t *testing.T) {
	costing := func(costs ...float64) *runs.Run {
		var repeats []runs.Summary
		for _, ms := range costs {
			repeats = append(repeats, runs.Summary{Measure: runs.Measure{Figures: map[string]float64{"cpu_ms.avg": ms}}})
		}
		return runs.New(runstest.Setup(), repeats...)
	}
	for _, c := range []struct {
		after []float64
		shown bool
	}{
		{[]float64{2, 6}, false},
		{[]float64{4.2, 4.21, 4.22}, true},
		{[]float64{40, 40.5, 41}, true}, // wide, but beside a far larger change
	} {
		result := verdict.Judge(costing(4), costing(c.after...), verdict.Rules{})
		encoded, err := json.Marshal(result)
		lab.Must(t, err)
		if strings.Contains(string(encoded), `"interval"`) != c.shown {
			t.Errorf("%v: %s", c.after, encoded)
		}
		for _, text := range everyFormat(result) {
			if strings.Contains(text, "% to ") != c.shown {
				t.Errorf("%v: %.3000s", c.after, text)
			}
		}
	}
}

func TestEveryFormatTellsOfStutterAndScriptErrors(t *testing.T) {
	summary, err := runs.Summarise(api.Recording{
		Frames:      append(slices.Repeat([]time.Duration{20 * time.Millisecond}, 100), 2*time.Second, time.Second),
		MachineTime: map[int]time.Duration{101: time.Second}, Attributed: true,
		Errors: api.ScriptErrors{Count: 7, First: []string{"no key hunter2hunter2 here"}},
	}, 50)
	lab.Must(t, err)
	setup := runstest.Setup()
	setup.Args = []string{"--password=hunter2hunter2"}
	result := verdict.Judge(nil, runs.New(setup, summary), verdict.Rules{})
	for _, text := range everyFormat(result) {
		wantText(t, text, "FAIL", "2000 ms stalled within 10 s", "caused by the machine", "7 script errors", "no key")
		if strings.Contains(text, "hunter2") {
			t.Errorf("a secret in %.3000s", text)
		}
	}
	if file := junit(t, result); file.Failures != 1 {
		t.Errorf("got %+v", file)
	}
}
