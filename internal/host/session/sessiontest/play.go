package sessiontest

import (
	"context"
	"encoding/gob"
	"image"
	"slices"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/pause"
	"deckhand/internal/picture"
	"deckhand/internal/steps"
)

func (d *Deck) handlePlay() {
	api.Glance.Handle(d.Server, func(context.Context, api.GlanceRequest, api.Stream[api.None]) (api.Picture, error) {
		return api.Picture{}, nil // it has no screen
	})
	api.Input.Handle(d.Server, d.input)
	api.Control.Handle(d.Server, d.control)
	api.Record.Handle(d.Server, d.record)
	api.PlanMeasure.Handle(
		d.Server,
		func(_ context.Context, request api.MeasurePlanRequest, _ api.Stream[api.None]) (api.MeasurePlan, error) {
			return api.MeasurePlan{Game: request.Game, Sent: true}, nil
		},
	)
	api.Measure.Handle(d.Server, d.measure)
}

func (d *Deck) input(
	ctx context.Context,
	request api.InputRequest,
	stream api.Stream[api.InputEvent],
) (api.InputResult, error) {
	start := time.Now()
	for i, step := range request.Steps {
		if err := d.play(ctx, step); err != nil {
			return api.InputResult{}, step.Blame(err)
		}
		if step.Verb == steps.Screenshot {
			stream.Emit(screenshot(step.Text))
		}
		if request.ReportSteps {
			stream.Emit(api.InputEvent{Done: &api.StepDone{Index: i, After: time.Since(start)}})
		}
	}
	result := api.InputResult{Took: time.Since(start), Held: holding(request.Steps)}
	if request.ThenLook != "" {
		stream.Emit(screenshot(request.ThenLook))
	}
	if record := d.launchRecord(); request.WatchGame && record.State != "" {
		result.Game = &record
	}
	return result, nil
}

func screenshot(name string) api.InputEvent {
	screen := image.Rect(0, 0, 16, 10)
	return api.InputEvent{Capture: &api.Capture{
		Name: name, Data: picture.JPEG(image.NewRGBA(screen), 0),
		Size: screen.Size(), Region: screen, Screen: screen.Size(),
	}}
}

// holding is 1 after steps that end in a `down`.
func holding(sequence []steps.Step) int {
	if last := sequence[len(sequence)-1]; last.Verb == steps.Set && last.Is(steps.Presses) {
		return 1
	}
	return 0
}

func (d *Deck) play(ctx context.Context, step steps.Step) error {
	if step.Is(steps.Acts) {
		if err := d.OnStep(step); err != nil {
			return err
		}
		d.note(step.Source)
	}
	switch {
	case step.Verb == steps.WaitLog:
		return d.awaitLog(ctx, step)
	case step.Is(steps.Checks):
		return fault.New(fault.Unsupported, "this Deck has no screen to wait for")
	}
	return pause.For(ctx, step.Duration)
}

func (d *Deck) awaitLog(ctx context.Context, step steps.Step) error {
	pattern, err := step.Pattern()
	for deadline := time.Now().Add(step.Within); err == nil; err = pause.For(ctx, beatEvery) {
		d.mutex.Lock()
		printed := d.game != nil && pattern.MatchString(d.game.log)
		d.mutex.Unlock()
		if printed {
			return nil
		}
		if time.Now().After(deadline) {
			return fault.New(fault.ExpectationFailed, "no line matched within %s", step.Within)
		}
	}
	return err
}

func (d *Deck) control(
	ctx context.Context,
	_ api.ControlRequest,
	stream api.Stream[api.ControlEvent],
) (api.None, error) {
	decoder := gob.NewDecoder(stream)
	for {
		var sequence []steps.Step
		if err := decoder.Decode(&sequence); err != nil {
			return api.None{}, err
		}
		if err := d.play(ctx, sequence[0]); err != nil {
			stream.Emit(api.ControlEvent{Problem: fault.From(err)})
		} else {
			stream.Emit(api.ControlEvent{Played: true})
		}
	}
}

func (d *Deck) record(ctx context.Context, _ api.RecordRequest, stream api.Stream[api.RecordEvent]) (api.None, error) {
	start, enough := time.Now(), prompts(ctx, stream)
	stream.Emit(api.RecordEvent{Device: "Steam Deck"})
	for {
		select {
		case step := <-d.Controls:
			stream.Emit(api.RecordEvent{Played: steps.Timed{At: time.Since(start), Step: step}})
		case <-enough:
			return api.None{}, nil
		case <-ctx.Done():
			return api.None{}, ctx.Err()
		}
	}
}

func (d *Deck) measure(
	ctx context.Context,
	request api.MeasureRequest,
	stream api.Stream[api.MeasureBegun],
) (api.Recording, error) {
	if !d.Running() {
		return api.Recording{}, notRunning(request.Game)
	}
	if err := pause.For(ctx, request.Warmup); err != nil {
		return api.Recording{}, err
	}
	stream.Emit(api.MeasureBegun{Source: api.SourceGamescope})
	start := time.Now()
	select {
	case <-time.After(request.Length):
	case <-prompts(ctx, stream):
	case <-d.latest().ended:
		return api.Recording{}, fault.New(fault.MeasureFailed, "the run is invalid: %s ended", request.Game)
	case <-ctx.Done():
		return api.Recording{}, ctx.Err()
	}
	recording := api.Recording{Game: request.Game, Elapsed: time.Since(start), Conditions: api.Conditions{
		Source:       api.SourceGamescope,
		Model:        "Jupiter",
		RefreshHz:    60,
		Power:        api.OnBattery,
		FrameLimiter: api.LimiterOff,
	}}
	recording.Frames = Steady(frameTime, recording.Elapsed)
	recording.Attributed = true
	d.OnMeasure(&recording)
	return recording, nil
}

// Steady fills some time with frames of one length.
func Steady(frame, elapsed time.Duration) []time.Duration {
	return slices.Repeat([]time.Duration{frame}, int(elapsed/frame))
}
