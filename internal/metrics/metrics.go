// Package metrics defines every figure that a report shows, a comparison judges and a budget can bound.
package metrics

import (
	"math"
	"slices"
	"strings"
)

// Metric is one such figure.
type Metric struct {
	ID, Label string
	Group     Group
	Paths     []string // in a run's figures; the first that it has counts
	Decimals  int
	Severity  Severity

	HigherIsBetter bool
	Margin         Margin // between single runs
	OrMargin       Margin // if set, another that is enough between single runs
	Floor          Margin // the least change that five runs or more report, however sure they are of it

	Sensor string  // for what is sampled about once a second, the title of its plot
	Column string  // the sensor's in a MangoHud log
	Scale  float64 // from that column's unit
}

// Group is a heading in a report.
type Group string

// Severity is what a metric's getting worse does to the verdict.
type Severity string

// The groups, and the severities.
const (
	Frames  Group = "Frames"
	Cost    Group = "Cost per frame"
	Engine  Group = "Engine"
	Machine Group = "Machine"

	Fails  Severity = "fail"
	Warns  Severity = "warn"
	Ignore Severity = "off"
)

// Margin is how large a change must be to count: Pct percent of the earlier value, and also Abs in the metric's unit.
type Margin struct{ Pct, Abs float64 }

// ClearedBy reports whether a change is that large.
func (m Margin) ClearedBy(before, after float64) bool {
	const rounding = 1e-9 // 1.3 - 0.3 must reach 1
	change := math.Abs(after - before)
	return change > 0 && change+rounding >= m.Abs && change+rounding >= math.Abs(before)*m.Pct/100
}

// Find returns the metric with an id.
func Find(id string) (Metric, bool) {
	if i := slices.IndexFunc(All, func(m Metric) bool { return m.ID == id }); i >= 0 {
		return All[i], true
	}
	return Metric{ID: id, Label: id}, false
}

// Sensors lists the metrics that are sampled. A run has the "avg" and the "max" of each.
func Sensors() []Metric {
	return slices.DeleteFunc(slices.Clone(All), func(m Metric) bool { return m.Sensor == "" })
}

// Value returns the metric's figure, if a run's figures have it.
func (m Metric) Value(figures map[string]float64) (float64, bool) {
	if m.ID == HitchRate {
		count, counted := figures["hitch_count"]
		if seconds := figures["seconds"]; counted && seconds > 0 {
			return math.Round(count/seconds*600) / 10, true
		}
	}
	for _, path := range m.Paths {
		if value, ok := figures[path]; ok {
			return value, true
		}
	}
	return 0, false
}

// IsQuantity reports whether the figure at a path can only be a number of 0 or more.
func IsQuantity(path string) bool {
	name, _, _ := strings.Cut(path, ".")
	if name == "frames" || name == "seconds" || name == "hitch_count" || strings.HasSuffix(name, "_ms") {
		return true
	}
	under := func(path string) bool { return path == name || strings.HasPrefix(path, name+".") }
	return name != "" && slices.ContainsFunc(All, func(m Metric) bool { return slices.ContainsFunc(m.Paths, under) })
}

// GrowthPath starts the path of each thing whose growth the SDK counts.
const GrowthPath = "memory_delta."

// GrowthOf turns the metric Growth into that of one such thing.
func (m Metric) GrowthOf(thing string) Metric {
	words, inMB := strings.CutSuffix(thing, "_mb")
	if inMB {
		words += " MB"
		m.Margin.Abs = 16
	}
	label := m.Label + " (" + strings.ReplaceAll(words, "_", " ") + ")"
	return metric(m.Group, m.ID+"."+thing, label, GrowthPath+thing, m.Decimals, m.Severity, m.Margin)
}
