package ship

import (
	"context"
	"io"
	"strings"

	"github.com/acarl005/stripansi"

	"deckhand/internal/api"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
)

// LaunchResult is the result of `launch --json`.
type LaunchResult struct {
	Game    string `json:"game"`
	Deck    string `json:"deck"`
	Running bool   `json:"running"`
	Steam   string `json:"steam"` // "started", or "absent" where the game was started directly
	PID     int    `json:"pid"`
	Window  bool   `json:"window"`
}

// Launch closes a running copy of the game, starts it with extra arguments, and waits until it is seen running.
func Launch(ctx context.Context, deck *session.Session, game project.Game, args []string, report progress.Func) (LaunchResult, error) {
	report.Stepf("Launching %s", game.ID)
	claim, err := deck.Claim(ctx, game.ID, "a launch")
	if err != nil {
		return LaunchResult{}, err
	}
	request := api.LaunchRequest{Claim: claim, Title: TitleOf(game), Args: args}
	secrets := game.Secrets(args...)
	seen, err := Start(ctx, deck, request, secrets.Progress(report))
	result := LaunchResult{Game: game.ID, Deck: deck.Deck.Name, Running: err == nil, Steam: string(api.NoSteam), PID: seen.PID, Window: seen.Window}
	if seen.BySteam {
		result.Steam = "started"
	}
	return result, secrets.Error(err)
}

// Start makes the call that launches. Cancelled, it still waits until the Deck has seen to it that nothing runs.
func Start(ctx context.Context, deck *session.Session, request api.LaunchRequest, report progress.Func) (api.LaunchResult, error) {
	client, err := deck.Agent(ctx, report)
	if err != nil {
		return api.LaunchResult{}, err
	}
	ctx, answered := context.WithCancel(ctx)
	defer answered()
	return api.Launch.Talk(context.WithoutCancel(ctx), client, request, report, func(agent io.ReadWriter) error {
		<-ctx.Done()
		_, err := agent.Write([]byte{0})
		return err
	})
}

// Stop ends every process of the game.
func Stop(ctx context.Context, deck *session.Session, game project.Game, report progress.Func) (api.StopResult, error) {
	claim, err := deck.Claim(ctx, game.ID, "a stop")
	if err != nil {
		return api.StopResult{}, err
	}
	return session.Do(ctx, deck, api.Stop, claim, report, report)
}

// LogsRequest asks for what a game printed.
type LogsRequest struct {
	Game   project.Game
	Lines  int // from the end of each log; 0 is all
	All    bool
	Follow bool
}

// Logs gives each piece of the game's output to show as it arrives, without the colours that a terminal brings out.
func Logs(ctx context.Context, deck *session.Session, request LogsRequest, show func(api.Log), report progress.Func) error {
	call := api.LogsRequest{ID: request.Game.ID, Lines: request.Lines, All: request.All, Follow: request.Follow}
	_, err := session.Do(ctx, deck, api.Logs, call, func(log api.Log) {
		if strings.Contains(log.Text, "\x1b") {
			log.Text = stripansi.Strip(log.Text)
		}
		show(log)
	}, report)
	return err
}

// Remove takes a game off the Deck. No project need list it.
func Remove(ctx context.Context, deck *session.Session, id string, report progress.Func) (api.RemoveResult, error) {
	claim, err := deck.Claim(ctx, id, "the removal")
	if err != nil {
		return api.RemoveResult{}, err
	}
	result, err := session.Do(ctx, deck, api.Remove, claim, report, report)
	neverNull(&result.Removed, &result.Kept, &result.Warnings)
	return result, err
}

// TitleOf is how the Deck starts the game.
func TitleOf(game project.Game) api.Title {
	title := api.Title{Argv: game.Argv, Env: game.Env, Settings: game.Settings, Proton: game.Proton(), OwnPad: game.OwnPad, UserFolder: game.UserFolder()}
	if game.Kiosk() {
		title.Page = &api.Page{Port: game.Web.Port, Query: game.Web.Query, Browser: game.Web.Browser, Flags: game.Web.Flags}
	}
	return title
}

// neverNull makes empty lists [] in JSON.
func neverNull(lists ...*[]string) {
	for _, list := range lists {
		if *list == nil {
			*list = []string{}
		}
	}
}
