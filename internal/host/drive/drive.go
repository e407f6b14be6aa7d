// Package drive is the workflow that plays steps on a Deck and brings back what its screen showed.
package drive

import (
	"context"
	"errors"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/project"
	"deckhand/internal/host/reading"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
	"deckhand/internal/steps"
)

// Request is a sequence to play.
type Request struct {
	Steps  []steps.Step
	Folder string // where file names start from, and the project is looked for
	Game   string // a name or id for `wait log` and `freeze`; by default the one that runs
	OwnPad bool   // as well as when the project asks
	Shot   api.Shot

	// ThenLook names a JPEG of the screen after steps that succeed, which costs no round trip of its own.
	ThenLook string

	// WatchGame fails the steps if the game has crashed or does so meanwhile, and reports what else has become of it.
	WatchGame bool

	HoldLimit    time.Duration
	EndsWithLink bool // holds and freezes end with the link
	WatchedLog   bool // as in api.InputRequest
	OnlyInFront  bool // likewise

	// Keep takes each screenshot, with its step's name for it. By default it is saved under that name.
	Keep func(name string, data []byte) error
	// Done, if set, hears of each step as it ends.
	Done func(api.StepDone)
	// Read, if set, takes the screen in which a text step was met.
	Read func(step int, jpeg []byte)
}

// Result is the result of `input --json`.
type Result struct {
	Deck        session.Name `json:"deck"`
	Seconds     float64      `json:"seconds"`
	Route       api.Route    `json:"route"`
	Found       []Found      `json:"found"`
	Screenshots []Screenshot `json:"screenshots"`
	Held        int          `json:"held"`
	Frozen      bool         `json:"frozen"`

	Launch *api.LaunchRecord `json:"launch,omitempty"` // of the game that the steps met

	Unmet *reading.Unmet `json:"-"` // if a text step has failed
}

// Found is what ended a wait, and when.
type Found struct {
	api.Found
	Seconds float64 `json:"seconds"`
}

// Input plays the steps. With an error, the result still has the screenshots that were taken before it.
func Input(ctx context.Context, deck *session.Session, request Request, report progress.Func) (Result, error) {
	result := Result{Deck: deck.Name(), Found: []Found{}, Screenshots: []Screenshot{}}
	call := api.InputRequest{
		Shot: request.Shot, OwnPad: request.OwnPad, HoldLimit: request.HoldLimit, EndsWithLink: request.EndsWithLink,
		ReportSteps: request.Done != nil, WatchGame: request.WatchGame, WatchedLog: request.WatchedLog, OnlyInFront: request.OnlyInFront,
	}
	call.Token = deck.Token(ctx)
	game, err := chooseGame(&call, request)
	if err != nil {
		return result, err
	}
	files, err := packFiles(&call, request)
	if err != nil {
		return result, err
	}
	judge, err := reading.NewJudge(ctx, request.Steps, report)
	if err != nil {
		return result, err
	}
	answers := make(chan api.TextAnswer, 1)
	ctx, cancel := context.WithCancelCause(session.InProject(ctx, request.Folder, game))
	defer cancel(nil)
	played, err := session.Converse(ctx, deck, api.Input, call, func(event api.InputEvent) {
		if event.Done != nil {
			request.Done(*event.Done)
		} else if event.Look != nil {
			answer := judge.Answer(ctx, *event.Look)
			if result.Unmet = judge.Unmet; answer.Found != nil && request.Read != nil {
				request.Read(event.Look.Step, judge.JPEG)
			}
			answers <- answer
		} else if event.Capture == nil {
			report.Warnf("%s", event.Warning)
		} else if screenshot, err := files.keep(*event.Capture, report); err != nil {
			cancel(err)
		} else {
			result.Screenshots = append(result.Screenshots, screenshot)
		}
	}, answers, session.Gobs[api.TextAnswer](), report)
	result.Seconds, result.Route = seconds(played.Took), played.Route
	result.Held, result.Frozen = played.Held, played.Frozen
	for _, found := range played.Found {
		found.Line = game.Secrets().WithQuoted(found.Line).Text(found.Line)
		result.Found = append(result.Found, Found{found, seconds(found.After)})
	}
	if played.Game != nil {
		if game.ID != played.Game.Game && played.Game.Quotes() {
			game, _ = project.FindGameOrApp(request.Folder, played.Game.Game, 0) // for its secrets, if it has a project
		}
		result.Launch = new(session.WithoutSecrets(*played.Game, game))
	}
	if result.Launch == nil || result.Launch.Ending == nil {
		warnOfBlanks(result.Screenshots, report)
	}
	if played.Route.Player > 1 {
		report.Warnf("The pad is player %d, and many games read only player 1. "+
			"On the Deck: Steam button > Controller Settings > Reorder Controllers.", played.Route.Player)
	}
	if failed := context.Cause(ctx); failed != nil && !errors.Is(failed, context.Canceled) {
		err = failed
	}
	if err != nil {
		err = game.Secrets().WithQuoted(err.Error()).Error(err)
	}
	return result, err
}

// Warn says if the game has ended, hung or printed script errors.
func (r Result) Warn(report progress.Func) {
	if r.Launch == nil {
		return
	}
	for _, note := range r.Launch.Notes() {
		report.Warnf("%s", note)
	}
}

func warnOfBlanks(screenshots []Screenshot, report progress.Func) {
	for _, screenshot := range screenshots {
		if screenshot.Blank {
			report.Warnf("%s is all one colour: the game may be loading, or the screen off.", screenshot.File)
		}
	}
}

// chooseGame reads the project only if a step depends on it.
func chooseGame(call *api.InputRequest, request Request) (project.Game, error) {
	if request.Game == "" && !steps.Any(request.Steps, steps.NeedsGame|steps.UsesPad|steps.ReadsText) {
		return project.Game{}, nil
	}
	game, err := project.FindGameOrApp(request.Folder, request.Game, 0)
	if fault.Is(err, fault.BadProject) {
		return game, err
	}
	call.Game, call.Prefer, call.OwnPad = request.Game, game.ID, call.OwnPad || game.OwnPad
	if err == nil && request.Game != "" {
		call.Game = game.ID // otherwise it may be the id of a game that no project here lists
	}
	return game, nil
}

func seconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1e6 }
