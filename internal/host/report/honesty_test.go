package report_test

import (
	"encoding/json"
	"strings"
	"testing"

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
