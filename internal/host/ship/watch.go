package ship

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/preflight"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
	"deckhand/internal/host/watch"
	"deckhand/internal/progress"
)

// retryEvery is how often a Deck that has missed a build is tried again.
const retryEvery = 5 * time.Second

// Watch sends and launches the game, and again whenever its sources change or, if it is not to be built, its build.
// It gives show each round's outcomes, or the error that kept the build from every Deck, and goes on until ctx ends.
func Watch(
	ctx context.Context, decks session.Fleet, request SendRequest, show func([]session.Outcome[SendResult], error),
	report progress.Func,
) error {
	request.Launch, request.memory = true, new(scanMemory)
	w := watcher{decks: decks, request: request, show: show, report: report, launched: map[*session.Session]bool{}}
	w.paired = map[*session.Session]bool{}
	for _, deck := range decks.Sessions {
		w.paired[deck] = deck.Paired()
	}
	files := watch.New(request.Game, !request.Build, report)
	for err := files.Settle(ctx); err == nil; {
		if files.During(func() { w.round(ctx) }) {
			err = files.Settle(ctx)
		} else {
			report.Stepf("Watching %s; Ctrl-C ends it", files.Folder())
			err = w.idle(ctx, files)
		}
		if err == nil {
			report.Stepf("Changed: %s", preflight.ListOf(files.Changed()))
			request.memory.doubt(files)
			if w.reload(ctx) {
				files = watch.New(w.request.Game, !request.Build, report)
			}
		}
	}
	return nil
}

type watcher struct {
	decks   session.Fleet
	request SendRequest
	show    func([]session.Outcome[SendResult], error)
	report  progress.Func
	paired  map[*session.Session]bool // at the start

	broken   error     // what is wrong with the project file now
	title    api.Title // as the Decks in launched run it
	launched map[*session.Session]bool
	warned   sync.Map           // the warnings of retries, each of which is shown once
	missed   []*session.Session // those that were asleep for the last build
}

func (w *watcher) round(ctx context.Context) {
	w.warned.Clear()
	outcomes, err := []session.Outcome[SendResult](nil), w.broken
	w.missed = nil
	if err == nil {
		outcomes, err = w.send(ctx, w.decks, w.request, w.report)
	}
	if ctx.Err() == nil {
		w.show(outcomes, w.request.Game.Explain(err))
	}
}

func (w *watcher) send(
	ctx context.Context, decks session.Fleet, request SendRequest, report progress.Func,
) ([]session.Outcome[SendResult], error) {
	prepared, err := Prepare(ctx, request, report)
	if err != nil {
		return nil, err
	}
	defer prepared.Close()
	if title := session.TitleOf(prepared.Game); !reflect.DeepEqual(title, w.title) {
		w.title, w.launched = title, map[*session.Session]bool{}
	}
	prepared.launched, w.missed = w.launched, nil
	outcomes := session.Each(ctx, decks, report,
		func(ctx context.Context, deck *session.Session, report progress.Func) (SendResult, error) {
			if w.paired[deck] && !deck.Paired() {
				return SendResult{}, fault.New(fault.NotPaired, "%s has been unpaired since the watch began", deck.Deck.Name).
					Fix("End the watch with Ctrl-C, or pair again under that name.")
			}
			return prepared.Deliver(ctx, deck, report)
		})
	for i, deck := range decks.Sessions {
		failure := outcomes[i].Error
		w.launched[deck] = failure == nil
		if failure != nil && failure.Code == fault.Unreachable {
			failure.Remedy = "Wake the Deck if it is asleep: it gets the build when it answers."
			w.missed = append(w.missed, deck)
		}
	}
	return outcomes, nil
}

// idle waits for a change, and meanwhile brings the last build to the Decks that wake.
func (w *watcher) idle(ctx context.Context, files *watch.Files) error {
	for len(w.missed) > 0 {
		if changed, err := files.Await(ctx, retryEvery); changed || err != nil {
			return err
		}
		again, decks := w.request, session.Fleet{Sessions: w.missed, Listed: w.decks.Listed}
		again.Build, again.Debug = false, false
		outcomes, err := w.send(ctx, decks, again, w.warningsOnly)
		if woke := len(w.missed) < len(decks.Sessions); woke && err == nil && ctx.Err() == nil {
			w.show(outcomes, nil)
		}
	}
	_, err := files.Await(ctx, 0)
	return err
}

// warningsOnly keeps quiet about a try that may well find the Deck asleep, but not about a game that had to be killed.
func (w *watcher) warningsOnly(event progress.Event) {
	if event.Kind != progress.Warning {
		return
	}
	if _, repeated := w.warned.LoadOrStore(event, true); !repeated {
		w.report(event)
	}
}

// reload reads the project file again, and reports whether other files are to be watched now.
func (w *watcher) reload(ctx context.Context) bool {
	old := w.request.Game
	game, err := project.Again(ctx, old, w.report)
	w.broken = err
	if err != nil {
		return false
	}
	w.request.Game = game
	return game.Root != old.Root || game.Folder != old.Folder || game.Builds() != old.Builds() ||
		!maps.Equal(game.Artwork, old.Artwork) || !slices.Equal(game.Exclude, old.Exclude)
}
