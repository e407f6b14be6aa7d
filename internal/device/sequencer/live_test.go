//go:build linux

package sequencer_test

import (
	"io"
	"os"
	"testing"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/game"
	"deckhand/internal/device/sequencer"
	"deckhand/internal/lab"
	"deckhand/internal/virtual"
)

func TestMain(m *testing.M) {
	virtual.RunRole()
	os.Exit(m.Run())
}

func TestLiveControlKeepsTheDeckAwake(t *testing.T) {
	lab.Needs(t, "Xvfb")
	const limit = 4 * time.Second
	deck, err := virtual.Start(t.Context(), virtual.Options{SleepAfter: limit})
	lab.Must(t, err)
	defer deck.Close()
	asleep := func() bool {
		_, err := os.Stat(virtual.AsleepFile(deck.Home))
		return err == nil
	}
	player := sequencer.New(deck.Home, game.NewLibrary(deck.Home))
	defer player.Close()

	input, person := io.Pipe()
	time.AfterFunc(limit*3/2, func() { _ = person.Close() })
	_ = player.Control(t.Context(), api.ControlRequest{}, input, nil)
	if asleep() {
		t.Fatal("the Deck slept")
	}
	lab.Eventually(t, "the Deck sleeps afterwards", asleep)
}
