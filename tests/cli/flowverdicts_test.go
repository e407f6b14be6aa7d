//go:build linux

package cli_test

import (
	"strings"
	"testing"

	"deckhand/internal/host/playtest/trace"
	"deckhand/internal/lab"
)

// A launcher that outlives its game, which draws only on a change. It acts on the screenshot that is its cue.
const launchedGame = `xlogo & game=$!
until rm "$CUE" 2>/dev/null; do sleep 0.05; done
case $1 in
hang) kill -STOP $game ;;
error) echo "SCRIPT ERROR: no node" ;;
fatal) echo "Unhandled exception. System.Exception: no level" ;;
esac
printf cued
wait`

func TestAFlowTellsAStillGameFromAFaultyOne(t *testing.T) {
	lab.Tool(t, "xlogo")
	u := onVirtualDeck(t)
	u.game(map[string]any{"env": map[string]string{"CUE": u.Project + "/flows/cue.jpg"}})
	u.script(launchedGame)
	cases := map[string]struct{ launch, failure string }{
		"allowed":   {"launch error\nallow errors node", ""},
		"unallowed": {"launch error\nallow errors other", "not allowed: SCRIPT ERROR: no node"},
		"fatal":     {"launch fatal\nallow errors", "no level"},
		"hung":      {"launch hang", "has hung"},
	}
	for name, c := range cases {
		text := "allow stall 1h\n" + c.launch + "\nscreenshot cue.jpg\nexpect log cued within 60s\nexpect running"
		lab.WriteFiles(t, u.Project+"/flows", map[string]string{name + ".flow": text})
	}
	for _, f := range u.playFlows(1, "--send").Flows {
		want := cases[f.Name].failure
		passed := want == "" && f.Status == trace.Pass && f.Errors.Count == 1
		failed := want != "" && f.Status == trace.Fail && strings.Contains(f.Failure.Message, want)
		if !passed && !failed {
			t.Errorf("%s: %s with %+v and %+v", f.Name, f.Status, f.Errors, f.Failure)
		}
	}
}
