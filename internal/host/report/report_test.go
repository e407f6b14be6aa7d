package report_test

import (
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/report"
	"deckhand/internal/host/runs"
	"deckhand/internal/host/runs/runstest"
	"deckhand/internal/host/runs/verdict"
)

// steady is two seconds at 50 fps, and then a stall if there is one.
func steady(t *testing.T, name string, mainMS int, stall ...time.Duration) *runs.Run {
	summary, err := runs.Summarise(api.Recording{
		Frames:  append(slices.Repeat([]time.Duration{20 * time.Millisecond}, 100), stall...),
		Samples: []api.Sample{{}, {At: 2 * time.Second, Main: time.Duration(100*mainMS) * time.Millisecond}},
	}, 50)
	if err != nil {
		t.Fatal(err)
	}
	run := runs.New(runstest.Setup(), summary)
	run.Name = name
	return run
}

func regressed(t *testing.T) verdict.Result {
	budgets := []verdict.Budget{{ID: "fps", Min: new(50.0)}, {ID: "watts", Max: new(12.0)}}
	return verdict.Judge(steady(t, "baseline", 2), steady(t, "latest", 5, 80*time.Millisecond),
		verdict.Rules{Budgets: budgets})
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.4000s", part, text)
		}
	}
}

func TestText(t *testing.T) {
	wantText(t, report.Text(regressed(t)),
		"Hopper on steamdeck\nlatest (101 frames, 2.1 s) against baseline (100 frames, 2.0 s)\n",
		"\nMain thread CPU per frame (ms)      2.00    5.15   +157%  regression\n",
		"\nFrame times, 0 to 80 ms:\n"+strings.Repeat("▃", 56)+"  baseline\n"+strings.Repeat("▃", 55)+"█  latest\n",
		"\n1 hitch: 80 ms at 2.00 s\n",
		"\nBudget missed: Frames per second is 48.558; the budget is at least 50\n",
		"\nFAIL: 1 regression, 1 warning, 1 budget missed, 1 budget not measured\n")
}

func TestMarkdown(t *testing.T) {
	wantText(t, report.Markdown(regressed(t)),
		"## Hopper on steamdeck (FAIL: 1 regression,",
		"\n\n|  | baseline | latest | change |  |\n| --- | ---: | ---: | ---: | ---: |\n| Frames per second | 50.0 | 48.6 | -2.9% |  |\n",
		"| **Main thread CPU per frame (ms)** | **2.00** | **5.15** | **+157%** | **regression** |\n")
	wantText(t, report.Markdown(verdict.Judge(nil, steady(t, "one", 2), verdict.Rules{})),
		"|  | one |\n| --- | ---: |\n| Frames per second | 50.0 |\n")
}

type junitFile struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
	Cases    []struct {
		Class   string    `xml:"classname,attr"`
		Name    string    `xml:"name,attr"`
		Failure *struct{} `xml:"failure"`
	} `xml:"testsuite>testcase"`
}

func junit(t *testing.T, result verdict.Result) (file junitFile) {
	if err := xml.Unmarshal([]byte(report.JUnit(result)), &file); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestJUnit(t *testing.T) {
	file := junit(t, regressed(t))
	var failed []string
	for _, c := range file.Cases {
		if c.Failure != nil {
			failed = append(failed, c.Name)
		}
	}
	if !slices.Equal(failed, []string{"Main thread CPU per frame (ms)", "Budget: Frames per second"}) ||
		file.Tests != len(file.Cases) || file.Failures != 2 || file.Skipped != 0 || file.Errors != 1 {
		t.Errorf("got %+v", file)
	}
}

func TestNoFormatShowsAProblemAsAPass(t *testing.T) {
	other := steady(t, "latest", 2)
	other.Conditions.RefreshHz = 90
	for want, result := range map[string]verdict.Result{
		"60 Hz to 90 Hz": verdict.Judge(steady(t, "baseline", 2), other, verdict.Rules{}),
		"budget for watts": verdict.Judge(steady(t, "baseline", 2), steady(t, "latest", 2),
			verdict.Rules{Budgets: []verdict.Budget{{ID: "watts", Max: new(12.0)}}}),
		"it went wrong": {Error: fault.New(fault.NoFrames, "it went wrong").Fix("Try again.")},
	} {
		for _, text := range []string{report.Text(result), report.Markdown(result), report.HTML(result),
			report.JUnit(result)} {
			if wantText(t, text, want); strings.Contains(text, "PASS") {
				t.Errorf("a pass in %s", text)
			}
		}
		if file := junit(t, result); file.Errors != 1 {
			t.Errorf("got %+v", file)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const odd = "</title><img src=x>\"'|*a* [b](c) @you\n```\x1b[2J"
	random := rand.New(rand.NewPCG(1, 1))
	before, after := runstest.Game{MainMS: 2, Seconds: 2}.Run(random, 2), runstest.Game{MainMS: 2, Seconds: 2}.Run(random, 2)
	after.Name, after.Game, after.Deck.Name, after.Conditions.OS, after.Args, after.Notes = odd, odd, odd, odd, []string{odd}, []string{odd}
	after.Measure.Errors, after.Measure.Hitches = []runs.Error{{Message: odd, Location: odd}}, []runs.Hitch{{MS: 60, Level: odd, Causes: []string{odd}}}
	after.Measure.Figures["memory_delta."+odd] = 1
	result := verdict.Judge(before, after, verdict.Rules{})

	page, err := html.Parse(strings.NewReader(report.HTML(result)))
	if err != nil {
		t.Fatal(err)
	}
	shown := 0
	for node := range page.Descendants() {
		if node.Type == html.TextNode && strings.Contains(node.Data, "</title><img src=x>\"'") {
			shown++
		}
		loads := slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == "src" || a.Key == "href" && a.Val != "data:," })
		if node.Type == html.ElementNode && (node.Data == "img" || node.Data == "script" || loads) {
			t.Errorf("the page has %s %v", node.Data, node.Attr)
		}
	}
	if shown < 10 {
		t.Errorf("the text shows %d times", shown)
	}

	outside := strings.Split(report.Markdown(result), "\n```\n")
	if len(outside) != 3 || regexp.MustCompile(`[^\\](<img|\[b|\*a|@you)|'\|`).MatchString(outside[0]+outside[2]) {
		t.Errorf("markup in %q", outside)
	}
	if text := report.Text(result); strings.Contains(text, "\x1b") ||
		!strings.Contains(junit(t, result).Cases[0].Class, "<img src=x>") {
		t.Errorf("got %q", text)
	}
}

func TestALongRunKeepsEveryHitch(t *testing.T) {
	frames := slices.Repeat([]time.Duration{4 * time.Millisecond}, 300_000)
	for i := 1; i <= 100; i++ {
		frames[i*i*29] = time.Duration(60+i) * time.Millisecond
	}
	summary, err := runs.Summarise(api.Recording{Frames: frames}, 0)
	if err != nil {
		t.Fatal(err)
	}
	page := report.HTML(verdict.Judge(nil, runs.New(runs.Setup{}, summary), verdict.Rules{}))
	marked := 0
	for _, mark := range regexp.MustCompile(`<circle[^>]*><title>(\d+) hitch`).FindAllStringSubmatch(page, -1) {
		n, _ := strconv.Atoi(mark[1])
		marked += n
	}
	for _, hitch := range summary.Measure.Hitches {
		wantText(t, page, fmt.Sprintf("<li>%.0f ms at %.2f s", hitch.MS, *hitch.At))
	}
	if marked != 100 || len(page) > 100_000 {
		t.Errorf("%d hitches are marked, in %d bytes", marked, len(page))
	}
}
