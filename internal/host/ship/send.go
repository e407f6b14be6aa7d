// Package ship holds the workflows that put a game on a Deck, run it there and take it off again.
package ship

import (
	"context"
	"io"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/glitchless"
	"deckhand/internal/host/preflight"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
	"deckhand/internal/redact"
	"deckhand/internal/transfer/manifest"
	"deckhand/internal/transfer/wire"
)

// SendRequest builds a game and sends it.
type SendRequest struct {
	Game    project.Game `json:"-"`
	Build   bool         `json:"build,omitempty"`
	Debug   bool         `json:"debug,omitempty"`   // make the engine's debug build
	Verify  bool         `json:"verify,omitempty"`  // read every file again, on both ends
	Clean   bool         `json:"clean,omitempty"`   // also delete the files that we did not send
	Force   bool         `json:"force,omitempty"`   // only warn of what says that the build cannot start
	Replace bool         `json:"replace,omitempty"` // a game of the same id that another project sent
	Launch  bool         `json:"launch,omitempty"`
	Args    []string     `json:"args,omitempty"` // for that launch
	Run     string       `json:"run,omitempty"`  // the start file of a build with no project
	ID      string       `json:"-"`              // and its id
	Intake

	memory *scanMemory // of the last round, when watching
}

// Choice is what the request says of a build with no project.
func (r SendRequest) Choice() project.Choice {
	return project.Choice{Run: r.Run, ID: r.ID, Replace: r.Replace}
}

// SendResult is the result of `send --json`.
type SendResult struct {
	Game     string                `json:"game"`
	Deck     session.Name          `json:"deck"`
	Seconds  float64               `json:"seconds"`
	Kind     string                `json:"kind"`
	Transfer Transfer              `json:"transfer"`
	Steam    api.Library           `json:"steam"`
	Argv     []string              `json:"argv"`
	Intake   *string               `json:"intake"`
	Artwork  *api.ArtResult        `json:"artwork"` // null unless pictures were written
	Launch   *session.LaunchResult `json:"launch,omitempty"`
}

// Transfer is what travelled.
type Transfer struct {
	Mode string `json:"mode"`
	wire.Summary
}

// Deliver sends the build to one Deck, and launches it there if that was asked for.
func (p *PreparedBuild) Deliver(
	ctx context.Context, deck *session.Session, report progress.Func,
) (result SendResult, err error) {
	game := p.Game
	result = SendResult{Game: game.ID, Deck: deck.Name(), Kind: p.kind}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() { // a build that cannot be sent is not worth waiting for a Deck
		if _, err := p.inspected(); err != nil {
			fail(err)
		}
	}()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	intake, err := p.ReachIntake(ctx, deck, report)
	if err != nil {
		return result, err
	}
	result.Argv = redact.Args(slices.Concat(game.Argv, glitchless.Args(intake)))
	if intake != "" {
		result.Intake = &redact.Args([]string{intake})[0]
	}
	job := ctx
	if p.Launch { // a send alone is one call, which spares it this round trip
		var release func(*error)
		if job, release, err = deck.Take(ctx, api.Job{By: "a send of " + game.ID}, report); err != nil {
			return result, err
		}
		defer release(&err)
	}
	sent, err := p.transfer(job, deck, intake, report)
	if err != nil {
		return result, err
	}
	result.Transfer, result.Steam = Transfer{"delta", sent.Transfer}, sent.Library
	if len(sent.Transfer.Aside) > 0 {
		report.Warnf("%s changed or appeared on the Deck, in the build's way. The Deck's copies are now in %s",
			preflight.ListOf(sent.Transfer.Aside), sent.Transfer.AsideIn)
	}
	if len(sent.MissingArt) > 0 {
		if art, err := setArt(job, deck, game, p.pictures, sent.MissingArt, report); err == nil {
			result.Artwork = &art
		} else if job.Err() == nil {
			report.Warnf("The artwork is not set: %v. `deckhand art` tries again.", err)
		}
	}
	result.Seconds = math.Round(time.Since(p.start).Seconds()*1000) / 1000
	if p.Launch && (sent.Transfer.Replaced || !p.launched[deck]) {
		launched, err := deck.Launch(job, game, session.LaunchRequest{Args: p.Args}, report)
		result.Launch = &launched
		return result, err
	}
	return result, context.Cause(job)
}

func (p *PreparedBuild) transfer(
	ctx context.Context, deck *session.Session, intake string, report progress.Func,
) (result api.SendResult, err error) {
	call := api.SendRequest{
		Title: session.TitleOf(p.Game), Intake: intake, Verify: p.Verify, Clean: p.Clean, Replace: p.Replace,
		Sender: p.sender, Watching: p.memory != nil, Art: map[string]manifest.Hash{},
	}
	if call.Claim, err = deck.Claim(ctx, p.Game.ID, "a send"); err != nil {
		return result, err
	}
	for kind, picture := range p.pictures {
		call.Art[kind] = xxh3.Hash128(picture)
	}
	origin := make(chan api.Origin, 1)
	go func() { origin <- session.OriginOf(ctx, p.Game) }()
	client, err := deck.Agent(ctx, report)
	if err != nil {
		return result, err
	}
	call.Origin = <-origin
	// The Deck is asked about libraries while it is asked whether it has this build, so the two share a round trip.
	approved := sync.OnceValue(func() error { return p.checkOn(ctx, client, report) })
	go func() { _ = approved() }()

	try := func() (api.SendResult, error) {
		return api.Send.Talk(ctx, client, call, report, func(conn io.ReadWriter) error {
			build, err := p.labelled()
			if err != nil {
				return err
			}
			defer p.monitor.Close() // which takes a while, and can do so as the Deck finishes
			return build.Send(ctx, gated{conn, approved})
		})
	}
	result, err = try()
	if fault.Is(err, fault.OtherProject) {
		if err := session.CheckOrigin(ctx, p.Game, result.Owner); err != nil {
			return result, err
		}
		if from := result.Owner; from.Folder != "" && from.Repository == "" && from.Folder != call.Origin.Folder {
			report.Warnf("%s was last sent from %s on %s. It has this game's name, so this build takes over its saves.",
				p.Game.ID, from.Folder, from.Computer)
		}
		call.Replace = true
		result, err = try()
	}
	// A game that rewrites one of its own files as it closes spoils a try, and is closed for the next.
	for tries := 1; tries < 3 && fault.Is(err, fault.DeckChanged); tries++ {
		result, err = try()
	}
	if err != nil {
		return result, err
	}
	return result, approved()
}

// checkOn judges the build by what the Deck has.
func (p *PreparedBuild) checkOn(ctx context.Context, client *api.Client, report progress.Func) error {
	needs, err := p.inspected()
	if err != nil || needs.None() {
		return err
	}
	libraries, err := api.FindLibraries.Do(ctx, client, needs.Question, nil)
	if err != nil {
		return err
	}
	return needs.Against(libraries).Enforce(p.Force, report)
}

// gated keeps the Deck's first answer from the sender, which sends no file without it, until the build is approved.
type gated struct {
	io.ReadWriter
	approved func() error
}

func (g gated) Read(into []byte) (int, error) {
	n, err := g.ReadWriter.Read(into)
	if refusal := g.approved(); refusal != nil {
		return 0, refusal
	}
	return n, err
}
