package mcp

import (
	"cmp"
	"fmt"
	"image"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/drive"
	"deckhand/internal/host/reading"
	"deckhand/internal/host/session"
	"deckhand/internal/steps"
)

func playTools() []*tool {
	return []*tool{
		define("screenshot", reads, "The Deck's screen. Coordinates are pixels of the last image; if it has an id, pass that as image.", screenshot).
			bound("max_size", 64, maxSide),
		define("input", unbounded, "Play steps, timed on the Deck, and answer with the screen. "+
			"End with a wait if it needs time. Screenshots are shown, not saved.\n"+steps.Summary, input),
	}
}

func screenshot(c *call, args struct {
	Region  []int  `json:"region,omitempty" jsonschema:"x, y, width, height in the last whole image, to see it in full detail"`
	MaxSize int    `json:"max_size,omitempty" jsonschema:"longer side; 1280 by default"`
	Steam   *bool  `json:"include_steam_ui,omitempty" jsonschema:"false leaves out overlays"`
	Read    bool   `json:"read,omitempty" jsonschema:"its text and places instead"`
	Image   string `json:"image,omitempty"`
}) error {
	d, err := c.deck()
	if err != nil {
		return err
	}
	if err := c.useImage(args.Image); err != nil {
		return err
	}
	shot := api.Shot{MaxSize: cmp.Or(args.MaxSize, defaultSide()), GameOnly: args.Steam != nil && !*args.Steam}
	if r := args.Region; r != nil {
		if len(r) != 4 || r[2] <= 0 || r[3] <= 0 {
			return fault.New(fault.Usage, "region is %v", r).Fix("Give four numbers: x, y, width and height.")
		}
		if shot.Region, err = c.viewport(d).region(image.Rect(r[0], r[1], r[0]+r[2], r[1]+r[3])); err != nil {
			return err
		}
	}
	if args.Read {
		err := c.read(d, reading.Request{Region: shot.Region, Overlays: args.Steam != nil && *args.Steam})
		return cmp.Or(err, c.tellOfGame(c.meetGame(d)))
	}
	result, pictures, err := c.capture(d, "the screen.png", shot)
	if err == nil && args.Region == nil && args.MaxSize == 0 {
		err = pictures[0].lighten()
	}
	return cmp.Or(err, c.show(d, pictures), c.tellOfGame(result))
}

// tellOfGame makes an error of a crash or a fatal error, and warns of anything else.
func (c *call) tellOfGame(result drive.Result) error {
	failure := failureOf(result, fault.GameFailed)
	if failure == nil {
		result.Warn(c.report)
	}
	return failure
}

func failureOf(result drive.Result, code fault.Code) error {
	if result.Launch != nil && result.Launch.Failed() {
		return result.Launch.Failure(code)
	}
	return nil
}

// meetGame learns what has become of the game, which reading the screen does not.
func (c *call) meetGame(d *deck) drive.Result {
	met, _ := drive.Input(c.ctx, d.Session, drive.Request{Folder: c.Project, Game: c.Game, WatchGame: true}, c.report)
	return met
}

// defaultSide honours ElfDeckAI's setting, in which 0 is full size.
func defaultSide() int {
	side, err := strconv.Atoi(os.Getenv("ELFDECKAI_SCREENSHOT_MAX"))
	if err != nil || side < 0 {
		return 1280
	}
	return min(cmp.Or(side, maxSide), maxSide)
}

func (c *call) capture(d *deck, name string, shot api.Shot) (drive.Result, []capture, error) {
	return c.drive(d, []steps.Step{{Verb: steps.Screenshot, Text: name, Source: "screenshot"}}, shot, "")
}

