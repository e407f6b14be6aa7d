//go:build linux

package sequencer

import (
	"cmp"
	"context"
	"image"
	"slices"
	"sync"

	"deckhand/internal/device/input"
	"deckhand/internal/fault"
	"deckhand/internal/picture"
	"deckhand/internal/steps"
)

// check works out what the sequence needs, and finds its game and its pictures.
func (s *sequence) check() (err error) {
	s.needs = needsOf(s.Steps...)
	s.needs.OwnPad = s.OwnPad
	if s.OwnPad && len(s.Steps) == 0 { // asked for ahead of a launch
		s.needs.Pad = true
	}
	s.acts = s.needs.Pad || steps.Any(s.Steps, steps.Acts)
	s.references = map[string]*picture.Reference{}
	findGame := sync.OnceValue(s.findGame)
	for _, step := range s.Steps {
		if handlers[step.Verb] == nil {
			err = fault.New(fault.BadStep, "this agent cannot run such a step").
				Fix("Update deckhand; nothing was pressed.")
		}
		if step.Is(steps.NeedsGame) {
			err = cmp.Or(err, findGame())
		}
		if step.Is(steps.ReadsFile) {
			err = cmp.Or(err, s.readReference(step.Text))
		}
		if err != nil {
			return step.Blame(err)
		}
	}
	return nil
}

func needsOf(sequence ...steps.Step) input.Needs {
	needs := input.Needs{
		Keyboard: steps.Any(sequence, steps.UsesKeyboard),
		Mouse:    steps.Any(sequence, steps.UsesMouse),
		Pointer:  steps.Any(sequence, steps.UsesPointer),
		Pad:      steps.Any(sequence, steps.UsesPad),
	}
	for _, step := range sequence {
		if step.Is(steps.TypesText) {
			needs.Text = append(needs.Text, step.Text)
		}
	}
	return needs
}

func (s *sequence) readReference(name string) (err error) {
	if s.references[name] != nil {
		return nil
	}
	if s.references[name], err = picture.NewReference(s.Images[name]); err != nil {
		return fault.New(fault.BadStep, "%w", err).
			Fix("Make the reference with `deckhand screenshot FILE --region X,Y,W,H`; nothing was pressed.")
	}
	return nil
}

func (s *sequence) findGame() (err error) {
	if s.Game != "" {
		s.game, err = s.games.Run(s.Game)
	} else {
		s.game, err = s.games.Running(s.Prefer)
	}
	return err
}

// prepare takes the devices, and refuses what they cannot do.
func (s *sequence) prepare(ctx context.Context) (err error) {
	if err := s.held.take(ctx); err != nil {
		return err
	}
	s.result.Route, err = s.devices.Prepare(ctx, s.needs)
	if err != nil || !slices.ContainsFunc(s.Steps, inPixels) {
		return err
	}
	size, err := s.devices.ScreenSize()
	if err != nil {
		return err
	}
	for _, step := range s.Steps {
		if inPixels(step) && !image.Pt(step.X, step.Y).In(image.Rectangle{Max: size}) {
			offScreen := fault.New(fault.BadStep, "%d,%d is off the %dx%d screen", step.X, step.Y, size.X, size.Y)
			return step.Blame(offScreen.Fix("Use the pixels of a full-size screenshot; nothing was pressed."))
		}
	}
	return nil
}

// inPixels reports whether a step points at a pixel of a screenshot, rather than of a screen whose size it gives.
func inPixels(step steps.Step) bool { return step.Is(steps.HasPoint) && step.Width == 0 }
