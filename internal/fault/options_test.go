package fault

import (
	"fmt"
	"strings"
	"testing"
)

func TestOnlyOurOwnOptionsAreReworded(t *testing.T) {
	err := fmt.Errorf("on the Deck: %w", New(Usage, "--runs is wrong, and the game got %s", "--level=3").
		Fix("Add --no-build, or run `deckhand play --runs 2`."))
	got := From(err).Reworded(func(flag string) string { return strings.ToUpper(flag[2:]) })
	if got.Message != "on the Deck: RUNS is wrong, and the game got --level=3" || got.Remedy != "Add NO-BUILD, or run `deckhand play --runs 2`." {
		t.Errorf("got %q and %q", got.Message, got.Remedy)
	}
}
