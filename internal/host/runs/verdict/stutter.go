package verdict

import (
	"fmt"
	"slices"
	"strings"

	"deckhand/internal/api"
	"deckhand/internal/host/runs"
	"deckhand/internal/metrics"
)

// Stutter is the finding on a run's stalls. It needs no baseline.
type Stutter struct {
	Status  Status `json:"status"` // Missed fails the run; otherwise it is Warning
	Message string `json:"message"`
}

// stutterLimits hold unless the project has a budget for the same metric.
func stutterLimits(run *runs.Run) []Budget {
	stalls := 2.0
	if run.Measure.Figures["seconds"]/float64(max(1, len(run.Repeats))) < shortRun {
		stalls = 1
	}
	return []Budget{{ID: metrics.Stalls, Max: &stalls}, {ID: metrics.StalledTime, Max: new(1000.0)}}
}

// shortRun is the seconds below which a stall every 2 s may come only twice.
const shortRun = 7

// judgeStutter is nil for a run with nothing to say of. A baseline that stutters alike excuses nothing, or one
// saved by mistake would let stutter through for good. It matters only where the stalls' cause is unknown.
func judgeStutter(baseline, run *runs.Run, rules Rules) *Stutter {
	machineMS, attributed := run.Measure.Figures[runs.MachineStallMS]
	excess, _ := overLimits(run, rules)
	switch {
	case excess == "" && machineMS < float64(api.StallFloor.Milliseconds()):
		return nil
	case excess == "":
		return &Stutter{Warning, fmt.Sprintf(
			"The machine caused %.0f ms of stalls: the game waited for a CPU, or the X server or the machine paused.",
			machineMS)}
	case attributed || baseline != nil && isSmooth(baseline, rules):
		return &Stutter{Missed, fmt.Sprintf(
			"The game stutters: %s. If that is intended, as for loading, set a budget for %s or %s.",
			excess, metrics.Stalls, metrics.StalledTime)}
	}
	return &Stutter{Warning, fmt.Sprintf(
		"The run stutters: %s. It does not say whether the game or the machine was the cause.", excess)}
}

func isSmooth(run *runs.Run, rules Rules) bool {
	excess, measured := overLimits(run, rules)
	return measured && excess == ""
}

// overLimits says in words which limits a run is over, if any.
func overLimits(run *runs.Run, rules Rules) (excess string, measured bool) {
	var parts []string
	for _, limit := range stutterLimits(run) {
		check := limit.Check(run)
		measured = check.Status != Unmeasured
		replaced := slices.ContainsFunc(rules.Budgets, func(b Budget) bool { return b.ID == limit.ID })
		if check.Status != Missed || replaced {
			continue
		}
		unit := "stalls"
		if limit.ID == metrics.StalledTime {
			unit = "ms stalled"
		}
		parts = append(parts, fmt.Sprintf("%.0f %s within 10 s (the limit is %.0f)", *check.Value, unit, *limit.Max))
	}
	return strings.Join(parts, ", and "), measured
}
