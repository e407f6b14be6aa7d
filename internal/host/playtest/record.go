package playtest

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/playtest/flow"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
	"deckhand/internal/host/ship"
	"deckhand/internal/progress"
	"deckhand/internal/steps"
)

// MaxRecording is where a recording ends by itself.
const MaxRecording = time.Hour

// RecordRequest is for a flow of a person's play.
type RecordRequest struct {
	Game      project.Game
	Dir, Name string // as flow.New takes them
	Overwrite bool
	Args      []string
	Attach    bool // launch nothing
	Keyboard  bool
	Length    time.Duration
	Hint      string // what to tell the person once it records
}

// Recorded is the result of `record --json`.
type Recorded struct {
	flow.File
	Deck    session.Name `json:"deck"`
	Steps   int          `json:"steps"`
	Seconds float64      `json:"seconds"`
	Devices []string     `json:"devices"`
}

// Record launches the game as a flow would, and records until ctx ends, the time is up or the game exits.
// Whatever ends it, what was played until then is saved.
func Record(ctx context.Context, deck *session.Session, request RecordRequest, report progress.Func) (result Recorded, err error) {
	result.Deck = deck.Name()
	if result.File, err = flow.New(request.Game, request.Dir, request.Name, request.Overwrite); err != nil {
		return result, err
	}
	ctx, release, err := deck.Take(ctx, "a recording of "+request.Game.ID, report)
	if err != nil {
		return result, err
	}
	defer release(&err)
	ctx, end := context.WithTimeout(ctx, MaxRecording)
	defer end()
	exited := make(chan api.Ending, 1)
	if !request.Attach {
		if _, err := ship.Launch(ctx, deck, request.Game, request.Args, report); err != nil {
			return result, err
		}
		go func() {
			if ending, err := session.Do(ctx, deck, api.FollowGame, api.FollowRequest{Game: request.Game.ID}, nil, report); err == nil {
				exited <- ending
				end()
			}
		}()
	}
	client, err := deck.Agent(ctx, report)
	if err != nil {
		return result, err
	}
	if request.Length > 0 {
		defer time.AfterFunc(request.Length, end).Stop()
	}
	var played []steps.Timed
	start := time.Now()
	// The call outlives ctx, so that the last presses still arrive.
	_, failure := api.Record.Talk(context.WithoutCancel(ctx), client, api.RecordRequest{Keyboard: request.Keyboard}, func(event api.RecordEvent) {
		if event.Device == "" {
			played = append(played, event.Played)
		} else if !slices.Contains(result.Devices, event.Device) {
			result.Devices = append(result.Devices, event.Device)
			if report.Stepf("Recording %s", event.Device); len(result.Devices) == 1 {
				report.Stepf("%s", request.Hint)
			}
		}
	}, func(agent io.ReadWriter) error {
		<-ctx.Done()
		_, err := agent.Write([]byte{0})
		return err
	})
	sequence := steps.Transcribe(played)
	if len(sequence) == 0 {
		return result, cmp.Or(failure, error(fault.New(fault.InputFailed, "nothing was pressed, so no flow is saved").
			Fix("Play on the Deck while it records. Keys are recorded only with --keyboard.")))
	}
	if failure != nil {
		report.Warnf("The recording was cut short: %v", failure)
	}
	if len(sequence) >= steps.MaxSteps-1 {
		report.Warnf("It has more steps than the %d that a flow can play: cut it down.", steps.MaxSteps)
	}
	last := "expect running"
	select {
	case ending := <-exited:
		last = lastLine(ending, report)
	default:
	}
	result.Steps, result.Seconds = len(sequence), secondsSince(start)
	return result, result.Save(Write(ctx, deck, request.Game.ID, request.Args, sequence, report, last))
}

// lastLine does not make a crash what the flow expects: it fails until that is mended.
func lastLine(how api.Ending, report progress.Func) string {
	if !how.Known { // as under Proton
		return "expect exit any"
	}
	if how.Status == 0 {
		return "expect exit 0"
	}
	report.Warnf("The game %s, which ended the recording. The flow fails for as long as it does that.", ending(how))
	return "wait 2000\nexpect running"
}
