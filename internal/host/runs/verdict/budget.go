package verdict

import (
	"strings"

	"deckhand/internal/fault"
	"deckhand/internal/host/runs"
	"deckhand/internal/metrics"
)

// Budget is a bound on a metric, whatever earlier runs did.
type Budget struct {
	ID  string   `json:"id"`
	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
}

// BudgetCheck is a budget and how a run did.
type BudgetCheck struct {
	Budget
	Label  string   `json:"label"`
	Value  *float64 `json:"value"`
	Status Status   `json:"status"`
}

// A 60 Hz screen runs at 59.9, so "at least 60 fps" allows this much less.
const fpsAllowance = 0.995

// AtLeastOrMost makes the budget that a bare number means: a least value where higher is better, else a most.
func AtLeastOrMost(id string, bound float64) Budget {
	if m, _ := metrics.Find(id); m.HigherIsBetter {
		return Budget{ID: id, Min: &bound}
	}
	return Budget{ID: id, Max: &bound}
}

// Check holds a run against the budget.
func (b Budget) Check(run *runs.Run) BudgetCheck {
	m, _ := metrics.Find(b.ID)
	value, ok := m.Value(run.Measure.Figures)
	if !ok {
		return BudgetCheck{Budget: b, Label: m.Label, Status: Unmeasured}
	}
	allowance := 1.0
	if b.ID == metrics.FPS {
		allowance = fpsAllowance
	}
	check := BudgetCheck{Budget: b, Label: m.Label, Value: &value, Status: Met}
	if b.Min != nil && value < *b.Min*allowance || b.Max != nil && value > *b.Max {
		check.Status = Missed
	}
	return check
}

// unmeasuredError is nil if every budget could be checked.
func unmeasuredError(checks []BudgetCheck) *fault.Error {
	var ids []string
	for _, check := range checks {
		if check.Status == Unmeasured {
			ids = append(ids, check.ID)
		}
	}
	if ids == nil {
		return nil
	}
	return fault.New(fault.Unmeasured, "not fully checked: there is a budget for %s, which could not be measured",
		strings.Join(ids, " and ")).
		Fix("Measure where that figure exists, as on battery for watts, or take the budget out of the project file.")
}
