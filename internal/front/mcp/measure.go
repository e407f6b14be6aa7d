package mcp

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"deckhand/internal/host/drive"
	"deckhand/internal/host/measure"
	"deckhand/internal/host/report"
	"deckhand/internal/host/runs/archive"
	"deckhand/internal/host/runs/verdict"
	"deckhand/internal/host/session"
)

func measureTools() []*tool {
	return []*tool{
		define("measure", replaces, "Launch the sent game, record frame times, CPU, GPU and power, and compare with the run named baseline. "+
			"Save a baseline before a change, and send before measuring again. A regression is the verdict FAIL, not an error.",
			onDeck(func(c *call, deck *session.Session, args measureArgs) error { return c.measure(deck, args.request()) })),
		define("compare", looks, "Report on a saved run or a MangoHud .csv, against another if one is given.", compare),
	}
}

type timingArgs struct {
	Seconds   float64  `json:"seconds,omitempty" jsonschema:"10 by default"`
	Warmup    *float64 `json:"warmup,omitempty" jsonschema:"seconds; 3 by default"`
	SaveAs    string   `json:"save_as,omitempty" jsonschema:"a name, such as baseline"`
	CompareTo string   `json:"compare_to,omitempty" jsonschema:"a name or a file"`
	Args      []string `json:"args,omitempty"`
}

func (a timingArgs) request() measure.Request {
	return measure.Request{
		Target: measure.Target{Args: a.Args}, Choice: archive.Choice{Save: a.SaveAs, Compare: a.CompareTo},
		Seconds: cmp.Or(a.Seconds, measure.DefaultSeconds), Warmup: *cmp.Or(a.Warmup, new(float64(measure.DefaultWarmup))), Runs: 1,
	}
}

type measureArgs struct {
	timingArgs
	Runs   int  `json:"runs,omitempty" jsonschema:"more detect smaller changes"`
	Attach bool `json:"attach,omitempty" jsonschema:"measure what is running, without a launch"`
}

func (a measureArgs) request() measure.Request {
	request := a.timingArgs.request()
	request.Runs, request.Attach = cmp.Or(a.Runs, 1), a.Attach
	return request
}

func (c *call) measure(deck *session.Session, request measure.Request) (err error) {
	request.Dir, request.Compare = c.Project, c.runNamed(request.Compare)
	if !request.Attach || c.Game != "" {
		if request.Game, err = c.game(); err != nil {
			return err
		}
	}
	return c.judge(measure.Measure(c.ctx, deck, request, c.report))
}

func compare(c *call, args struct {
	Run      string `json:"run,omitempty" jsonschema:"a name or a file; latest by default"`
	Baseline string `json:"baseline,omitempty" jsonschema:"likewise"`
}) error {
	return c.judge(archive.Review(archive.Request{
		Dir: c.Project, Game: c.Game, Deck: c.Deck, Run: c.runNamed(cmp.Or(args.Run, archive.Latest)), Baseline: c.runNamed(args.Baseline),
	}, c.report))
}

// runNamed finds a file from the project's folder, as our own means nothing to the caller.
func (c *call) runNamed(reference string) string {
	if archive.IsFile(reference) {
		return drive.Resolve(c.Project, reference)
	}
	return reference
}

// judge counts runs that cannot be compared as an error, so that they never read as a pass.
func (c *call) judge(result verdict.Result, err error) error {
	if err != nil {
		return err
	}
	c.sayf("%s\nVerdict: %s", report.Markdown(result), strings.ToUpper(string(result.Verdict)))
	for _, name := range slices.Sorted(maps.Keys(result.Files)) {
		c.sayf("Saved as %s: %s", name, result.Files[name])
	}
	if result.Error != nil {
		return result.Error
	}
	return nil
}
