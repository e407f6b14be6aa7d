//go:build bench && linux

package bench

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"deckhand/internal/lab/trials"
)

func TestTrust(t *testing.T) {
	first, count, decks := asked(t, "SEED", 0), asked(t, "TRIALS", 500), asked(t, "DECKS", 6)
	results := newTable(t, "Verdicts on planted faults",
		fmt.Sprintf("Seeded trials on %d virtual Decks at once, through the three front ends in turn.", decks),
		"Job and fault", "Trials", "As it should", "No verdict, as the link was cut", "Wrong")
	type tally struct{ right, lost, wrong int }
	var mutex sync.Mutex
	tallies := map[string]tally{}
	var running sync.WaitGroup
	for deck := range decks {
		running.Go(func() {
			t.Run(fmt.Sprint(deck), func(t *testing.T) {
				rig := trials.NewRig(t)
				for seed := first + deck; seed < first+count; seed += decks {
					plan := trials.NewPlan(seed)
					outcome, err := rig.Run(plan)
					mutex.Lock()
					row := tallies[plan.Job+", "+plan.Fault]
					switch {
					case err != nil:
						t.Error(err)
						row.wrong++
					case outcome.LostLink():
						row.lost++
					default:
						row.right++
					}
					tallies[plan.Job+", "+plan.Fault] = row
					mutex.Unlock()
				}
			})
		})
	}
	running.Wait()
	for _, name := range slices.Sorted(maps.Keys(tallies)) {
		row := tallies[name]
		results.add(name, fmt.Sprint(row.right+row.lost+row.wrong), fmt.Sprint(row.right), fmt.Sprint(row.lost),
			fmt.Sprint(row.wrong))
	}
}
