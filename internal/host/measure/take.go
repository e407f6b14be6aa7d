package measure

import (
	"cmp"
	"context"
	"os/exec"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/host/project"
	"deckhand/internal/host/runs"
)

// Take is a summarised section, and the conditions that it was made under.
type Take struct {
	runs.Take
	conditions api.Conditions
}

func summarise(recorded api.Recording, targetFPS float64) (take Take, err error) {
	take.conditions = recorded.Conditions
	recording := runs.Recording{
		Frames: recorded.Frames, Elapsed: recorded.Elapsed, TargetFPS: cmp.Or(targetFPS, conditionsOf(recorded.Conditions).TargetFPS()),
		BusiestThread: recorded.BusiestThread, BatteryWh: recorded.BatteryWh,
	}
	for _, s := range recorded.Samples {
		sample := runs.Sample{At: s.At, Tree: s.Tree, Main: s.Main, Busiest: s.Busiest, Waiting: s.Waiting, GPU: s.GPU, Sensors: map[runs.Sensor]float64{}}
		for name, value := range s.Sensors {
			sample.Sensors[runs.Sensor(name)] = value
		}
		recording.Samples = append(recording.Samples, sample)
	}
	if recorded.Conditions.Source != api.SourceSDK {
		take.Take, err = runs.Summarise(recording)
	} else if take.Take, err = runs.FromSDK(recorded.Report); err == nil {
		take.AddReadings(recording)
	}
	return take, err
}

func conditionsOf(c api.Conditions) runs.Conditions {
	conditions := runs.Conditions{
		Source: c.Source, Model: c.Model, CPU: c.CPU, OS: c.OS, RefreshHz: c.RefreshHz, PowerLimit: c.PowerLimit,
		Power: runs.Mains, Build: c.Build, SoftwareRendering: c.SoftwareRendering,
	}
	conditions.FrameLimiter = string(c.FrameLimiter)
	if c.FrameLimiter == api.LimiterOff {
		conditions.FPSCap = new(0.0)
	}
	if c.OnBattery {
		conditions.Power = runs.Battery
	}
	return conditions
}

// gitState is nil outside a repository, and without git.
func gitState(ctx context.Context, root string) *runs.Git {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	git := func(args ...string) (string, error) {
		out, err := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-C", root}, args...)...).Output()
		return strings.TrimSpace(string(out)), err
	}
	sha, err := git("rev-parse", "--verify", "HEAD")
	if err != nil {
		return nil
	}
	changes, err := git("status", "--porcelain", "--", ".", ":(exclude)"+project.RunsFolder)
	return &runs.Git{SHA: sha, Dirty: changes != "" || err != nil}
}
