//go:build bench && linux

package bench

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"deckhand/internal/lab"
)

// A feature is timed on a small input and on a large one.
type feature struct {
	test, name string
	sizes      []int
	unit       string
	prepare    func(s *sweeper, size int) ways
}

// ways are how each interface asks for one job. An interface that does not offer it has none.
type ways struct {
	words          []string
	tool, argument string
	view           string // the page's tab
	page           func() // returns when the result shows
	says           string // a pattern that a right answer has
	before         func() // is not timed
	fixed          time.Duration
}

var features = []feature{
	{"folder", "`send FOLDER`, with one file changed", []int{20, 30_000}, "files", sendFolder},
	{"backtrace", "`backtrace`", []int{4, 2000}, "threads", backtraceCrowd},
	{"profile", "`profile --attach`, beyond its 2 s", []int{4, 2000}, "threads", profileCrowd},
	{"read", "`read` of a new screen", []int{6, 240}, "labels", readLabels},
	{"text", "`wait text` on a new screen", []int{6, 240}, "labels", awaitLabel},
	{"runs", "`runs`", []int{5, 3000}, "saved runs", listRuns},
	{"saves", "`saves`", []int{10, 20_000}, "files", copySaves},
	{"copy", "`measure --saves copy`, beyond its 0.5 s", []int{10, 20_000}, "files", measureOnSaves},
	{"against", "`measure --against`, of a slower build", []int{10, 3000}, "assets", measureAgainst},
	{"review", "`review --seconds 1`", []int{6}, "labels", reviewLabels}, // mostly fixed waits, whatever the input
	{"watch", "`review --attach`, beyond its 2 s", []int{6}, "labels", watchLabels},
}

// sweeper is a rig with a browser.
type sweeper struct {
	*rig
	tab *lab.Tab
}

func TestSweepFeatures(t *testing.T) {
	results := newTable(t, "Every interface, on small and large inputs",
		"Against an X11 desktop behind OpenSSH, at 200 Mbit/s with a 4 ms round trip. Medians of 5, or of as many as begin within 2 s. "+
			"The page is timed from the click until it shows the result. 240 labels fill a 4K screen, and the game with 2,000 threads has half a million functions.",
		"Job", "Input", "Command line", "MCP", "The page", "Load")
	tab := lab.StartChromium(t, lab.Chromium{URL: "about:blank"}).Drive()
	for _, f := range features {
		for i, size := range f.sizes {
			t.Run(f.test+"/"+[]string{"small", "large"}[i], func(t *testing.T) {
				s := &sweeper{newRig(t), tab}
				w := f.prepare(s, size)
				s.link.Reshape(lab.Shape{BitsPerSecond: 200e6, RoundTrip: 4 * time.Millisecond})
				s.shareLogin()
				results.add(f.name, fmt.Sprint(size, " ", f.unit), s.byCommand(w), s.byMCP(w), s.byPage(w), systemLoad(t))
			})
		}
	}
}

func (s *sweeper) byCommand(w ways) string {
	return w.time(func() {}, func() {
		command := s.Command(s.t.Context(), w.words...)
		out, _ := command.CombinedOutput()
		s.check(w, string(out), command.ProcessState.ExitCode() > 1) // 1 is a verdict
	})
}

func (s *sweeper) byMCP(w ways) string {
	if w.tool == "" {
		return ""
	}
	server := s.StartMCP()
	server.Must("status", "{}")
	return w.time(func() {}, func() {
		answer := callToTheEnd(server, w.tool, w.argument)
		s.check(w, answer.Text, answer.IsError)
	})
}

func (s *sweeper) byPage(w ways) string {
	if w.page == nil {
		return ""
	}
	ui := s.StartUI(nil)
	defer s.tab.Go("about:blank")
	return w.time(func() {
		s.tab.Go("about:blank")
		s.tab.Go(ui.URL)
		s.tab.Await(`document.querySelector("[id^=launch-]") && document.querySelector("[id^=send-]")?.ariaDisabled === "false"`)
		if w.view != "" {
			s.tab.Click("#to-" + w.view)
		}
	}, w.page)
}

func (s *sweeper) check(w ways, said string, failed bool) {
	if failed || !regexp.MustCompile(w.says).MatchString(said) {
		s.t.Fatalf("want %q, got: %.3000s", w.says, said)
	}
}

func (w ways) time(ready, do func()) string {
	var times []time.Duration
	for start := time.Now(); len(times) < 5 && time.Since(start) < 2*time.Second; {
		if w.before != nil {
			w.before()
		}
		ready()
		times = append(times, medianTime(1, do))
	}
	return seconds(median(times) - w.fixed)
}

// await runs a script in the page, and returns once another has come true and the page has been drawn.
func (s *sweeper) await(script, shown string) {
	var problem string
	s.tab.Eval(fmt.Sprintf(`new Promise((done) => {
		const $ = (selector) => document.querySelector(selector), jobs = () => document.querySelectorAll(".drawer nav button").length;
		const before = jobs(), ended = () => jobs() > before && $(".news .dot:is(.pass, .warning, .fail)");
		const watch = setInterval(() => (%s) && (clearInterval(watch), requestAnimationFrame(() => setTimeout(done, 0, ""))), 4);
		setTimeout(() => done(document.body.innerText), 100000);
		%s;
	})`, shown, script), &problem)
	if problem != "" {
		s.t.Fatalf("the page never had %s:\n%.3000s", shown, problem)
	}
}

// startJob does what a button does, with options that the page keeps in a dialog or does not offer.
func startJob(action, request string) string {
	return fmt.Sprintf(`import("/state.js").then((state) => state.start(%q, state.about(state.game()), %s))`, action, request)
}
