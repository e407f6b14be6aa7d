//go:build linux

package sequencer

import (
	"context"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/steps"
)

// BlockInput keeps our hands off the controls while watch runs. What we send to Steam's pad looks just like a person's
// play, so all input is ended and then refused, and ctx ends if another build takes the devices.
func (p *Player) BlockInput(ctx context.Context, watch func(context.Context) error) error {
	if !p.blocked.CompareAndSwap(false, true) {
		return errRecording()
	}
	defer p.blocked.Store(false)
	for p.interruptAllBut(nil, errRecording()); !p.driving.TryLock(); p.interruptAllBut(nil, errRecording()) {
		time.Sleep(2 * time.Millisecond)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer p.onInterrupt(ctx, cancel)()
	err := p.ledger.take(ctx)
	if err == nil {
		err = p.ledger.release(steps.Everything)
	}
	if p.driving.Unlock(); err != nil {
		return err
	}
	return watch(ctx)
}

func errRecording() error {
	return fault.New(fault.Busy, "somebody's play is being recorded on this Deck").Fix("Wait for `deckhand record` to end.")
}
