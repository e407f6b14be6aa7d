//go:build linux

package game

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

const chatter = "the same warning as in every frame\n"

type awaiter func(context.Context, *regexp.Regexp) (string, error)

// atOnce waits as `within 0` does.
func (await awaiter) atOnce(pattern string) (string, error) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return await(ctx, regexp.MustCompile(pattern))
}

func (await awaiter) want(t *testing.T, pattern, want string) {
	t.Helper()
	if line, err := await.atOnce(pattern); line != want || errors.Is(err, context.Canceled) != (want == "") {
		t.Errorf("%s gave %q and %v, want %q", pattern, line, err, want)
	}
}

func watched(t *testing.T, limit int64, patterns api.LogPatterns) (Run, io.Writer, *LogWatch) {
	run := sentRun(t)
	out := beginLog(run, limit)
	watch, err := run.WatchLog(t.Context(), patterns)
	lab.Must(t, err)
	return run, out, watch
}

func TestAWatchJudgesLinesThatAreLongGoneWhateverOthersHaveRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		patterns := api.LogPatterns{Wanted: []string{"coin", "coin", "coin"}, Unwanted: []string{"ERROR", "never"}}
		run, out, watch := watched(t, 100, patterns)
		fmt.Fprint(out, "coin 1\ncoin 2\nER\x1b[0mROR\n")
		awaiter(run.AwaitLine).want(t, "coin", "coin 1")
		for range 100 {
			fmt.Fprint(out, chatter)
			time.Sleep(watchPeriod)
		}
		for _, want := range []string{"coin 1", "coin 2", ""} {
			awaiter(run.AwaitWatchedLine).want(t, "coin", want)
		}
		if news, err := watch.News(time.Now()); err != nil || len(news.Offences) != 1 || news.Offences["ERROR"] == "" {
			t.Errorf("got %q, %v", news.Offences, err)
		}
		// The other reader's next line has gone, so it cannot say that there was none.
		if _, err := awaiter(run.AwaitLine).atOnce("coin"); !fault.Is(err, fault.Failed) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnUnfinishedLineCountsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		patterns := api.LogPatterns{Wanted: []string{"Ready", "Go", "Ready"}, Unwanted: []string{"FATAL"}}
		run, out, watch := watched(t, 1000, patterns)
		for _, step := range [][3]string{{"Ready", "Ready", "Ready"}, {"Go\n", "Go", "Go"}, {"", "Ready", ""}} {
			fmt.Fprint(out, step[0])
			awaiter(run.AwaitLine).want(t, step[1], step[2])
			awaiter(run.AwaitWatchedLine).want(t, step[1], step[2])
		}
		fmt.Fprint(out, "FATAL")
		watch.CatchUp()
		if news, _ := watch.News(time.Now()); news.Offences["FATAL"] == "" {
			t.Errorf("got %+v", news)
		}
	})
}

func TestALineThatIsPrintedInBitsIsJudgedWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, out, watch := watched(t, 4*longestLine, api.LogPatterns{Unwanted: []string{"lives: 1$", "across"}})
		fmt.Fprint(out, "lives: 1")
		time.Sleep(lineRest / 2)
		fmt.Fprint(out, "0\n", strings.Repeat(".", longestLine), "acr")
		watch.CatchUp()
		fmt.Fprint(out, "oss\n")
		watch.CatchUp()
		if news, _ := watch.News(time.Now()); len(news.Offences) != 1 || news.Offences["across"] == "" {
			t.Errorf("got %.20q", news.Offences)
		}
	})
}

func TestAWatchThatHasMissedOutputGivesNoVerdict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run, out, watch := watched(t, 100, api.LogPatterns{Wanted: []string{"warning"}})
		for range 100 {
			fmt.Fprint(out, chatter)
		}
		_, awaited := awaiter(run.AwaitWatchedLine).atOnce("warning")
		if _, err := watch.News(time.Now()); !fault.Is(err, fault.Failed) || !fault.Is(awaited, fault.Failed) {
			t.Errorf("got %v and %v", err, awaited)
		}
	})
}

func TestOnlyTheNewestOfAFloodTravels(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, out, watch := watched(t, 32<<20, api.LogPatterns{})
		sent, counted := 0, 0
		for range 5 {
			fmt.Fprint(out, strings.Repeat(chatter, 30_000), "last\n")
			time.Sleep(time.Second / 5)
			news, _ := watch.News(time.Now())
			sent, counted = sent+len(news.Lines), counted+len(news.Lines)+news.LeftOut
			if last := news.Lines[len(news.Lines)-1]; last != (api.LogLine{At: -time.Second / 5, Text: "last"}) {
				t.Errorf("the last line is %+v", last)
			}
		}
		if sent*len(chatter) > excerptBurst+excerptRate || counted != 5*30_001 {
			t.Errorf("sent %d lines, and told of %d", sent, counted)
		}
	})
}

func TestEveryScriptErrorIsHeldAgainstTheAllowedOnes(t *testing.T) {
	_, out, watch := watched(t, 1<<20, api.LogPatterns{Allowed: []string{"no node"}})
	for i := range 10 {
		fmt.Fprintf(out, "SCRIPT ERROR: no node %d\n   at: _ready (res://main.gd:3)\nerror, says the game\n", i)
	}
	fmt.Fprintln(out, "SCRIPT ERROR: division by zero")
	watch.CatchUp()
	if news, _ := watch.News(time.Now()); news.Unallowed != "SCRIPT ERROR: division by zero" {
		t.Errorf("got %q", news.Unallowed)
	}
}
