package metrics

import "strings"

// The ids that other code needs.
const (
	FPS          = "fps"
	MedianFrame  = "frame_p50"
	SlowFrames   = "pct_frames_over_budget"
	HitchRate    = "hitches_per_min"
	Stalls       = "stalls"
	StalledTime  = "stalled_ms"
	Growth       = "memory_growth"
	BatteryHours = "battery_hours"

	// Costs are milliseconds a frame.
	MainCost    = "main_thread_ms"
	BusiestCost = "busiest_thread_ms"
	TreeCost    = "cpu_ms"
	WaitingCost = "cpu_wait_ms" // only explains other figures, so it has no row
	UpdateCost  = "update_cpu_ms"
	GPUCost     = "gpu_ms"

	Watts    = "watts"
	APUWatts = "apu_watts"
	GPUWatts = "gpu_watts"
	Memory   = "rss_mb"
	VRAM     = "vram_mb"
	CPULoad  = "cpu_load_pct"
	GPULoad  = "gpu_load_pct"
	CPUClock = "cpu_mhz"
	GPUClock = "gpu_mhz"
	CPUTemp  = "cpu_temp_c"
	GPUTemp  = "gpu_temp_c"
	Fan      = "fan_rpm"
)

// All is in the order of a report. Those that the SDK has keep glitchless-deck's ids, labels and margins.
var All = []Metric{
	metric(Frames, FPS, "Frames per second", "fps", 1, Warns, Margin{10, 2}).rising(),
	metric(Frames, "fps_1pct_low", "1% low (fps)", "fps_1pct_low", 1, Ignore, Margin{25, 5}).rising(),
	metric(Frames, MedianFrame, "Frame time p50 (ms)", "frame_ms.p50", 2, Fails, costMargin).or(largeCost),
	metric(Frames, "frame_p95", "Frame time p95 (ms)", "frame_ms.p95", 2, Warns, Margin{15, 2}),
	metric(Frames, "frame_p99", "Frame time p99 (ms)", "frame_ms.p99", 2, Warns, Margin{20, 4}),
	metric(Frames, "frame_worst", "Worst frame (ms)", "frame_ms.worst", 1, Ignore, Margin{50, 20}),
	metric(Frames, SlowFrames, "Slow frames (% over budget)", SlowFrames, 1, Fails, Margin{50, 2}),
	metric(Frames, HitchRate, "Hitches per minute", "", 1, Warns, Margin{50, 1}),
	metric(Frames, Stalls, "Stalls (worst 10 s)", Stalls+".worst", 0, Ignore, Margin{50, 2}),
	metric(Frames, StalledTime, "Time stalled (ms, worst 10 s)", StalledTime+".worst", 0, Ignore, Margin{50, 200}),
	metric(Frames, "pacing_ms", "Frame-to-frame change (ms)", "pacing_ms", 2, Warns, Margin{50, 2}),

	cost(MainCost, "Main thread CPU per frame (ms)", MainCost+".avg").or(largeCost).strict(),
	cost(BusiestCost, "Busiest thread CPU per frame (ms)", BusiestCost+".avg").or(largeCost).strict(),
	cost(TreeCost, "Total CPU per frame (ms)", TreeCost+".avg"),
	cost(UpdateCost, "Update CPU per frame (ms)", "update_cpu_ms.p50", "process_ms.p50").strict(),
	cost("render_cpu_ms", "Render CPU per frame (ms)", "render_cpu_ms.p50"),
	cost("rhi_cpu_ms", "RHI CPU per frame (ms)", "rhi_cpu_ms.p50"),
	cost("physics_ms", "Physics per frame (ms)", "physics_ms.p50"),
	cost(GPUCost, "GPU per frame (ms)", "gpu_ms.p50", "gpu_ms.avg"),

	metric(Engine, "draw_calls", "Draw calls per frame", "draw_calls.avg", 0, Fails, Margin{25, 50}),
	metric(Engine, "triangles", "Triangles per frame", "triangles_avg", 0, Ignore, Margin{25, 1000}),
	metric(Engine, "gc_ms", "Garbage collection (ms)", "gc_ms", 1, Warns, Margin{50, 20}),
	metric(Engine, "gc_collections", "Garbage collections", "gc_collections", 0, Warns, Margin{50, 3}),
	metric(Engine, "errors_per_session", "Errors per run", "new_errors", 0, Warns, Margin{50, 1}),
	metric(Engine, Growth, "Memory growth", "", 0, Warns, Margin{50, 100}),

	metric(Machine, BatteryHours, "Battery life (h)", BatteryHours, 1, Ignore, Margin{15, 0.25}).rising(),
	sensor(Watts, "Battery draw (W)", "", 1, Warns),
	sensor(APUWatts, "APU power (W)", "", 1, Warns),
	sensor("cpu_watts", "CPU power (W)", "cpu_power", 1, Ignore),
	sensor(GPUWatts, "GPU power (W)", "gpu_power", 1, Ignore),
	sensor(Memory, "Game memory (MB)", "process_rss", 0, Warns).loggedInGB().peak(),
	sensor(VRAM, "Video memory (MB)", "gpu_vram_used", 0, Warns).loggedInGB().peak(),
	sensor("ram_mb", "System memory (MB)", "ram_used", 0, Ignore).loggedInGB(),
	sensor(CPULoad, "CPU load (%)", "cpu_load", 0, Ignore),
	sensor(GPULoad, "GPU load (%)", "gpu_load", 0, Ignore),
	sensor(CPUClock, "CPU clock (MHz)", "cpu_mhz", 0, Ignore),
	sensor(GPUClock, "GPU clock (MHz)", "gpu_core_clock", 0, Ignore),
	sensor(CPUTemp, "CPU temperature (°C)", "cpu_temp", 0, Ignore),
	sensor(GPUTemp, "GPU temperature (°C)", "gpu_temp", 0, Ignore),
	sensor(Fan, "Fan (rpm)", "", 0, Ignore),
}

