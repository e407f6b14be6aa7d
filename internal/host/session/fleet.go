package session

import (
	"context"
	"slices"
	"strings"
	"sync"

	"deckhand/internal/fault"
	"deckhand/internal/host/decks"
	"deckhand/internal/progress"
)

// Fleet is one Deck or more.
type Fleet struct {
	Sessions []*Session
	// Listed is true for "all" and for a list, even of one Deck,
	// so that the shape of a result follows from the command alone.
	Listed bool
}

// FleetOf makes sessions with the Decks that --deck names. One unknown name refuses them all.
func FleetOf(names string) (Fleet, error) {
	fleet := Fleet{Listed: decks.Several(names)}
	if !fleet.Listed {
		deck, err := To(names)
		if err != nil {
			return fleet, err
		}
		return Fleet{Sessions: []*Session{deck}}, nil
	}
	for name := range strings.SplitSeq(names, ",") {
		chosen, err := choose(strings.TrimSpace(name))
		if err != nil {
			return Fleet{}, err
		}
		for _, deck := range chosen {
			if !slices.ContainsFunc(fleet.Sessions, func(l *Session) bool { return l.Deck.Name == deck.Name }) {
				fleet.Sessions = append(fleet.Sessions, With(deck))
			}
		}
	}
	if len(fleet.Sessions) == 0 {
		return fleet, fault.New(fault.Usage, "--deck %q names no Deck", names).
			Fix("Write `--deck one,two` or `--deck all`.")
	}
	return fleet, nil
}

func choose(name string) ([]decks.Deck, error) {
	if name == "" {
		return nil, nil
	}
	if !strings.EqualFold(name, decks.AllName) {
		deck, err := decks.Choose(name)
		return []decks.Deck{deck}, err
	}
	if _, err := decks.Find(""); err != nil {
		return nil, err
	}
	return decks.List()
}

// Close ends every connection.
func (f Fleet) Close() {
	for _, deck := range f.Sessions {
		deck.Close()
	}
}

// Outcome is what became of one Deck: a result or an error.
type Outcome[T any] struct {
	Deck   Name         `json:"deck"`
	Result *T           `json:"result,omitempty"`
	Error  *fault.Error `json:"error,omitempty"`
}

// Workflow is a job for one Deck.
type Workflow[T any] func(context.Context, *Session, progress.Func) (T, error)

// Each runs the workflow on every Deck and waits for them all. One's failure stops no other.
func Each[T any](ctx context.Context, f Fleet, report progress.Func, run Workflow[T]) []Outcome[T] {
	outcomes := make([]Outcome[T], len(f.Sessions))
	merged := &reports{to: report, bytes: map[string]progress.Event{}}
	var running sync.WaitGroup
	for i, deck := range f.Sessions {
		own := report
		if f.Listed {
			own = merged.of(deck.Deck.Name)
		}
		running.Go(func() {
			outcomes[i].Deck = deck.Name()
			if result, err := run(ctx, deck, own); err != nil {
				outcomes[i].Error = fault.From(err)
			} else {
				outcomes[i].Result = &result
			}
		})
	}
	running.Wait()
	return outcomes
}

// reports labels each Deck's events, and adds their transfers up to one.
type reports struct {
	to    progress.Func
	mutex sync.Mutex
	bytes map[string]progress.Event
}

func (r *reports) of(deck string) progress.Func {
	return func(event progress.Event) {
		if event.Kind != progress.Bytes {
			event.Deck = deck
			r.to(event)
			return
		}
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.bytes[deck] = event
		sum := progress.Event{Kind: progress.Bytes}
		for _, each := range r.bytes {
			sum.Done, sum.Total = sum.Done+each.Done, sum.Total+each.Total
		}
		r.to(sum)
	}
}
