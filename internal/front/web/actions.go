package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/google/shlex"

	"deckhand/internal/fault"
	"deckhand/internal/host/measure"
	"deckhand/internal/host/pairing"
	"deckhand/internal/host/project"
	"deckhand/internal/host/report"
	"deckhand/internal/host/runs/archive"
	"deckhand/internal/host/runs/verdict"
	"deckhand/internal/host/session"
	"deckhand/internal/host/ship"
	"deckhand/internal/progress"
)

// order is what a button asks for. Each action reads the fields that it has a use for.
type order struct {
	NoBuild    bool    `json:"no_build"`
	Launch     bool    `json:"launch"`
	Glitchless bool    `json:"glitchless"`
	Arguments  string  `json:"arguments"` // the game's, quoted as for a shell
	Seconds    float64 `json:"seconds"`
	Warmup     float64 `json:"warmup"`
	Runs       int     `json:"runs"`
	Save       string  `json:"save"`
	Address    string  `json:"address"`
	Flow       string  `json:"flow"`

	board *board
	deck  *session.Session
	game  project.Game
	args  []string
}

type action struct {
	title    string
	unlisted bool // it needs only the game's id
	run      func(order, context.Context, progress.Func) (outcome, error)
}

var actions = map[string]action{
	"send":    {"Send", false, order.send},
	"launch":  {"Launch", false, order.launch},
	"measure": {"Measure", false, order.measure},
	"play":    {"Play", false, order.play},
	"record":  {"Record", false, order.record},
	"stop":    {"Close", true, order.stop},
	"remove":  {"Remove", true, order.remove},
}

func (s *Server) startJob(r *http.Request) (_ any, err error) {
	o := order{Seconds: measure.DefaultSeconds, Warmup: measure.DefaultWarmup, Runs: 1, board: &s.board}
	if err := decode(r, &o); err != nil {
		return nil, err
	}
	j := &job{Action: r.PathValue("action")}
	if j.Action == "pair" {
		j.Title = "Pair"
		return nil, s.begin(j, o.pair)
	}
	chosen, known := actions[j.Action]
	if !known {
		return nil, fault.New(fault.Usage, "there is no action %q", j.Action).Fix("Reload the page.")
	}
	if o.args, err = shlex.Split(o.Arguments); err != nil {
		return nil, fault.New(fault.Usage, "cannot read the arguments: %w", err).Fix("Close each quote that you open.")
	}
	if o.deck, err = s.deck(r); err != nil {
		return nil, err
	}
	find := s.game
	if chosen.unlisted {
		find = s.anyGame
	}
	if o.game, err = find(r); err != nil {
		return nil, err
	}
	j.Title, j.Deck, j.Game = chosen.title+" "+cmp.Or(o.Flow, o.game.Name, o.game.ID), o.deck.Deck.Name, o.game.ID
	return nil, s.begin(j, func(ctx context.Context, tell progress.Func) (outcome, error) { return chosen.run(o, ctx, tell) })
}

func done(format string, args ...any) outcome { return outcome{Text: fmt.Sprintf(format, args...)} }

func (o order) pair(ctx context.Context, tell progress.Func) (outcome, error) {
	request := pairing.Request{Target: o.Address}
	if strings.Contains(o.Address, "@") {
		request = pairing.Request{SSH: strings.TrimSpace(o.Address)}
	}
	deck, err := pairing.Pair(ctx, request, tell)
	return done("Paired with %s.", deck.Name), err
}

func (o order) send(ctx context.Context, tell progress.Func) (outcome, error) {
	request := ship.SendRequest{Game: o.game, NoBuild: o.NoBuild, Launch: o.Launch, Args: o.args, Intake: ship.Intake{On: o.Glitchless}}
	result, err := ship.Send(ctx, o.deck, request, tell)
	return done("Sent %s of %s in %.1f s.", humanize.Bytes(uint64(result.Transfer.Sent)), humanize.Bytes(uint64(result.Transfer.Total)), result.Seconds), err
}

func (o order) launch(ctx context.Context, tell progress.Func) (outcome, error) {
	_, err := ship.Launch(ctx, o.deck, o.game, o.args, tell)
	return done("It is running."), err
}

func (o order) stop(ctx context.Context, tell progress.Func) (outcome, error) {
	_, err := ship.Stop(ctx, o.deck, o.game, tell)
	return done("It is closed."), err
}

func (o order) remove(ctx context.Context, tell progress.Func) (outcome, error) {
	result, err := ship.Remove(ctx, o.deck, o.game.ID, tell)
	for _, warning := range result.Warnings {
		tell.Warnf("%s", warning)
	}
	for _, path := range result.Kept {
		tell.Stepf("Kept, as deckhand did not write it: %s", path)
	}
	return done("It is off the Deck."), err
}

func (o order) measure(ctx context.Context, tell progress.Func) (outcome, error) {
	result, err := measure.Measure(ctx, o.deck, measure.Request{
		Target: measure.Target{Game: o.game, Args: o.args, Intake: ship.Intake{On: o.Glitchless}}, Choice: archive.Choice{Save: o.Save},
		Seconds: o.Seconds, Warmup: o.Warmup, Runs: o.Runs,
	}, tell)
	if err != nil {
		return outcome{}, err
	} else if result.Error != nil {
		return outcome{}, result.Error
	}
	return outcome{cmp.Or(report.Headline(result), "Saved as "+result.Run.Name+"."), result.Verdict == verdict.Fail}, nil
}
