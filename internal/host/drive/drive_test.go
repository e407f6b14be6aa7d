package drive_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"deckhand/internal/fault"
	"deckhand/internal/host/drive"
	"deckhand/internal/host/session/sessiontest"
	"deckhand/internal/lab"
	"deckhand/internal/progress"
	"deckhand/internal/steps"
)

func input(t *testing.T, deck *sessiontest.Deck, request drive.Request, lines ...string) (drive.Result, error) {
	t.Helper()
	var err error
	request.Steps, err = steps.Parse(lines)
	lab.Must(t, err)
	return drive.Input(t.Context(), deck.Session(), request, progress.Discard)
}

func TestAScreenshotFromBeforeAFailureIsSaved(t *testing.T) {
	sessiontest.Run(t, func(t *testing.T, deck *sessiontest.Deck) {
		deck.OnStep = func(steps.Step) error { return fault.New(fault.InputFailed, "there is no keyboard") }
		folder := t.TempDir()
		result, err := input(
			t,
			deck,
			drive.Request{Folder: folder},
			"screenshot shots/before.jpg",
			"key tap a",
			"screenshot shots/after.jpg",
		)
		if !fault.Is(err, fault.InputFailed) || len(result.Screenshots) != 1 {
			t.Fatalf("%+v, %v", result, err)
		}
		saved, err := os.ReadDir(filepath.Join(folder, "shots"))
		if len(saved) != 1 || result.Screenshots[0].File != filepath.Join(folder, "shots", saved[0].Name()) {
			t.Errorf("saved %v as %+v: %v", saved, result.Screenshots, err)
		}
	})
}

func TestNothingIsPressedIfALaterStepsFileIsWrong(t *testing.T) {
	sessiontest.Run(t, func(t *testing.T, deck *sessiontest.Deck) {
		folder := t.TempDir()
		lab.WriteFiles(t, folder, map[string]string{"file": ""})
		for _, line := range []string{"screenshot shot.gif", "screenshot file/shot.png", "wait image missing.png"} {
			_, err := input(t, deck, drive.Request{Folder: folder}, "key tap a", line)
			if !fault.Is(err, fault.BadStep) || deck.History() != nil {
				t.Errorf("%s gave %v after %q", line, err, deck.History())
			}
		}
	})
}

func TestAScreenshotThatCannotBeKeptEndsTheSequence(t *testing.T) {
	sessiontest.Run(t, func(t *testing.T, deck *sessiontest.Deck) {
		full := errors.New("the disk is full")
		request := drive.Request{Keep: func(string, []byte) error { return full }}
		_, err := input(t, deck, request, "key tap a", "screenshot shot.jpg", "wait 1000", "key tap b")
		if !errors.Is(err, full) || !slices.Equal(deck.History(), []string{"key tap a"}) {
			t.Errorf("%v after %q", err, deck.History())
		}
	})
}
