//go:build linux

package sequencer

import (
	"context"
	"math"
	"slices"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/game"
	"deckhand/internal/device/input"
	"deckhand/internal/fault"
	"deckhand/internal/picture"
	"deckhand/internal/steps"
)

// A game that polls once a frame takes two taps with no gap for one long one. This is two frames at 30 a second.
const tapGap = 70 * time.Millisecond

// sequence is one run of steps.
type sequence struct {
	*Player
	api.InputRequest
	lease *lease
	emit  func(api.InputEvent)

	drives     bool
	needs      input.Needs
	references map[string]*picture.Reference
	game       game.Run
	found      bool

	clock
	camera   camera
	baseline *grab // the screen that the next `wait change` compares with
	unsynced bool  // input has been sent that the display may not have taken yet
	spaced   bool  // the author has put a wait since the last tap
	result   api.InputResult
}

func (s *sequence) run(ctx context.Context, fail context.CancelCauseFunc) error {
	baselines := steps.Baselines(s.Steps)
	s.clock = startClock()
	s.camera = camera{sequence: s, fail: fail}
	done, flush := s.narrator()
	defer flush()
	for i, step := range s.Steps {
		if baselines[i] {
			s.takeBaseline(ctx)
		}
		if ctx.Err() != nil {
			break
		}
		if err := s.do(ctx, step); err != nil && ctx.Err() == nil {
			// The screenshots up to here are what explains a failure, so they still arrive.
			s.ledger.end(s.lease)
			s.camera.finish()
			return step.Blame(err)
		}
		if ctx.Err() == nil {
			done(i)
		}
	}
	if err := s.sync(); err != nil {
		fail(err)
	}
	s.result.Took = time.Since(s.start)
	if ctx.Err() != nil {
		s.ledger.end(s.lease)
	}
	s.camera.finish()
	return context.Cause(ctx)
}

func (s *sequence) do(ctx context.Context, step steps.Step) error {
	if step.Acts() {
		s.camera.giveWay(ctx, step.Verb == steps.Thaw)
		s.unsynced = s.unsynced || step.Verb != steps.Freeze && step.Verb != steps.Thaw
	}
	if made, err := s.devices.PlugInPadFor(ctx, step.Settings); err != nil {
		return err
	} else if made { // which takes seconds that the plan does not have
		s.resume()
	}
	switch step.Verb {
	case steps.Set:
		return s.ledger.set(s.lease, step.Settings)
	case steps.Tap:
		return s.tap(ctx, step)
	case steps.Move:
		return s.glide(ctx, step)
	case steps.MoveTo:
		return s.devices.MoveTo(step.X, step.Y, step.Width, step.Height)
	case steps.Scroll:
		return s.devices.Scroll(step.X, step.Y)
	case steps.Release:
		if step.Scope == steps.Everything {
			s.interruptAllBut(s, fault.New(fault.Cancelled, "somebody ran `release`, which ends all other input").Fix("Run the steps again if they are still wanted."))
		}
		return s.ledger.release(step.Scope)
	case steps.Wait:
		s.spaced = true
		return s.advance(ctx, step.Duration)
	case steps.Screenshot:
		err := s.sync()
		s.camera.shoot(ctx, step)
		return err
	}

	// The others take as long as they take, and the plan goes on from their end.
	defer s.resume()
	switch step.Verb {
	case steps.Type:
		return s.devices.Type(ctx, step.Text)
	case steps.Thaw:
		s.ledger.thaw()
		return nil
	}
	if err := s.sync(); err != nil {
		return err
	}
	if step.Verb == steps.Freeze {
		return s.ledger.freeze(ctx, s.lease, s.game)
	}
	return s.await(ctx, step)
}

func (s *sequence) sync() error {
	if !s.unsynced {
		return nil
	}
	s.unsynced = false
	return s.devices.Sync()
}

func (s *sequence) tap(ctx context.Context, step steps.Step) error {
	if last := s.ledger.lastTap.Load(); last != nil && !s.spaced && last.shares(step.Settings) {
		if err := s.advance(ctx, max(0, last.ended.Add(tapGap).Sub(s.plan))); err != nil {
			return err
		}
	}
	s.spaced = false
	if err := s.ledger.set(s.lease, step.Settings); err != nil {
		return err
	}
	// A press that came late is not cut so short, to catch up, that the game misses it.
	if err := sleepUntil(ctx, time.Now().Add(step.Duration/2)); err != nil {
		return err
	}
	if err := s.advance(ctx, step.Duration); err != nil {
		return err
	}
	s.ledger.lastTap.Store(&tapped{step.Settings, s.plan})
	return s.ledger.set(s.lease, steps.AtRest(step.Settings))
}

type tapped struct {
	settings []steps.Setting
	ended    time.Time
}

func (t *tapped) shares(settings []steps.Setting) bool {
	return slices.ContainsFunc(settings, func(setting steps.Setting) bool { return setting.Value != 0 && slices.Contains(t.settings, setting) })
}

// glide spreads a movement over its time, rounding the running total so that nothing is lost.
func (s *sequence) glide(ctx context.Context, step steps.Step) error {
	parts := max(1, int(step.Duration/steps.GlideTick))
	part := func(whole, i int) int {
		upTo := func(i int) int { return int(math.Round(float64(whole) * float64(i) / float64(parts))) }
		return upTo(i+1) - upTo(i)
	}
	for i := range parts {
		if err := s.devices.Move(part(step.X, i), part(step.Y, i)); err != nil {
			return err
		}
		if err := s.advance(ctx, time.Duration(part(int(step.Duration), i))); err != nil {
			return err
		}
	}
	return nil
}
