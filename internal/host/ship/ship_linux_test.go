package ship_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"deckhand/internal/api"
	"deckhand/internal/device/game"
	"deckhand/internal/fault"
	"deckhand/internal/host/session"
	"deckhand/internal/host/session/sessiontest"
	"deckhand/internal/host/ship"
	"deckhand/internal/lab"
	"deckhand/internal/progress"
)

// realLibrary gives a session with the agent's own library of games, in a home that has no Steam.
func realLibrary(t *testing.T) (s *session.Session, gameFolder string) {
	lab.EmptyHome(t)
	home := t.TempDir()
	deck, games := sessiontest.New(t), game.NewLibrary(home)
	api.Status.Handle(
		deck.Server,
		func(ctx context.Context, _ api.None, _ api.Stream[api.None]) (api.DeckStatus, error) {
			return games.Status(ctx)
		},
	)
	api.Send.Handle(
		deck.Server,
		func(ctx context.Context, request api.SendRequest, stream api.Stream[progress.Event]) (api.SendResult, error) {
			return games.Receive(ctx, request, stream, stream.Emit)
		},
	)
	api.Remove.Handle(
		deck.Server,
		func(ctx context.Context, claim api.Claim, stream api.Stream[progress.Event]) (api.RemoveResult, error) {
			return games.Remove(ctx, claim, stream.Emit)
		},
	)
	api.Builds.Handle(
		deck.Server,
		func(_ context.Context, request api.BuildsRequest, _ api.Stream[api.None]) (api.SentBuilds, error) {
			return games.Builds(request), nil
		},
	)
	return deck.Session(), filepath.Join(home, "devkit-game", "Sky")
}

func send(t *testing.T, s *session.Session, request ship.SendRequest) (ship.SendResult, error) {
	t.Helper()
	build, err := ship.Prepare(t.Context(), request, progress.Discard)
	lab.Must(t, err)
	defer build.Close()
	return build.Deliver(t.Context(), s, progress.Discard)
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s has %q, want %q: %v", path, got, want, err)
	}
}

func TestASaveOutlivesASendAndARemoval(t *testing.T) {
	s, onDeck := realLibrary(t)
	sky := sessiontest.Project(t)
	sendLevel := func(level string, changed int) {
		t.Helper()
		lab.WriteFiles(t, sky.Folder, map[string]string{"data/level": level})
		result, err := send(t, s, ship.SendRequest{Game: sky})
		if err != nil || result.Transfer.Files != changed || result.Steam != api.NoSteam {
			t.Fatalf("want %d files sent: %+v, %v", changed, result, err)
		}
		wantFile(t, filepath.Join(onDeck, "data/level"), level)
	}
	wantGames := func(want ...string) {
		t.Helper()
		status, err := ship.Status(t.Context(), s, progress.Discard)
		if err != nil || !status.Login || !slices.Equal(status.OnDeck, want) {
			t.Errorf("want %q on the Deck: %+v, %v", want, status, err)
		}
	}

	sendLevel("one", 2)
	wantGames("Sky")
	lab.WriteFiles(t, onDeck, map[string]string{"save": "12 coins"})
	sendLevel("one", 0)
	sendLevel("another", 1)
	wantFile(t, filepath.Join(onDeck, "save"), "12 coins")

	removed, err := ship.Remove(t.Context(), s, sky.ID, progress.Discard)
	if err != nil || len(removed.Kept) != 1 {
		t.Fatalf("%+v, %v", removed, err)
	}
	wantFile(t, removed.Kept[0], "12 coins")
	wantGames()
}

func TestAnotherProjectReplacesAGameOnlyWhenToldTo(t *testing.T) {
	s, onDeck := realLibrary(t)
	first, second := sessiontest.Project(t), sessiontest.Project(t)
	lab.WriteFiles(t, first.Folder, map[string]string{"level": "first"})
	lab.WriteFiles(t, second.Folder, map[string]string{"level": "second"})
	_, err := send(t, s, ship.SendRequest{Game: first})
	lab.Must(t, err)

	if _, err := send(t, s, ship.SendRequest{Game: second}); !fault.Is(err, fault.OtherProject) {
		t.Errorf("the second project's send gave %v", err)
	}
	wantFile(t, filepath.Join(onDeck, "level"), "first")

	_, err = send(t, s, ship.SendRequest{Game: second, Replace: true})
	lab.Must(t, err)
	wantFile(t, filepath.Join(onDeck, "level"), "second")
}
