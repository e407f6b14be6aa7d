package verdict

import (
	"fmt"
	"math"

	"deckhand/internal/api"
	"deckhand/internal/host/runs"
	"deckhand/internal/metrics"
)

// downgradeReason says why a regression may not be the game's doing, and so only warns. Otherwise it is "".
func downgradeReason(m metrics.Metric, before, after *runs.Run) string {
	was, is := before.Measure.Figures, after.Measure.Figures
	switch m.ID {
	case metrics.TreeCost, metrics.BusiestCost:
		if before.Conditions.SoftwareRendering || after.Conditions.SoftwareRendering {
			return "Under software rendering, the total and the busiest thread are mostly the renderer's, so they only warn."
		}
	case metrics.GPUCost:
		clock := metrics.GPUClock + ".avg"
		wasBusy, _ := m.Value(before.Measure.Figures)
		isBusy, _ := m.Value(after.Measure.Figures)
		if is[clock] > 0 && is[clock] < was[clock] && isBusy*is[clock] < wasBusy*was[clock]*(1+m.Floor.Pct/100) {
			return fmt.Sprintf("The GPU took longer because its clock fell from %.0f to %.0f MHz, so that only warns.",
				was[clock], is[clock])
		}
	case metrics.FPS, metrics.MedianFrame, metrics.SlowFrames:
		return frameDowngradeReason(m, before, after)
	}
	return ""
}

func frameDowngradeReason(m metrics.Metric, before, after *runs.Run) string {
	was, is := before.Measure.Figures, after.Measure.Figures
	if before.Measure.Details["headless"] == true || after.Measure.Details["headless"] == true {
		return "A headless run draws nothing, so frame times only warn."
	}
	if machineStallsExplain(m, was, is) {
		return "Stalls that the machine caused explain the slower frames, so those only warn."
	}
	const waiting, budget = metrics.WaitingCost + ".avg", "frame_budget_ms"
	if waited := is[waiting] - was[waiting]; waited >= 0.25 && waited >= (1000/is["fps"]-1000/was["fps"])/2 {
		return fmt.Sprintf("The machine was busy: the game waited %.1f ms a frame longer for a CPU, so frame times only warn.", waited)
	}
	if m.ID != metrics.SlowFrames {
		if after.Conditions.Source == api.SourceSDK {
			return "With the SDK, slow frames and the engine's own timings decide, so the frame rate and the median only warn."
		}
		return ""
	}
	if was[budget] > 0 && is[budget] > 0 && math.Abs(is[budget]-was[budget]) > 0.05 {
		return fmt.Sprintf("The frame budget changed from %v to %v ms, so slow frames only warn.", was[budget],
			is[budget])
	}
	// Other work makes a few percent of frames slow, more or fewer by chance, while the mean wait stays the same.
	if is[waiting] >= max(0.25, is[metrics.MainCost+".avg"]/2) && is["fps"] >= 0.9*was["fps"] {
		return fmt.Sprintf("The machine was busy: the game waited %.1f ms a frame for a CPU, so slow frames only warn.",
			is[waiting])
	}
	if len(after.Each()) == 1 && after.Conditions.Source != api.SourceSDK && withinChance(m, was, is) {
		return "So few more slow frames may be chance, so they only warn. A longer run would settle it."
	}
	const calmPath = metrics.SlowFrames + "_calm" // leaves out the worst burst
	calm, known := is[calmPath]
	if known && len(after.Each()) == 1 && (calm <= was[calmPath] || !m.Floor.ClearedBy(was[calmPath], calm)) {
		return "The slow frames came in one short burst, so they only warn. Several runs would show whether it comes back."
	}
	return ""
}

// withinChance reports whether two runs' counts of slow frames differ by no more than they do one time in 200,
// if such frames come at random.
func withinChance(m metrics.Metric, was, is map[string]float64) bool {
	const deviations = 2.58
	frames := was["frames"] + is["frames"]
	pooled := (was[m.ID]*was["frames"] + is[m.ID]*is["frames"]) / 100 / frames
	spread := math.Sqrt(pooled * (1 - pooled) * (1/was["frames"] + 1/is["frames"]))
	return (is[m.ID]-was[m.ID])/100 < deviations*spread
}

// machineStallsExplain reports whether a figure is within its margin once the machine's stalls are left out.
func machineStallsExplain(m metrics.Metric, was, is map[string]float64) bool {
	stalls, stalled := is[runs.MachineStalls], is[runs.MachineStallMS]/1000
	switch {
	case stalled == 0:
		return false
	case m.ID == metrics.FPS:
		return (is["frames"]-stalls)/(is["seconds"]-stalled) > was["fps"]*failingFPS
	case m.ID == metrics.SlowFrames:
		without := is[m.ID] - 100*stalls/is["frames"]
		return without <= was[m.ID] || !m.Floor.ClearedBy(was[m.ID], without)
	}
	return false
}
