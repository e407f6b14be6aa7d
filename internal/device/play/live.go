//go:build linux

package play

import (
	"context"
	"encoding/gob"
	"io"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/steps"
)

// View serves a live view's pictures, taking turns with the screenshots of sequences.
func (p *Player) View(ctx context.Context, wanted io.Reader, emit func(api.Sight)) error {
	return p.screen.Watch(ctx, wanted, emit)
}

// Control plays a person's input as it comes, and lets go of all of it when that ends.
// The audit log gets the start and the end alone, as keys that are pressed one by one spell passwords.
func (p *Player) Control(ctx context.Context, request api.ControlRequest, input io.Reader, failed func(*fault.Error)) error {
	audit := func(what string) { p.record([]steps.Step{{Place: "live view", Source: what}}) }
	audit("control taken")
	defer audit("control given up")
	defer p.awake.Keep()()
	owner := &lease{}
	defer p.ledger.end(owner)

	for decoder, noPad := gob.NewDecoder(input), false; ; {
		s := &sequence{Player: p, InputRequest: api.InputRequest{OwnPad: request.OwnPad}, lease: owner}
		if err := decoder.Decode(&s.Steps); err != nil {
			return err
		}
		err := s.check()
		if s.needs.Pad && noPad { // a stick would ask sixty times a second, and hold up the keys
			continue
		}
		if err == nil {
			err = s.playLive(ctx)
		}
		if err != nil {
			noPad = noPad || s.needs.Pad
			failed(fault.From(err))
		}
	}
}

func (s *sequence) playLive(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s.driving.RLock()
	defer s.driving.RUnlock()
	if err := s.prepare(ctx); err != nil {
		return err
	}
	return s.run(ctx, cancel)
}
