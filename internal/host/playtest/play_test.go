package playtest_test

import (
	"bytes"
	"context"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/host/playtest"
	"deckhand/internal/host/playtest/trace"
	"deckhand/internal/host/session/sessiontest"
	"deckhand/internal/lab"
	"deckhand/internal/picture"
	"deckhand/internal/steps"
)

func TestAFlowThatPassesLeavesTheDeckAsItWasAndKeepsATrace(t *testing.T) {
	withRig(t, func(r *rig) {
		r.writeFlow("coin", "launch --level 2; key tap a; expect log coin; expect no log error; expect running")
		r.onKeyA(func() { r.deck.Print("got a coin") })
		if result := r.playAll(); result.Verdict != trace.Pass {
			r.Fatalf("%+v", result.Flows[0].Failure)
		}
		r.wantHistory("launch --level 2", "key tap a", "release", "thaw", "stop")
		synctest.Wait()
		if holder := r.deck.Holder(); holder != nil {
			r.Errorf("%s still has the Deck", holder.By)
		}

		last := playtest.Flows(r.game, r.session.Deck.Name)[0].Last
		page, err := os.ReadFile(last.Trace)
		if last.Status != trace.Pass || !strings.Contains(string(page), "got a coin") {
			r.Errorf("the trace lacks the game's log: %+v, %v", last, err)
		}
	})
}

func TestWhatTheGameDoesDecidesAFlow(t *testing.T) {
	type deck = *sessiontest.Deck
	exits := func(status int) func(deck) { return func(d deck) { d.Exit(status) } }
	prints := func(line string) func(deck) { return func(d deck) { d.Print(line) } }
	const section = "measure start all; wait 3000; measure stop; "
	for name, c := range map[string]struct {
		then    string     // the flow after `launch` and `key tap a`
		game    func(deck) // at that key
		failure string     // none for a pass
	}{
		"a line that never comes":   {"expect log coin", prints("nothing"), "no line matched"},
		"a line that must not come": {"expect no log error", prints("\x1b[31merror"), `printed "error"`},
		"a crash during a wait":     {"wait 60000; key tap b", exits(139), "SIGSEGV"},
		"a crash at the last step":  {"", exits(134), "SIGABRT"},
		"a crash before a stop":     {"stop", exits(139), "SIGSEGV"},
		"a crash before a relaunch": {"launch", exits(139), "SIGSEGV"},
		"an exit that is not meant": {"expect running", exits(0), "exited with status 0"},
		"an exit that is meant":     {"expect exit 0", exits(0), ""},
		"an exit with other status": {"expect exit 0", exits(3), "exited with status 3"},
		"an exit that never comes":  {"expect exit 0", prints("staying"), "still running"},
		"a long save before an exit": {"expect exit 0 within 20s", func(d deck) {
			d.Hang()
			time.AfterFunc(8*time.Second, func() { d.Exit(0) })
		}, ""},
		"a hang during a wait":     {"wait 60000; key tap b", deck.Hang, "has hung"},
		"a hang at the last step":  {"", deck.Hang, "has hung"},
		"a stall that is allowed":  {"allow stall 1h; wait 60000", deck.Rest, ""},
		"a hang with an allowance": {"allow stall 1h; expect running", deck.Hang, "has hung"},
		"a script error":           {"wait 60000; key tap b", prints("SCRIPT ERROR: no node"), "1 script error"},
		"an error that is allowed": {"wait 1000; allow errors", prints("SCRIPT ERROR: no node"), ""},
		"a fatal error":            {"allow errors; wait 60000; key tap b", prints("Unhandled exception. System.Exception: x"), "fatal error"},
		"a section within budget":  {section + "expect fps >= 55", prints("busy"), ""},
		"a section that misses it": {section + "expect fps >= 90", prints("busy"), "fps is 60.0"},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				r.writeFlow("one", "launch; key tap a; "+c.then)
				r.onKeyA(func() { c.game(r.deck) })
				result := r.playAll()
				failure := result.Flows[0].Failure
				switch {
				case c.failure == "" && result.Verdict == trace.Pass:
				case c.failure == "" || result.Verdict != trace.Fail || !strings.Contains(failure.Message, c.failure):
					r.Errorf("%s with %+v, want %q", result.Verdict, failure, c.failure)
				}
				if r.deck.Running() || slices.Contains(r.deck.History(), "key tap b") {
					r.Errorf("the game runs on, or input went past its end: %q", r.deck.History())
				}
			})
		})
	}
}

