package mcp

import (
	"cmp"
	"image"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/ops"
	"deckhand/internal/host/reading"
	"deckhand/internal/host/session"
	"deckhand/internal/pause"
	"deckhand/internal/progress"
)

// How long an answer waits for the screen.
const (
	firstFrameLimit = 10 * time.Second
	launchSettles   = 10 * time.Second
	inputSettles    = time.Second
)

// read answers with the screen's text. Coordinates are then the screen's own, as they are before any image.
func (c *call) read(d *deck, request reading.Request) error {
	result, err := reading.Screen(c.ctx, d.Session, request, c.report)
	if err != nil {
		return err
	}
	if len(result.Lines) == 0 {
		c.sayf("No text can be read on the screen. Call screenshot to see it.")
		return nil
	}
	size := image.Pt(result.Width, result.Height)
	c.saw(d, view{size, size, image.Rectangle{Max: size}})
	c.sayf("The text on the screen, each with its middle in the screen's own %dx%d pixels:", size.X, size.Y)
	for _, line := range result.Lines {
		c.sayf("%q %d %d", line.Text, line.Middle().X, line.Middle().Y)
	}
	return nil
}

func launch(c *call, args struct {
	Args []string `json:"args,omitempty" jsonschema:"for this run only"`
	Read bool     `json:"read,omitempty" jsonschema:"give the screen's text"`
}) error {
	d, err := c.deck()
	if err == nil && args.Read {
		_, err = reading.Open(c.ctx, c.report)
	}
	if err != nil {
		return err
	}
	return perform(c, ops.Launch, session.LaunchRequest{Args: args.Args}, func(c *call, result session.LaunchResult, _ ops.Summary) error {
		defer d.Recording().WatchLaunch()
		if result.Window || args.Read {
			if err := c.awaitFrame(d, result.Game); err != nil {
				return err
			}
		}
		if err := c.answer(result, nil); err != nil || !args.Read {
			return err
		}
		err := c.read(d, reading.Request{Settle: launchSettles})
		return cmp.Or(failureOf(c.meetGame(d), fault.LaunchFailed), err)
	})
}

// awaitFrame returns once the screen is more than one colour, and fails if the game has crashed before.
func (c *call) awaitFrame(d *deck, game string) (failure error) {
	var shown api.Picture
	drawn, err := pause.Until(c.ctx, 50*time.Millisecond, firstFrameLimit, func() bool {
		record, _ := session.Do(c.ctx, d.Session, api.ReadRecord, game, nil, progress.Discard)
		if record.Failed() {
			failure = record.Failure(fault.LaunchFailed)
		}
		next, unseen := session.Do(c.ctx, d.Session, api.Glance, api.GlanceRequest{GameOnly: true, Have: shown.Digest}, nil, progress.Discard)
		if next.JPEG != nil {
			shown = next
		}
		return unseen != nil || !shown.Blank || record.Ending != nil || failure != nil
	})
	if err == nil && !drawn {
		c.report.Warnf("The screen is still all one colour after %s.", firstFrameLimit)
	}
	if failure != nil {
		return failure
	}
	return err
}
