package verdict

import (
	"maps"
	"math"
	"slices"
	"strings"

	"deckhand/internal/host/runs"
	"deckhand/internal/metrics"
)

// newErrorTypes is the id of a check that is no metric, but takes a severity as one does.
const newErrorTypes = "new_errors"

// MetricsOf returns the metrics that any of the runs has. Memory growth becomes one for each thing that the SDK counts.
func MetricsOf(of ...*runs.Run) []metrics.Metric {
	figures := map[string]float64{}
	for _, run := range of {
		maps.Copy(figures, run.Measure.Figures)
	}
	var found []metrics.Metric
	for _, m := range metrics.All {
		if m.ID == metrics.BusiestCost && !slices.ContainsFunc(of, hasBusierThread) {
			continue // it would only repeat the main thread's
		}
		if _, ok := m.Value(figures); ok {
			found = append(found, m)
		}
		if m.ID != metrics.Growth {
			continue
		}
		for _, path := range slices.Sorted(maps.Keys(figures)) {
			if thing, ok := strings.CutPrefix(path, metrics.GrowthPath); ok {
				found = append(found, m.GrowthOf(thing))
			}
		}
	}
	return found
}

func hasBusierThread(run *runs.Run) bool {
	return run.Measure.Figures[metrics.BusiestCost+".avg"] > 1.01*run.Measure.Figures[metrics.MainCost+".avg"]
}

// floorFor raises the floor for fewer than five runs a side as their standard error rises, up to the margin.
func floorFor(m metrics.Metric, before, after int) metrics.Margin {
	rise := max(1, math.Sqrt((1/float64(before)+1/float64(after))*5/2))
	return metrics.Margin{Pct: min(m.Floor.Pct*rise, m.Margin.Pct), Abs: m.Floor.Abs}
}

// valuesOf returns the figure of each repeat that has it.
func valuesOf(m metrics.Metric, run *runs.Run) (values []float64) {
	for _, repeat := range run.Each() {
		if value, ok := m.Value(repeat.Figures); ok {
			values = append(values, value)
		}
	}
	return values
}
