//go:build linux

package sequencer

import (
	"context"
	"image"
	"slices"

	"deckhand/internal/fault"
	"deckhand/internal/picture"
	"deckhand/internal/steps"
)

// check works out what the sequence needs, and finds its game and its pictures.
func (s *sequence) check() (err error) {
	s.needs.OwnPad = s.OwnPad
	s.needs.Pad = s.OwnPad && len(s.Steps) == 0 // asked for ahead of a launch
	s.drives = s.needs.Pad
	s.references = map[string]*picture.Reference{}
	for _, step := range s.Steps {
		s.drives = s.drives || step.Acts()
		for _, setting := range step.Settings {
			need(&s.needs, setting.Device)
		}
		switch step.Verb {
		case steps.Type:
			s.needs.Text = append(s.needs.Text, step.Text)
		case steps.Move, steps.Scroll:
			s.needs.Mouse = true
		case steps.MoveTo:
			s.needs.Pointer = true
		case steps.WaitLog, steps.Freeze:
			err = s.findGame()
		case steps.WaitImage:
			err = s.readReference(step.Text)
		}
		if err != nil {
			return step.Blame(err)
		}
	}
	return nil
}

func (s *sequence) readReference(name string) (err error) {
	if s.references[name] != nil {
		return nil
	}
	if s.references[name], err = picture.NewReference(s.Images[name]); err != nil {
		return fault.New(fault.BadStep, "%w", err).Fix("Make the reference with `deckhand screenshot FILE --region X,Y,W,H`; nothing was pressed.")
	}
	return nil
}

func (s *sequence) findGame() (err error) {
	switch {
	case s.found:
	case s.Game != "":
		s.game, err = s.games.Run(s.Game)
	default:
		s.game, err = s.games.Running(s.Prefer)
	}
	s.found = true
	return err
}

// prepare takes the devices, and refuses what they cannot do.
func (s *sequence) prepare(ctx context.Context) (err error) {
	if err := s.ledger.take(ctx); err != nil {
		return err
	}
	if needs := s.needs; !needs.Keyboard && !needs.Mouse && !needs.Pointer && !needs.Pad && needs.Text == nil {
		return nil
	}
	if s.result.Route, err = s.devices.Prepare(ctx, s.needs); err != nil || !slices.ContainsFunc(s.Steps, inPixels) {
		return err
	}
	size, err := s.devices.ScreenSize()
	if err != nil {
		return err
	}
	for _, step := range s.Steps {
		if inPixels(step) && !image.Pt(step.X, step.Y).In(image.Rectangle{Max: size}) {
			return step.Blame(fault.New(fault.BadStep, "%d,%d is off the %dx%d screen", step.X, step.Y, size.X, size.Y).
				Fix("Use the pixels of a full-size screenshot; nothing was pressed."))
		}
	}
	return nil
}

// inPixels reports whether a step points at a pixel of a screenshot, rather than of a screen whose size it gives.
func inPixels(step steps.Step) bool { return step.Verb == steps.MoveTo && step.Width == 0 }
