package verdict_test

import (
	"strings"
	"testing"

	"deckhand/internal/api"
	"deckhand/internal/host/runs"
	"deckhand/internal/host/runs/verdict"
	"deckhand/internal/lab"
)

// The file was saved by a release that did not read the limiter, and says that the cap was off although it was on.
func TestFrameCaps(t *testing.T) {
	states := map[string]func(*api.Conditions){
		"old":       func(*api.Conditions) {},
		"old at 40": func(c *api.Conditions) { c.FPSCap = new(40.0) },
		"on":        func(c *api.Conditions) { c.FrameLimiter, c.FPSCap = "on", nil },
		"off":       func(c *api.Conditions) { c.FrameLimiter = "off" },
	}
	load := func(state string) *runs.Run {
		run, err := runs.Load("testdata/without-limiter.json", 0)
		lab.Must(t, err)
		states[state](&run.Conditions)
		return run
	}
	for _, c := range []struct {
		before, after string
		verdict       verdict.Verdict
		says          string
	}{
		{"old", "on", verdict.Pass, "frame cap,"},
		{"old", "off", verdict.Pass, "frame cap,"},
		{"old at 40", "on", verdict.Pass, "frame cap's rate"},
		{"on", "on", verdict.Pass, "frame cap's rate"},
		{"old at 40", "off", verdict.NotComparable, "from 40 fps to off"},
		{"off", "on", verdict.NotComparable, "from off to on"},
	} {
		got := verdict.Compare(load(c.before), load(c.after), verdict.Rules{})
		said := strings.Join(append(got.Notes, got.Reasons...), "\n")
		if got.Verdict != c.verdict || !strings.Contains(said, c.says) {
			t.Errorf("%+v: got %s and %s", c, got.Verdict, said)
		}
	}
}
