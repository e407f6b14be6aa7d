package mcp

import (
	"cmp"
	"strings"

	"deckhand/internal/api"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
	"deckhand/internal/host/ship"
)

func shipTools() []*tool {
	return []*tool{
		define("status", looks, "The paired Decks, whether this one answers, what is on it and runs there, and the games that can be sent.", status),
		define("init", adds, "Write deckhand.json for the Godot, Unity, Unreal, web or Electron game in the project folder. Needed once.", initProject),
		define("send", replaces, "Build the game, send what changed, and put it in the Deck's library. Closes a running copy if the build changed.", onGame(send)),
		define("launch", replaces, "Start the game, closing a running copy. Returns once it is seen running.", onGame(launch)),
		define("stop", replaces, "Close the game and all that it started. With job, cancel that job instead.", stop),
		define("logs", looks, "What the game printed in its latest run. To wait for a line, use input's \"wait log\".", onGame(logs)).bound("lines", 1, 100_000),
	}
}

func status(c *call, _ struct{}) error {
	type game struct {
		ID      string `json:"id"`
		Name    string `json:"name"`
		Project string `json:"project"`
	}
	var result struct {
		ship.StatusResult
		Games []game `json:"games"`
	}
	games, err := project.Games(c.Project, c.report)
	if err != nil {
		c.report.Warnf("%v", err)
	}
	result.Games = []game{}
	for _, each := range games {
		result.Games = append(result.Games, game{each.ID, each.Name, each.Root})
	}
	deck, err := c.anyDeck()
	if err == nil {
		result.StatusResult, err = ship.Status(c.ctx, deck, c.report)
	}
	return c.answer(result, err)
}

func initProject(c *call, args struct {
	Engine string `json:"engine,omitempty" jsonschema:"detected by default"`
	ID     string `json:"id,omitempty" jsonschema:"its name on the Deck"`
}) error {
	return c.answer(project.Init(project.InitRequest{Dir: c.Project, Engine: args.Engine, ID: args.ID}))
}

type sendArgs struct {
	Build  *bool    `json:"build,omitempty" jsonschema:"false sends the last build"`
	Launch bool     `json:"launch,omitempty" jsonschema:"start it afterwards"`
	Args   []string `json:"args,omitempty" jsonschema:"for that launch"`
}

func (a sendArgs) request(game project.Game) ship.SendRequest {
	return ship.SendRequest{Game: game, NoBuild: a.Build != nil && !*a.Build, Launch: a.Launch || len(a.Args) > 0, Args: a.Args}
}

func send(c *call, deck *session.Session, game project.Game, args sendArgs) error {
	result, err := ship.Send(c.ctx, deck, args.request(game), c.report)
	if result.Launch != nil {
		c.launched(args.Args)
	}
	return c.answer(result, err)
}

func launch(c *call, deck *session.Session, game project.Game, args struct {
	Args []string `json:"args,omitempty" jsonschema:"for this run only"`
}) error {
	defer c.launched(args.Args)
	return c.answer(ship.Launch(c.ctx, deck, game, args.Args, c.report))
}

type stopArgs struct {
	Job *int `json:"job,omitempty"`
}

func stop(c *call, args stopArgs) (err error) {
	if args.Job == nil {
		return onGame(func(c *call, deck *session.Session, game project.Game, _ stopArgs) error {
			return c.answer(ship.Stop(c.ctx, deck, game, c.report))
		})(c, args)
	}
	j, err := c.jobs.find(*args.Job)
	if err != nil {
		return err
	}
	if j.ended() {
		c.sayf("Job %d had ended already. Call job for its result.", *args.Job)
		return nil
	}
	j.cancel()
	<-j.done
	c.sayf("Job %d is cancelled.", *args.Job)
	return nil
}

func logs(c *call, deck *session.Session, game project.Game, args struct {
	Lines int  `json:"lines,omitempty" jsonschema:"the last so many; 80 by default"`
	All   bool `json:"all,omitempty" jsonschema:"also the run before, and the engine's and Proton's logs"`
}) error {
	var text strings.Builder
	var path string
	err := ship.Logs(c.ctx, deck, ship.LogsRequest{Game: game, Lines: cmp.Or(args.Lines, 80), All: args.All}, func(log api.Log) {
		if args.All && log.Path != path {
			text.WriteString("==> " + log.Path + " <==\n")
		}
		path = log.Path
		text.WriteString(log.Text)
	}, c.report)
	if err == nil {
		c.sayf("%s", cmp.Or(text.String(), game.ID+" has printed nothing yet."))
	}
	return err
}