func (c *call) drive(d *deck, sequence []steps.Step, shot api.Shot, thenLook string) (result drive.Result, pictures []capture, err error) {
	observer := d.Recording().Observe(c.ctx, sequence)
	defer observer.End()
	start := time.Now()
	var ends []time.Duration
	result, err = drive.Input(c.ctx, d.Session, drive.Request{
		Done: func(done api.StepDone) {
			ends = append(ends, done.After)
			observer.Done(done.Index)
		},
		Read:  observer.Read,
		Steps: sequence, Folder: c.Project, Game: c.Game, Shot: shot, HoldLimit: c.HoldLimit, OwnPad: c.OwnPad,
		EndsWithLink: true, WatchGame: true, ThenLook: thenLook,
		Keep: func(_ string, data []byte) error {
			pictures = append(pictures, capture{data: data})
			return nil
		},
	}, c.report)
	pressed := len(ends)
	if result.Launch != nil && result.Launch.Failed() { // the step that was under way may be the cause
		pressed = min(pressed+1, len(sequence))
	}
	d.Recording().AddSequence(session.Sequence{
		Steps: c.viewport(d).inScreenPixels(sequence[:pressed]), Start: start, Ends: ends, Met: result.Launch,
		Holding: result.Held > 0, Frozen: result.Frozen, Failed: err != nil, Sights: observer.Sights,
	})
	for i, screenshot := range result.Screenshots {
		pictures[i].Screenshot = screenshot
	}
	return result, pictures, err
}

type inputArgs struct {
	Steps []string `json:"steps"`
	Look  *bool    `json:"look,omitempty" jsonschema:"false gives no image"`
	Read  bool     `json:"read,omitempty" jsonschema:"its text instead; cheaper"`
	Image string   `json:"image,omitempty"`
}

func input(c *call, args inputArgs) error {
	d, err := c.deck()
	if err != nil {
		return err
	}
	if err := c.useImage(args.Image); err != nil {
		return err
	}
	sequence, err := c.viewport(d).read(args.Steps)
	if err != nil {
		return err
	}
	if args.Read {
		if _, err := reading.Open(c.ctx, c.report); err != nil {
			return err
		}
	}
	shot := api.Shot{MaxSize: defaultSide(), Quality: legibleQuality}
	const name = "the screen.jpg"
	var thenLook string
	if args.Look == nil && !args.Read || args.Look != nil && *args.Look {
		thenLook = name
	}
	result, pictures, failure := c.drive(d, sequence, shot, thenLook)
	// A wait or a game that failed is best explained by the screen.
	explains := fault.Is(failure, fault.ExpectationFailed) || fault.Is(failure, fault.GameFailed)
	reads := args.Read && failure == nil
	if explains && (args.Look == nil || *args.Look) {
		looked, after, err := c.capture(d, name, shot)
		pictures = append(pictures, after...)
		result.Launch = cmp.Or(looked.Launch, result.Launch) // the last step may have crashed it since
		if err != nil {
			c.report.Warnf("%s", api.NoLookAfterwards(err))
		}
	}
	if failure == nil && slices.ContainsFunc(sequence, steps.Step.Plays) {
		failure = c.tellOfGame(result)
	} else if failure == nil {
		result.Warn(c.report)
	}
	if failure == nil {
		c.sayf("Done in %.2fs.", result.Seconds)
	}
	err = c.show(d, pictures)
	c.sayState(d, result)
	if reads && err == nil {
		err = c.read(d, reading.Request{Settle: inputSettles})
		if slices.ContainsFunc(sequence, steps.Step.Plays) {
			failure = failureOf(c.meetGame(d), fault.GameFailed) // the last step may have crashed it since
		}
	}
	return cmp.Or(failure, err)
}

func (c *call) sayState(d *deck, result drive.Result) {
	for _, found := range result.Found {
		what := []string{fmt.Sprintf("%s: after %.2fs", found.Step, found.Seconds)}
		if found.Line != "" {
			what = append(what, strconv.Quote(found.Line))
		}
		if found.At != nil {
			at := c.viewport(d).fromScreen(image.Point(*found.At))
			what = append(what, fmt.Sprintf("at %d %d", at.X, at.Y))
		}
		c.sayf("%s", strings.Join(what, ", "))
	}
	if c.stateless {
		c.sayf("For save_flow, this is recording %q.", d.Recording().ID())
	}
	if result.Held > 0 {
		c.sayf("Controls still held: %d, until \"release\" or for %gs.", result.Held, c.HoldLimit.Seconds())
	}
	if result.Frozen {
		c.sayf("The game is frozen, until \"thaw\" or for %gs.", c.HoldLimit.Seconds())
	}
}
