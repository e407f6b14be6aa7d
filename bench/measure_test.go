//go:build bench && linux

package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"deckhand/internal/host/runs"
	"deckhand/internal/lab"
	"deckhand/internal/metrics"
)

// stage is a computer with a game that it has sent to a virtual Deck, or to a desktop behind OpenSSH.
type stage struct {
	*lab.Computer
	t *testing.T
}

func newStage(t *testing.T, desktop bool, project func(*stage)) *stage {
	s := &stage{lab.NewComputer(t), t}
	if desktop {
		server := lab.StartSSHD(t)
		lab.StartXvfb(t, lab.Xvfb{Home: server.Home})
		s.Run(nil, "pair", "--ssh", server.User+"@"+server.Addr, "--identity", server.KeyFile)
	} else {
		s.PairWithVirtual()
	}
	project(s)
	s.Run(nil, "send")
	return s
}

func hopperProject(s *stage) { s.UseForMangoHud("../examples/hopper") }

// measured is a run, when it began, and what it cost the agent as a share of one core.
type measured struct {
	Verdict    string
	Run        runs.Run
	Comparison struct{ Regressions []struct{ ID string } }
	began      time.Time
	cost       float64
}

func (s *stage) measure(length time.Duration, args ...string) (m measured) {
	s.t.Helper()
	agentCPU := func(clock int32) time.Duration {
		var spent unix.Timespec
		lab.Must(s.t, unix.ClockGettime(clock, &spent))
		return time.Duration(spent.Nano())
	}
	clock := ^int32(s.AgentPID())<<3 | 2 // as clock_getcpuclockid(3) makes it
	command := s.Command(s.t.Context(), append([]string{"measure", "--json", fmt.Sprint("--seconds=", length.Seconds())}, args...)...)
	var out bytes.Buffer
	command.Stdout = &out
	stderr, err := command.StderrPipe()
	lab.Must(s.t, err)
	lab.Must(s.t, command.Start())
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "Measuring") && m.began.IsZero() {
			m.began = time.Now()
			before := agentCPU(clock)
			time.Sleep(length * 19 / 20)
			m.cost = float64(agentCPU(clock)-before) / float64(time.Since(m.began))
		}
	}
	if err := command.Wait(); json.Unmarshal(out.Bytes(), &m) != nil || m.Verdict == "" {
		s.t.Fatalf("measure %s: %v\n%s", args, err, &out)
	}
	return m
}

// witnessed is a frame in an independent record.
type witnessed struct {
	end     time.Time
	took    time.Duration
	planted bool
}

func (s *stage) hopperFrames() (frames []witnessed) {
	var logs []struct{ Text string }
	s.Run(&logs, "logs", "--lines=0")
	planted := false
	for line := range strings.Lines(logs[0].Text) {
		var end, took int64
		if n, _ := fmt.Sscanf(line, "Frame %d %d", &end, &took); n == 2 {
			frames, planted = append(frames, witnessed{time.UnixMilli(end), time.Duration(took) * time.Microsecond, planted}), false
		}
		planted = planted || line == "Stall\n"
	}
	return frames
}

// mangoHudFrames reads the log in a folder without deckhand's reader. Its last frame ended as it was written.
func mangoHudFrames(t *testing.T, folder string) (frames []witnessed) {
	var summaries []string
	lab.Eventually(t, "MangoHud has written its log", func() bool {
		summaries, _ = filepath.Glob(folder + "/*_summary.csv")
		return summaries != nil
	})
	time.Sleep(time.Second)
	path := strings.Replace(summaries[0], "_summary", "", 1)
	info, err := os.Stat(path)
	lab.Must(t, err)
	text, err := os.ReadFile(path)
	lab.Must(t, err)
	end := info.ModTime()
	for _, line := range slices.Backward(strings.Split(string(text), "\n")) {
		if fps, err := strconv.ParseFloat(strings.Split(line, ",")[0], 64); err == nil {
			took := time.Duration(1e9 / fps)
			frames, end = append(frames, witnessed{end: end, took: took}), end.Add(-took)
		}
	}
	return frames
}

func systemLoad(t *testing.T) string {
	proc, err := procfs.NewDefaultFS()
	lab.Must(t, err)
	load, err := proc.LoadAvg()
	lab.Must(t, err)
	return fmt.Sprintf("%.1f", load.Load1)
}

