package playtest

import (
	"cmp"
	"context"
	"slices"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/playtest/flow"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
)

// RecordRequest is for a flow of a person's play on the Deck's own controls.
type RecordRequest struct {
	session.RecordRequest
	SaveRequest
	Keyboard bool
	Length   time.Duration
	Hint     string // what to tell the person once it records
}

// Recorded is the result of `record --json`.
type Recorded struct {
	Saved
	Deck    session.Name `json:"deck"`
	Seconds float64      `json:"seconds"`
	Devices []string     `json:"devices"`
}

// Record records until ctx ends, the time is up or the game exits.
// Whatever ends it, what was played until then is saved.
func Record(ctx context.Context, deck *session.Session, request RecordRequest, report progress.Func) (Recorded, error) {
	result := Recorded{Deck: deck.Name()}
	// A bad name is refused before anybody plays.
	if _, err := flow.New(request.Game, request.Dir, request.Name, request.Overwrite); err != nil {
		return result, err
	}
	request.AtDeck = true
	recording, err := deck.StartRecording(ctx, request.Game, request.RecordRequest, report)
	if err != nil {
		return result, err
	}
	defer recording.Close()
	ctx, end := context.WithTimeout(ctx, cmp.Or(request.Length, session.MaxRecording))
	defer end()
	go func() {
		select {
		case <-recording.Ended():
			end()
		case <-ctx.Done():
		}
	}()

	start, pressed := time.Now(), false
	hear := func(event api.RecordEvent) {
		switch {
		case event.Device == "":
			pressed = true
			recording.Add(start.Add(event.Played.At), event.Played.Step)
		case !slices.Contains(result.Devices, event.Device):
			result.Devices = append(result.Devices, event.Device)
			report.Stepf("Recording %s", event.Device)
			if len(result.Devices) == 1 {
				report.Stepf("%s", request.Hint)
			}
		}
	}
	// The call outlives ctx, so that the last presses still arrive.
	call := api.RecordRequest{Keyboard: request.Keyboard}
	_, failure := session.Converse(context.WithoutCancel(ctx), deck, api.Record, call, hear, ctx.Done(),
		session.Prompt, report)
	result.Seconds = secondsSince(start)
	switch {
	case !pressed && failure != nil:
		return result, failure
	case !pressed:
		return result, fault.New(fault.InputFailed, "nothing was pressed, so no flow is saved").
			Fix("Play on the Deck while it records. Keys are recorded only with --keyboard.")
	case failure != nil:
		report.Warnf("The recording was cut short: %v", failure)
	}
	result.Saved, err = SaveFlow(ctx, deck, request.SaveRequest, report)
	return result, err
}
