//go:build linux

package cli_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"deckhand/internal/fault"
	"deckhand/internal/host/drive"
	"deckhand/internal/lab"
	"deckhand/internal/steps"
)

// Each verb's example must have the effect that its traits promise, on a game that prints the input that it gets.
func TestEveryVerbIsRun(t *testing.T) {
	u := onVirtualDeck(t)
	u.game(nil)
	u.script("exec " + lab.WitnessProgram(t))
	u.send("--launch")
	lab.Eventually(t, "the game has the focus", func() bool {
		u.play("key tap f7")
		return strings.Contains(u.says("logs"), "key F7 0")
	})

	examples := steps.Examples()
	for _, verb := range slices.Sorted(maps.Keys(examples)) {
		example := examples[verb]
		sequence, err := steps.ParseLine(example, "")
		if err != nil || len(sequence) != 1 {
			t.Fatalf("the example of verb %d is %q: %v", verb, example, err)
		}
		step := sequence[0]
		if step.Is(steps.ReadsFile) {
			u.Run(nil, "screenshot", step.Text, "--region", "0,0,32,32")
		}
		heardBefore := u.says("logs")
		var result struct {
			drive.Result
			Error fault.Error
		}
		out, err := u.Command(t.Context(), "--json", "input", example).Output()
		lab.Must(t, json.Unmarshal(out, &result))

		switch {
		case step.Is(steps.Checks) && result.Error.Code == fault.ExpectationFailed:
			continue // it looked, and the game does not show that
		case err != nil:
			t.Fatalf("%s: %v\n%s", example, err, out)
		case step.Is(steps.Checks) != (len(result.Found) == 1),
			step.Is(steps.WritesFile) != (len(result.Screenshots) == 1),
			step.Is(steps.Freezes) != result.Frozen,
			verb == steps.Release && result.Held != 0,
			result.Seconds < step.Duration.Seconds():
			t.Errorf("%s: got %s", example, out)
		}
		if step.Is(steps.Presses) {
			u.play("key tap f8") // after which all that came before has been printed
			heard := func() string { return strings.TrimPrefix(u.says("logs"), heardBefore) }
			lab.Eventually(t, "the game hears F8", func() bool { return strings.Contains(heard(), "key F8 0") })
			if first, _, _ := strings.Cut(heard(), "\n"); strings.Contains(first, "key F8") {
				t.Errorf("the game did not hear %s", example)
			}
		}
	}
}