func TestMeasureAccuracy(t *testing.T) {
	const length = 15 * time.Second
	results := newTable(t, "Measuring, against an independent record of the same run",
		"15 s each. The example keeps its own frame log; for SuperTux the record is MangoHud's, from inside the game. "+
			"Targets: frames within 1%, p50 within 2%, every planted 50 ms stall found, and the agent under 1% of one core.",
		"Game", "Source", "Frames (record)", "p50 in ms (record)", "Stalls found", "Agent's CPU", "Load", "Targets")
	compare := func(t *testing.T, game string, m measured, record []witnessed) {
		var times []time.Duration
		planted, found := 0, 0
		for _, frame := range record {
			start := frame.end.Add(-frame.took).Sub(m.began)
			if middle := start + frame.took/2; middle < 0 || middle > length {
				continue
			}
			times = append(times, frame.took)
			if frame.planted && start > frame.took && start < length-2*frame.took {
				planted++
				if slices.ContainsFunc(m.Run.Measure.Hitches, func(h runs.Hitch) bool { return math.Abs(*h.At-start.Seconds()) < 0.1 }) {
					found++
				}
			}
		}
		frames, p50, stalls := m.Run.Measure.Figures["frames"], m.Run.Measure.Figures["frame_ms.p50"], "none planted"
		if planted > 0 {
			stalls = fmt.Sprintf("%d of %d", found, planted)
		}
		theirs := median(times).Seconds() * 1000
		met := math.Abs(frames/float64(len(times))-1) <= 0.01 && math.Abs(p50/theirs-1) <= 0.02 && found == planted && m.cost < 0.01
		results.add(game, m.Run.Conditions.Source, fmt.Sprintf("%.0f (%d)", frames, len(times)), fmt.Sprintf("%.2f (%.2f)", p50, theirs),
			stalls, fmt.Sprintf("%.2f%%", m.cost*100), systemLoad(t), verdict(met))
	}
	for _, source := range []string{"gamescope", "mangohud", "x11"} {
		// A small window keeps its rate on a slow or busy machine, and the agent's work grows with the rate.
		for name, size := range map[string]string{"Hopper": "1280x800", "Small": "320x200"} {
			t.Run(name+"/"+source, func(t *testing.T) {
				s := newStage(t, source != "gamescope", hopperProject)
				m := s.measure(length, "--source", source, "--", "--frame-log", "--stall-every=47", "--resolution", size)
				compare(t, "Hopper, "+size, m, s.hopperFrames())
			})
		}
	}
	for _, source := range []string{"gamescope", "x11"} {
		t.Run("SuperTux/"+source, func(t *testing.T) {
			logs := t.TempDir()
			s := newStage(t, source != "gamescope", func(s *stage) {
				lab.WriteFiles(t, s.Build, map[string]string{lab.GameProgram: fmt.Sprintf("#!/bin/sh\nexport %s='%s'\n"+
					"export MANGOHUD_CONFIG=no_display,autostart_log=1,log_duration=25,log_interval=0,output_folder=%s\n"+
					"exec %s --dlsym %s --disable-sound --disable-music --geometry 640x400\n",
					lab.PoseAsAMD, lab.AMDRenderer, logs, lab.Tool(t, "mangohud"), lab.Tool(t, "supertux2"))})
			})
			s.Run(nil, "launch")
			defer s.Run(nil, "stop")
			m := s.measure(length, "--attach", "--warmup=6", "--source", source)
			compare(t, "SuperTux", m, mangoHudFrames(t, logs))
		})
	}
}

func TestMeasureTrials(t *testing.T) {
	results := newTable(t, "Verdicts on the example, on the virtual Deck",
		"Runs of 2 s after 1 s of warm-up, at the example's cap of 60 fps, in a 320x200 window so that software rendering keeps up with that. "+
			"Each trial has a baseline of its own: the unchanged measurement of the trial before.",
		"Planted in every frame", "--runs", "Main thread in ms, before and after", "fps, before and after", "Caught", "False alarms", "Load", "Target")
	for _, c := range []struct {
		name                 string
		runs, trials, needed int
		extra                func(main float64) float64
	}{
		{"3ms", 1, 20, 20, func(float64) float64 { return 3 }},
		{"15%", 5, 10, 9, func(main float64) float64 { return 0.15 * main }},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newStage(t, false, hopperProject)
			measure := func(args ...string) measured {
				return s.measure(2*time.Second, slices.Concat([]string{"--warmup=1", fmt.Sprint("--runs=", c.runs)}, args, []string{"--resolution", "320x200"})...)
			}
			const main = "main_thread_ms.avg"
			var caught, alarms int
			var means [4]float64
			base := measure("--save=trial0", "--")
			for i := range c.trials {
				against := fmt.Sprint("--compare=trial", i)
				slower := measure(against, "--", fmt.Sprint("--slow=", c.extra(base.Run.Measure.Figures[main])))
				if slices.ContainsFunc(slower.Comparison.Regressions, func(r struct{ ID string }) bool { return r.ID == metrics.MainCost }) {
					caught++
				}
				before, after := base.Run.Measure.Figures, slower.Run.Measure.Figures
				for j, value := range []float64{before[main], after[main], before["fps"], after["fps"]} {
					means[j] += value / float64(c.trials)
				}
				if base = measure(against, fmt.Sprint("--save=trial", i+1), "--"); base.Verdict != "pass" {
					alarms++
				}
				t.Logf("load %s: %v, slowed %v %v, unchanged %v", systemLoad(t), before[main], after[main], slower.Comparison.Regressions, base.Comparison.Regressions)
			}
			results.add(c.name, fmt.Sprint(c.runs), fmt.Sprintf("%.2f, %.2f", means[0], means[1]), fmt.Sprintf("%.1f, %.1f", means[2], means[3]),
				fmt.Sprintf("%d of %d", caught, c.trials), fmt.Sprintf("%d of %d", alarms, c.trials), systemLoad(t), verdict(caught >= c.needed && alarms == 0))
		})
	}
}
