//go:build linux

package sequencer

import (
	"context"

	"deckhand/internal/fault"
	"deckhand/internal/steps"
)

// BlockInput ends all input and refuses more while record runs, since what we send to Steam's pad would be
// recorded as a person's play. record's context ends if another build takes the devices.
func (p *Player) BlockInput(ctx context.Context, record func(context.Context) error) error {
	if !p.blocked.CompareAndSwap(false, true) {
		return errRecording()
	}
	defer p.blocked.Store(false)
	p.lockOthersOut(errRecording())
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer p.onInterrupt(ctx, cancel)()
	err := p.held.take(ctx)
	if err == nil {
		err = p.held.release(steps.Everything)
	}
	p.acting.Unlock()
	if err != nil {
		return err
	}
	return record(ctx)
}

func errRecording() error {
	return fault.New(fault.Busy, "somebody's play is being recorded on this Deck").
		Fix("Wait for `deckhand record` to end.")
}
