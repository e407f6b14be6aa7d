package plot

import (
	"fmt"
	"math"
	"strconv"
)

// Axis runs from Min to Max.
type Axis struct {
	Min, Max float64
	End      float64 // if set, a page with a script may ask for another stretch of the axis, from 0 up to here
	Ticks    []Tick
}

// Tick is a labelled place on an axis.
type Tick struct {
	At    float64
	Label string
}

// share is how far along the axis a value lies, kept within it.
func (a Axis) share(value float64) float64 { return min(max((value-a.Min)/(a.Max-a.Min), 0), 1) }

// Amounts is an axis with round ticks that reaches past top. The last tick has the unit.
func Amounts(top float64, unit string) Axis {
	top = min(max(top*1.04, 0.01), 1e15)
	step := roundStep(top / 5)
	steps := int(math.Ceil(top / step))
	axis := Axis{Max: float64(steps) * step}
	for i := range steps + 1 {
		axis.Ticks = append(axis.Ticks, Tick{float64(i) * step, short(float64(i) * step)})
	}
	axis.Ticks[steps].Label += unit
	return axis
}

// Seconds is an axis of time that ends at length.
func Seconds(length float64) Axis {
	axis, unit, name := Axis{Max: min(max(length, 0.01), 1e15)}, 1.0, "s"
	if length > 3*3600 {
		unit, name = 3600, "h"
	} else if length > 300 {
		unit, name = 60, "min"
	}
	step := roundStep(axis.Max/unit/6) * unit
	for at, end := 0.0, axis.Max*1.03; at <= end; at += step {
		axis.Max = max(axis.Max, at) // a run of 9.8 s gets its tick at 10
		axis.Ticks = append(axis.Ticks, Tick{at, fmt.Sprint(short(at/unit), " ", name)})
	}
	return axis
}

// Between is an axis of time for a part of a run.
func Between(from, to float64) Axis {
	axis, step := Axis{Min: from, Max: to}, roundStep((to-from)/6)
	for i := math.Ceil(from / step); i*step <= to; i++ {
		axis.Ticks = append(axis.Ticks, Tick{i * step, short(i*step) + " s"})
	}
	return axis
}

// Holds reports whether a value lies on the axis.
func (a Axis) Holds(value float64) bool { return a.Min <= value && value <= a.Max }

// roundStep returns the next of 1, 2, 5, 10, 20 and so on.
func roundStep(least float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(least))))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}

func short(value float64) string { return strconv.FormatFloat(math.Round(value*1e4)/1e4, 'f', -1, 64) }
