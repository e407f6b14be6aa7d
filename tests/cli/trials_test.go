//go:build linux

package cli_test

import (
	"testing"

	"deckhand/internal/lab/trials"
)

// `make bench CASES=Trust` runs 500.
func TestNoFaultPassesAndNoSoundGameFails(t *testing.T) {
	t.Parallel()
	rig := trials.NewRig(t)
	for seed := range 9 {
		if _, err := rig.Run(trials.NewPlan(seed)); err != nil {
			t.Error(err)
		}
	}
}
