//go:build linux

package frames

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"slices"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
)

// reportLimit is how long after its time a game may take to report: its clock starts once it has loaded.
const reportLimit = 90 * time.Second

// recordSDK fetches the report of a game that was launched to measure itself and quit.
// The counters and sensors of about the same seconds go with it.
func (m *Meter) recordSDK(
	ctx context.Context, request api.MeasureRequest, begun func(api.MeasureBegun),
) (api.Recording, error) {
	run, err := m.Games.Run(request.Game)
	if err != nil {
		return api.Recording{}, err
	}
	var report []byte
	reported := func() bool {
		report, _ = os.ReadFile(reportOf(run))
		return json.Valid(bytes.TrimPrefix(report, []byte("\ufeff")))
	}
	r, err := m.newRecorder(request.Game)
	if err != nil {
		record := run.Record()
		if !reported() || record.Fatal != "" {
			return api.Recording{}, err
		}
		conditions := findMachine(m.root).conditions()
		conditions.Source, conditions.Build = api.SourceSDK, record.Build.Hash
		return api.Recording{Game: run.ID(), Report: report, Conditions: conditions, Errors: record.Errors}, nil
	}
	defer r.screen.close()

	err = r.monitor(ctx, now()+request.Warmup, nil)
	if err == nil {
		err = r.begin()
	}
	begun(api.MeasureBegun{Source: api.SourceSDK})
	for err == nil && !reported() {
		if now()-r.start > request.Length+reportLimit {
			return api.Recording{}, noReport(r.name, "still runs")
		}
		err = r.monitor(ctx, now()+samplePeriod, nil)
	}
	// Once it has reported, the game is free to close its window and quit.
	record := run.Record()
	switch ended := record.Ending != nil || len(r.tree.members) == 0; {
	case record.Fatal != "", record.Failed() && !reported():
		return api.Recording{}, failure(record, r.when())
	case reported(), ended && len(report) > 0: // the host says what is wrong with a broken one
	case ended:
		return api.Recording{}, noReport(r.name, "has ended")
	default:
		return api.Recording{}, err
	}
	if r.start == 0 {
		r.conditions = r.machine.conditions()
	}
	recording := r.recording(api.SourceSDK)
	recording.Report, recording.Samples = report, lastOf(recording.Samples, request.Length)
	return recording, cmp.Or(r.checkAwake(), r.checkConditions())
}

// lastOf keeps the samples of the last stretch of some length.
func lastOf(samples []api.Sample, length time.Duration) []api.Sample {
	for len(samples) > 0 && samples[len(samples)-1].At-samples[0].At > length {
		samples = samples[1:]
	}
	for i := range slices.Backward(samples) {
		samples[i].At -= samples[0].At
		samples[i].Busiest = 0 // its threads have gone
	}
	return samples
}

func noReport(name, state string) error {
	return fault.New(fault.NoFrames, "%s %s, and wrote no measurement", name, state).
		Fix("Check in `deckhand logs` that the build has the Glitchless SDK and plays without input, or measure it from outside with --source auto.")
}
