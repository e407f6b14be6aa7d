//go:build linux

package sequencer

import (
	"context"
	"errors"
	"fmt"
	"image"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/picture"
	"deckhand/internal/steps"
)

const lookInterval = 30 * time.Millisecond

var errTimeUp = errors.New("the wait's time is up")

// await runs a wait on a condition, and notes what ended it.
func (s *sequence) await(ctx context.Context, step steps.Step) (err error) {
	found := api.Found{Step: step.Source}
	var unmet string
	switch step.Verb {
	case steps.WaitLog:
		unmet = fmt.Sprintf("%s printed no such line", s.game.ID())
		found.Line, err = s.awaitLine(ctx, step)
	case steps.WaitStill:
		unmet = "the screen did not come to rest"
		err = s.awaitStill(ctx, step)
	case steps.WaitChange:
		unmet = "the screen did not change"
		err = s.awaitChange(ctx, step)
	case steps.WaitImage:
		unmet = "the image did not appear"
		err = s.watch(ctx, step.Within, func(screen *image.RGBA, _ time.Time) bool {
			middle, there := s.references[step.Text].Find(screen)
			found.At = &api.Point{X: middle.X, Y: middle.Y}
			return there
		})
	}
	if errors.Is(err, errTimeUp) {
		failure := fault.New(fault.ExpectationFailed, "%s within %s", unmet, step.Within)
		if _, frozen := s.ledger.outstanding(); frozen {
			return failure.Fix("A game is frozen: `thaw` it first.")
		}
		return failure.Fix("See what the game did with `deckhand screenshot` and `deckhand logs`, or allow longer with `within MS`.")
	}
	if err == nil {
		found.After, s.spaced = time.Since(s.start), false
		s.result.Found = append(s.result.Found, found)
	}
	return err
}

func (s *sequence) awaitLine(ctx context.Context, step steps.Step) (string, error) {
	pattern, err := step.Pattern()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, step.Within, errTimeUp)
	defer cancel()
	return s.game.AwaitLine(ctx, pattern)
}

// awaitStill compares with the first frame of the lull, so that a slow fade is not taken for one.
func (s *sequence) awaitStill(ctx context.Context, step steps.Step) error {
	var first *image.RGBA
	var since time.Time
	return s.watch(ctx, step.Within+step.Duration, func(screen *image.RGBA, taken time.Time) bool {
		if first == nil || picture.Changed(first, screen) {
			first, since = screen, taken
			return false
		}
		return taken.Sub(since) >= step.Duration
	})
}

// takeBaseline waits for its capture only where that puts no planned moment off.
func (s *sequence) takeBaseline(ctx context.Context) {
	s.baseline = s.camera.grab(ctx, func() {})
	if !s.timed {
		<-s.baseline.done
		s.resume()
	}
}

func (s *sequence) awaitChange(ctx context.Context, step steps.Step) error {
	before, _, err := s.baseline.image()
	if err != nil {
		return err
	}
	return s.watch(ctx, step.Within, func(screen *image.RGBA, _ time.Time) bool { return picture.Changed(before, screen) })
}

// watch shows the screen to met, at least once, until it is satisfied.
func (s *sequence) watch(ctx context.Context, within time.Duration, met func(*image.RGBA, time.Time) bool) error {
	for deadline := time.Now().Add(within); ; {
		g := s.camera.grab(ctx, func() {})
		screen, taken, err := g.image()
		if err != nil || met(screen, taken) {
			return err
		}
		if g.asked.After(deadline) {
			return errTimeUp
		}
		// The pause comes after the look, so that slow captures still leave the game some time.
		if err := sleepUntil(ctx, time.Now().Add(lookInterval)); err != nil {
			return err
		}
	}
}

func (g *grab) image() (*image.RGBA, time.Time, error) {
	if <-g.done; g.err != nil {
		return nil, time.Time{}, g.err
	}
	screen, err := g.frame.Image()
	return screen, g.frame.Taken, err
}
