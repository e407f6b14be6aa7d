//go:build linux

package transfer_test

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"pgregory.net/rapid"

	"deckhand/internal/fault"
	"deckhand/internal/lab"
	"deckhand/internal/transfer/manifest"
	"deckhand/internal/transfer/receiver"
)

// newWatchingRig has monitors at both ends, as `send --watch` does, and has sent enough for them to be in use.
func newWatchingRig(t *testing.T) *rig {
	r := newRig(t, map[string]string{"large/pack": noise(1, 300<<10)})
	r.writeMany()
	r.Monitors, r.Monitor = &receiver.Monitors{Lasting: true}, manifest.NewMonitor()
	r.Monitor.OwnLinks = true // or it would vouch for nothing so new
	t.Cleanup(r.Monitors.Close)
	t.Cleanup(r.Monitor.Close)
	r.send()
	r.write(map[string]string{"many/0/0": "edited"})
	r.send()
	return r
}

func TestRoundsOfAWatchSeeWhateverHappensAtEitherEnd(t *testing.T) {
	lab.Must(t, flag.Set("rapid.seed", "20270104"))
	lab.Must(t, flag.Set("rapid.checks", "6"))
	lab.Must(t, flag.Set("rapid.nofailfile", "true"))
	rapid.Check(t, func(rt *rapid.T) {
		r, saves := newWatchingRig(t), map[string]string{}
		for round := range 12 {
			file := rapid.IntRange(0, 499).Draw(rt, "file")
			name, text := fmt.Sprint("many/", file%5, "/", file), fmt.Sprint("round ", round)
			change := map[string]string{name: text}
			if rapid.Bool().Draw(rt, "edit") {
				r.write(map[string]string{fmt.Sprint("many/", round%5, "/new"): text})
			}
			mishap := rapid.SampledFrom([]string{"none", "save", "write", "through the cache", "delete", "cut", "another sender"}).Draw(rt, "mishap")
			switch mishap {
			case "save":
				saves[name+".sav"] = text
				lab.WriteFiles(t, r.Live, map[string]string{name + ".sav": text})
			case "write":
				lab.WriteFiles(t, r.Live, change)
			case "through the cache":
				lab.WriteFiles(t, r.LinkCache, change)
			case "delete":
				lab.Must(t, os.Remove(r.there(name)))
			case "cut":
				r.write(map[string]string{name: noise(round, 100<<10)})
				r.cutAfter = 50 << 10
				_, _ = r.try()
				r.cutAfter = 0
			case "another sender":
				ours := r.Monitors
				r.Monitors = nil
				for i := range rapid.IntRange(1, 2).Draw(rt, "sends") {
					r.write(map[string]string{name: fmt.Sprint(text, i)})
					r.send()
				}
				r.Monitors = ours
			}
			r.mirror(saves)
			if kept, _ := os.ReadFile(r.Aside + "/" + name); mishap == "write" && string(kept) != text {
				rt.Fatalf("what the game wrote in %s is lost", name)
			}
		}
	})
}

func TestAMonitorHearsOfWritesDuringASend(t *testing.T) {
	r := newWatchingRig(t)
	r.write(map[string]string{"many/0/0": "again"})
	r.afterScan = func() { r.write(map[string]string{"many/1/1": "late"}) }
	if _, err := r.try(); !fault.Is(err, fault.BuildChanged) {
		t.Errorf("a write to the build gave %v", err)
	}

	r.afterScan = nil
	save := map[string]string{"many/2/save": "as it closes"}
	r.Prepare = func(string) error {
		lab.WriteFiles(t, r.Live, save)
		return nil
	}
	r.mirror(save)
}
