package runs

import (
	"cmp"
	"math"
	"slices"
)

const (
	// slowFactor is how far over its budget a frame must be to count as slow.
	// Frames that keep up with vsync jitter around it.
	slowFactor = 1.2
	// MaxHitches is how many hitches a summary lists, the worst first. All are counted and plotted.
	MaxHitches = 20_000

	hitchFloor  = 50_000 // µs
	hitchWindow = 60
	maxBurst    = 2e6 // µs
)

// summariseFrames takes microseconds.
func summariseFrames(frames []uint32, budgetMS float64) Measure {
	m := Measure{Figures: map[string]float64{}, Details: map[string]any{}}
	count, total := float64(len(frames)), sum(frames)
	m.set("frames", count)
	m.set("seconds", total/1e6)
	m.set("fps", count/total*1e6)

	sorted := Sorted(frames)
	for name, share := range map[string]float64{"p50": 0.5, "p95": 0.95, "p99": 0.99, "worst": 1} {
		m.set("frame_ms."+name, Percentile(sorted, share))
	}
	slowest := sorted[len(sorted)-(len(sorted)+99)/100:]
	m.set("fps_1pct_low", float64(len(slowest))/sum(slowest)*1e6)

	var swings float64
	for i, frame := range frames[1:] {
		swings += math.Abs(float64(frame) - float64(frames[i]))
	}
	m.set("pacing_ms", swings/(count-1)/1000)

	slow, burst := countSlow(frames, math.Round(budgetMS*slowFactor*1000), min(total/10, maxBurst))
	m.set("frame_budget_ms", math.Round(budgetMS*100)/100)
	m.set("pct_frames_over_budget", 100*float64(slow)/count)
	m.set("pct_frames_over_budget_calm", 100*float64(slow-burst.slow)/max(1, count-float64(burst.frames)))
	return m
}

// Sorted returns a copy of frames for Percentile.
// It sorts by radix, which on a long log is several times faster than slices.Sort.
func Sorted(frames []uint32) []uint32 {
	from, to := slices.Clone(frames), make([]uint32, len(frames))
	for shift := 0; shift < 32; shift += 8 {
		var starts [257]int
		for _, frame := range from {
			starts[frame>>shift&255+1]++
		}
		for digit := range 256 {
			starts[digit+1] += starts[digit]
		}
		for _, frame := range from {
			digit := frame >> shift & 255
			to[starts[digit]] = frame
			starts[digit]++
		}
		from, to = to, from
	}
	return from
}

// Seconds adds up a trace's frames.
func Seconds(frames []uint32) float64 { return sum(frames) / 1e6 }

// Percentile returns the time, in milliseconds, that a share of the frames stay within. It is always a real frame's.
func Percentile(sorted []uint32, share float64) float64 {
	return float64(sorted[max(0, int(math.Ceil(share*float64(len(sorted))-1e-9))-1)]) / 1000
}

type stretch struct{ frames, slow int }

// countSlow counts the frames over limit, and finds the stretch of a given length that holds most of them.
func countSlow(frames []uint32, limit, length float64) (slow int, worst stretch) {
	var window stretch
	var span float64
	for i, frame := range frames {
		window.frames++
		span += float64(frame)
		if float64(frame) > limit {
			slow++
			window.slow++
		}
		for ; span > length; window.frames-- {
			oldest := float64(frames[i+1-window.frames])
			span -= oldest
			if oldest > limit {
				window.slow--
			}
		}
		if window.slow > worst.slow {
			worst = window
		}
	}
	return slow, worst
}

// FindHitches lists every hitch in a trace's frames.
func FindHitches(frames []uint32) []Hitch {
	hitches, _ := findHitches(frames)
	return hitches
}

func findHitches(frames []uint32) (hitches []Hitch, indexes []int) {
	hitches = []Hitch{}
	var clock float64
	for i, frame := range frames {
		if frame > hitchFloor && standsOut(frame, frames, i) {
			hitches = append(hitches, Hitch{MS: float64(frame) / 1000, At: new(round(clock / 1e6))})
			indexes = append(indexes, i)
		}
		clock += float64(frame)
	}
	return hitches, indexes
}

// standsOut reports whether a time is over twice the median of the 60 frames before one, or else of the first 60.
func standsOut(took uint32, frames []uint32, index int) bool {
	start := max(0, index-hitchWindow)
	window, short := frames[start:min(start+hitchWindow, len(frames))], 0
	for _, other := range window {
		if other < took-took/2 {
			short++
		}
	}
	return 2*short >= len(window) // the median is among them
}

// WorstHitches returns up to n, in the order in which they came.
func WorstHitches(hitches []Hitch, n int) []Hitch {
	order := make([]int, len(hitches))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(hitches[b].MS, hitches[a].MS) })
	worst := []Hitch{}
	for _, i := range slices.Sorted(slices.Values(order[:min(n, len(order))])) {
		worst = append(worst, hitches[i])
	}
	return worst
}