var (
	costMargin = Margin{30, 1}
	// From one day to the next, costs drift by a few percent that the spread of one day's runs does not show.
	// Only the game's own thread gets the strict floor, since each metric that has it adds false alarms.
	costFloor   = Margin{15, 0.1}
	strictFloor = Margin{9, 0.05}
	// 30% alone would let 3 ms through where a frame already takes 10.
	largeCost = Margin{20, 1.5}
)

func metric(group Group, id, label, path string, decimals int, severity Severity, margin Margin) Metric {
	return Metric{
		ID: id, Label: label, Group: group, Paths: []string{path}, Decimals: decimals, Severity: severity,
		Margin: margin, Floor: Margin{margin.Pct / 2, margin.Abs / 2},
	}
}

func cost(id, label string, paths ...string) Metric {
	m := metric(Cost, id, label, "", 2, Fails, costMargin)
	m.Paths, m.Floor = paths, costFloor
	return m
}

func sensor(id, label, column string, decimals int, severity Severity) Metric {
	m := metric(Machine, id, label, id+".avg", decimals, severity, Margin{15, 1})
	m.Sensor, m.Column, m.Scale = label, column, 1
	return m
}

// peak judges an amount of memory by its highest reading.
func (m Metric) peak() Metric {
	m.Label = "Peak " + strings.ToLower(m.Label[:1]) + m.Label[1:]
	m.Paths = []string{m.ID + ".max"}
	m.Margin, m.Floor = Margin{20, 64}, Margin{10, 32}
	return m
}

func (m Metric) loggedInGB() Metric { m.Scale = 1024; return m }

func (m Metric) rising() Metric { m.HigherIsBetter = true; return m }

func (m Metric) strict() Metric { m.Floor = strictFloor; return m }

func (m Metric) or(margin Margin) Metric { m.OrMargin = margin; return m }
