package session_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
	"deckhand/internal/host/session/sessiontest"
	"deckhand/internal/lab"
	"deckhand/internal/progress"
)

var sky = project.Game{ID: "Sky"}

func status(ctx context.Context, s *session.Session) error {
	_, err := session.Do(ctx, s, api.Status, api.None{}, nil, progress.Discard)
	return err
}

func launch(ctx context.Context, s *session.Session) error {
	_, err := s.Launch(ctx, sky, session.LaunchRequest{}, progress.Discard)
	return err
}

// slowSession takes a minute to connect.
func slowSession(t *testing.T, deck *sessiontest.Deck) *session.Session {
	s := session.New(decks.Deck{}, func(ctx context.Context, to decks.Deck, report progress.Func) (*api.Client, error) {
		time.Sleep(time.Minute)
		return deck.Connect(ctx, to, report)
	})
	t.Cleanup(s.Close)
	return s
}

func TestManyCallersShareOneConnectionUntilItBreaks(t *testing.T) {
	sessiontest.Run(t, func(t *testing.T, deck *sessiontest.Deck) {
		s := slowSession(t, deck)
		for want := 1; want <= 2; want++ {
			var callers sync.WaitGroup
			for range 20 {
				callers.Go(func() {
					if err := status(t.Context(), s); err != nil {
						t.Error(err)
					}
				})
			}
			callers.Wait()
			if got := deck.Connections(); got != want {
				t.Fatalf("%d connections, want %d", got, want)
			}
			deck.Disconnect()
			synctest.Wait()
			if s.Connected() || !s.Reached() {
				t.Errorf("after a break, connected is %v and reached is %v", s.Connected(), s.Reached())
			}
		}
	})
}

func TestNeitherCloseNorACancelledCallerWaitsBehindAConnect(t *testing.T) {
	sessiontest.Run(t, func(t *testing.T, deck *sessiontest.Deck) {
		s, start := slowSession(t, deck), time.Now()
		first := make(chan error)
		go func() { first <- status(t.Context(), s) }()
		synctest.Wait()

		s.Close()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := status(ctx, s); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Second {
			t.Errorf("after %s: %v", time.Since(start), err)
		}
		lab.Must(t, <-first)
	})
}

func TestACancelledLaunchWaitsForTheDeck(t *testing.T) {
	sessiontest.Run(t, func(t *testing.T, deck *sessiontest.Deck) {
		const tidying = 20 * time.Second
		api.Launch.Handle(
			deck.Server,
			func(_ context.Context, _ api.LaunchRequest, stream api.Stream[progress.Event]) (api.LaunchResult, error) {
				if _, err := stream.Read(make([]byte, 1)); err != nil {
					t.Errorf("the host hung up rather than ask: %v", err)
				}
				time.Sleep(tidying)
				return api.LaunchResult{}, context.Canceled
			},
		)
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		start := time.Now()
		err := launch(ctx, deck.Session())
		if took := time.Since(start); !fault.Is(err, fault.Cancelled) || took < tidying {
			t.Errorf("after %s: %v", took, err)
		}
	})
}

func TestALostDeckIsNotReadAsCancelled(t *testing.T) {
	for want, interrupt := range map[fault.Code]func(*sessiontest.Deck, context.CancelFunc){
		fault.Unreachable: func(deck *sessiontest.Deck, _ context.CancelFunc) { deck.Disconnect() },
		fault.Cancelled:   func(_ *sessiontest.Deck, cancel context.CancelFunc) { cancel() },
	} {
		sessiontest.Run(t, func(t *testing.T, deck *sessiontest.Deck) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			held, release, err := deck.Session().Take(ctx, api.Job{By: "a test"}, progress.Discard)
			lab.Must(t, err)
			interrupt(deck, cancel)
			<-held.Done()
			err = held.Err()
			release(&err)
			if got := fault.From(err).Code; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestACancelledJobHasTheDeckUntilItHasTidiedUp(t *testing.T) {
	sessiontest.Run(t, func(t *testing.T, deck *sessiontest.Deck) {
		s, other := deck.Session(), deck.Session()
		ctx, cancel := context.WithCancel(t.Context())
		held, release, err := s.Take(ctx, api.Job{By: "a playtest of Sky"}, progress.Discard)
		lab.Must(t, err)
		lab.Must(t, launch(held, s))
		cancel()
		synctest.Wait()

		err = launch(t.Context(), other)
		if !fault.Is(err, fault.Busy) || !strings.Contains(err.Error(), "a playtest of Sky from ") {
			t.Errorf("another's launch gave %v", err)
		}
		s.StopAfterJob(held, sky.ID, ctx.Err(), progress.Discard)
		if deck.Running() {
			t.Error("the game was left running")
		}
		release(&err)
		synctest.Wait()
		lab.Must(t, launch(t.Context(), other))
	})
}

func TestTheWaitForABusyDeckComesFromTheEnvironment(t *testing.T) {
	s := session.New(decks.Deck{}, nil)
	for text, want := range map[string]time.Duration{"": 30 * time.Minute, "0": 0, "600": 10 * time.Minute} {
		t.Setenv("DECKHAND_LOCK_WAIT", text)
		if claim, err := s.Claim(t.Context(), sky.ID, "a send"); err != nil || claim.Job.WaitLimit != want {
			t.Errorf("%q gave %s, %v", text, claim.Job.WaitLimit, err)
		}
	}
	t.Setenv("DECKHAND_LOCK_WAIT", "10m")
	if _, err := s.Claim(t.Context(), sky.ID, "a send"); !fault.Is(err, fault.Usage) {
		t.Errorf("10m gave %v", err)
	}
}

func TestOneDecksFailureStopsNoOther(t *testing.T) {
	sessiontest.Run(t, func(t *testing.T, deck *sessiontest.Deck) {
		asleep := session.New(
			decks.Deck{Name: "asleep"},
			func(context.Context, decks.Deck, progress.Func) (*api.Client, error) {
				return nil, api.Lost()
			},
		)
		fleet := session.Fleet{Sessions: []*session.Session{asleep, slowSession(t, deck)}, Listed: true}
		outcomes := session.Each(t.Context(), fleet, progress.Discard,
			func(ctx context.Context, s *session.Session, report progress.Func) (session.LaunchResult, error) {
				return s.Launch(ctx, sky, session.LaunchRequest{}, report)
			})
		if first := outcomes[0]; first.Deck.Name != "asleep" || first.Result != nil ||
			first.Error.Code != fault.Unreachable {
			t.Errorf("the Deck that is asleep gave %+v", first)
		}
		if second := outcomes[1]; second.Error != nil || !second.Result.Running {
			t.Errorf("the other gave %+v", second)
		}
	})
}

func TestACopyMayNotLaunchTheGameWhileTheOriginalIsThere(t *testing.T) {
	lab.EmptyHome(t)
	sessiontest.Run(t, func(t *testing.T, deck *sessiontest.Deck) {
		original, copied := sessiontest.Project(t), sessiontest.Project(t)
		deck.Owner = session.OriginOf(t.Context(), original)
		s := deck.Session()
		_, err := s.Launch(t.Context(), copied, session.LaunchRequest{}, progress.Discard)
		if !fault.Is(err, fault.OtherProject) || deck.Running() {
			t.Errorf("the copy's launch gave %v", err)
		}
		lab.Must(t, os.RemoveAll(original.Root))
		_, err = s.Launch(t.Context(), copied, session.LaunchRequest{}, progress.Discard)
		lab.Must(t, err)
	})
}
