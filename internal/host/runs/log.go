package runs

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/mangohud"
	"deckhand/internal/metrics"
)

func fromLog(r io.Reader, targetFPS float64) (*Run, error) {
	log, err := mangohud.Read(r)
	if err != nil {
		return nil, err
	}
	recording := api.Recording{Frames: log.Frames, Elapsed: log.Elapsed, Samples: samplesOf(log.Readings)}
	summary, err := Summarise(recording, targetFPS)
	if err != nil {
		return nil, err
	}
	notef := func(format string, args ...any) { summary.Notes = append(summary.Notes, fmt.Sprintf(format, args...)) }
	if log.CutAt > 0 {
		notef("The log is cut short: its last row, line %d, is incomplete and was left out.", log.CutAt)
	}
	if log.Elapsed == 0 {
		notef("The log has no elapsed column, so it may be sampled or lack frames.")
	}
	if hitches := summary.Measure.Hitches; len(hitches) > 0 && *hitches[0].At == 0 {
		notef("The first frame, of %.0f ms, may be MangoHud starting rather than the game.", hitches[0].MS)
		summary.Measure.addStalls(hitches[1:])
	}
	system := log.System
	run := New(Setup{Conditions: api.Conditions{
		Source: api.SourceMangoHud, OS: system.OS, CPU: system.CPU, GPU: system.GPU,
		SoftwareRendering: strings.Contains(system.GPU, "llvmpipe"),
	}}, summary)
	run.Created = time.Time{} // a log does not say
	return run, nil
}

// samplesOf leaves out the columns that are 0 throughout, which is how MangoHud logs a missing sensor.
func samplesOf(readings []mangohud.Reading) []api.Sample {
	present := slices.DeleteFunc(metrics.Sensors(), func(sensor metrics.Metric) bool {
		read := func(r mangohud.Reading) bool { return r.Values[sensor.Column] > 0 }
		return sensor.Column == "" || !slices.ContainsFunc(readings, read)
	})
	samples := make([]api.Sample, len(readings))
	for i, reading := range readings {
		samples[i] = api.Sample{At: reading.At, Sensors: map[string]float64{}}
		for _, sensor := range present {
			// A 0 is also what a sensor shows before its first reading; only a load can really be 0.
			isLoad := sensor.ID == metrics.CPULoad || sensor.ID == metrics.GPULoad
			if value, ok := reading.Values[sensor.Column]; value > 0 || ok && isLoad {
				samples[i].Sensors[sensor.ID] = value * sensor.Scale
			}
		}
	}
	return samples
}