func statuses(result trace.Result) (all []trace.Status) {
	for _, flow := range result.Flows {
		all = append(all, flow.Status)
	}
	return all
}

func TestAFailedFlowNamesItsLineAndStopsNoOther(t *testing.T) {
	withRig(t, func(r *rig) {
		r.writeFlow("first", "launch; key tap a; expect log coin")
		r.writeFlow("second", "launch; key tap b")
		r.onKeyA(func() { r.deck.Print("fell in a pit") })
		result := r.playAll()
		if !result.Unmet() || !slices.Equal(statuses(result), []trace.Status{trace.Fail, trace.Pass}) {
			r.Fatalf("%s of %q", result.Verdict, statuses(result))
		}
		if failure := result.Flows[0].Failure; failure.Line != 3 || !slices.Contains(failure.Log, "fell in a pit") {
			r.Errorf("%+v", failure)
		}
	})
}

func TestTroubleThatIsNotTheGamesIsNeitherAPassNorAFail(t *testing.T) {
	for code, c := range map[fault.Code]struct {
		arrange func(r *rig, cancel func())
		second  trace.Status
	}{
		fault.Unreachable: {func(r *rig, _ func()) { r.onKeyA(r.deck.Disconnect) }, trace.Skipped},
		fault.Cancelled:   {func(_ *rig, cancel func()) { time.AfterFunc(time.Second, cancel) }, trace.Skipped},
		fault.SteamNotRunning: {func(r *rig, _ func()) {
			r.deck.OnLaunch = func() error { return fault.New(fault.SteamNotRunning, "Steam is not running") }
		}, trace.Error},
		fault.InputFailed: {func(r *rig, _ func()) {
			r.deck.OnStep = func(steps.Step) error { return fault.New(fault.InputFailed, "there is no keyboard") }
		}, trace.Error},
	} {
		t.Run(string(code), func(t *testing.T) {
			withRig(t, func(r *rig) {
				r.writeFlow("first", "launch; key tap a; wait 5000")
				r.writeFlow("second", "launch; key tap b")
				ctx, cancel := context.WithCancel(r.Context())
				defer cancel()
				c.arrange(r, cancel)
				result, err := r.prepare().Play(ctx, r.session, r.reports.Add)
				lab.Must(r, err)
				want := []trace.Status{trace.Error, c.second}
				if result.Verdict != trace.Error || result.Error.Code != code || !slices.Equal(statuses(result), want) {
					r.Errorf("%s of %q: %+v", result.Verdict, statuses(result), result.Error)
				}
				if code != fault.Unreachable && r.deck.Running() {
					r.Error("the game was left running")
				}
			})
		})
	}
}

func TestAPlaytestHasTheDecksInputToItself(t *testing.T) {
	withRig(t, func(r *rig) {
		r.writeFlow("one", "launch; key tap a")
		owned := false
		r.onKeyA(func() { owned = r.deck.Holder().OwnsInput })
		r.playAll()
		if !owned {
			r.Error("live input could have joined in")
		}
	})
}

func TestAGoldenPictureIsReplacedOnlyByAFlowThatPasses(t *testing.T) {
	for last, replaced := range map[string]bool{"expect running": true, "expect log never": false} {
		withRig(t, func(r *rig) {
			r.writeFlow("one", "expect screen s.png; expect screen s.png; "+last)
			path, old := filepath.Join(r.game.Root, "flows", "s.png"), picture.PNG(image.NewRGBA(image.Rect(0, 0, 2, 2)))
			lab.Must(r, os.WriteFile(path, old, 0o644))
			test := r.prepare()
			test.Update = true
			result, err := test.Play(r.Context(), r.session, r.reports.Add)
			now, _ := os.ReadFile(path)
			if err != nil || bytes.Equal(now, old) == replaced || (result.Verdict == trace.Pass) != replaced {
				r.Errorf("%s: %v, %+v", last, err, result.Flows[0].Failure)
			}
		})
	}
}
