//go:build linux

// Package record listens to a person's controls, as a game would hear them.
package record

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/input/evdev"
	"deckhand/internal/fault"
	"deckhand/internal/steps"
)

const (
	scanPeriod = 100 * time.Millisecond
	// Steam makes its pad as the game starts, and udev lets us read it a little later.
	deviceLimit = 3 * time.Second

	buttonA, keyA = 0x130, 30
)

// Controls reports what is done on the first player's pad, and on the keyboards if asked, until stop.
// Devices may come and go.
func Controls(ctx context.Context, request api.RecordRequest, stop <-chan struct{}, emit func(api.RecordEvent)) error {
	r := &recorder{start: evdev.Now(), emit: emit, open: map[string]*listener{}}
	defer r.keepOnly(nil)
	began := time.Now()
	ready := false
	for {
		pads, keyboards := choose(evdev.List(), request.Keyboard)
		r.keepOnly(slices.Concat(pads, keyboards))
		padErr, keyboardErr := r.listen(pads, steps.Pad), r.listen(keyboards, steps.Keyboard)
		missing := padErr
		if request.Keyboard {
			missing = keyboardErr
		}
		ready = ready || missing == nil
		if !ready && time.Since(began) > deviceLimit {
			return missing
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-stop:
			return nil
		case <-time.After(scanPeriod):
		}
	}
}

// choose prefers Steam's pad, which is all that a game sees of the Deck's controls. It never takes a device of our own.
func choose(devices []evdev.Info, withKeyboards bool) (pads, keyboards []evdev.Info) {
	var steams []evdev.Info
	for _, device := range devices {
		switch {
		case device.Name == "ElfPad" || device.Name == "ElfKey":
		case device.IsSteamPad():
			steams = append(steams, device)
		case device.HasKey(buttonA) && device.Vendor != evdev.Valve: // the Deck's own has another layout
			pads = append(pads, device)
		case device.HasKey(keyA) && withKeyboards:
			keyboards = append(keyboards, device)
		}
	}
	if len(steams) > 0 { // their names end in the player's number
		slices.SortFunc(steams, func(a, b evdev.Info) int { return cmp.Compare(a.Name, b.Name) })
		pads = steams[:1]
	}
	return pads, keyboards
}

type recorder struct {
	start time.Duration
	emit  func(api.RecordEvent)
	open  map[string]*listener
}

type listener struct {
	node *evdev.Node
	done chan struct{}
}

// keepOnly closes the devices that have gone, or are no longer wanted.
func (r *recorder) keepOnly(wanted []evdev.Info) {
	for path, l := range r.open {
		select {
		case <-l.done:
		default:
			if slices.ContainsFunc(wanted, func(device evdev.Info) bool { return device.Path == path }) {
				continue
			}
		}
		l.node.StopReports()
		<-l.done
		_ = l.node.Close()
		delete(r.open, path)
	}
}

// listen opens those of the devices that are new. It fails unless one of them is open.
func (r *recorder) listen(devices []evdev.Info, kind steps.Device) error {
	var refusal error
	heard := false
	for _, device := range devices {
		var err error
		if r.open[device.Path] == nil {
			err = r.add(device, kind)
		}
		refusal = cmp.Or(refusal, err)
		heard = heard || err == nil
	}
	switch {
	case heard:
		return nil
	case refusal != nil:
		return fault.New(fault.InputFailed, "cannot listen to the controls: %w", refusal).
			Fix("Add that machine's user to its `input` group, and log in again.")
	case kind == steps.Keyboard:
		return fault.New(fault.InputFailed, "that machine has no keyboard").Fix("Plug one in, or leave out --keyboard.")
	}
	return fault.New(fault.InputFailed, "that machine has no pad to record").
		Fix("Give the game a gamepad layout in Steam, or plug a pad in. " +
			"--keyboard records keys. On a virtual Deck, record in `deckhand ui`.")
}

func (r *recorder) add(device evdev.Info, kind steps.Device) error {
	node, err := evdev.Listen(device.Path)
	if err != nil {
		return err
	}
	l := &listener{node: node, done: make(chan struct{})}
	r.open[device.Path] = l
	go func() {
		defer close(l.done)
		controls := newControls(node, kind)
		tell := func(at time.Duration, changes []steps.Setting) {
			if len(changes) > 0 {
				step := steps.Step{Verb: steps.Set, Settings: changes}
				r.emit(api.RecordEvent{Played: steps.Timed{At: at - r.start, Step: step}})
			}
		}
		// Reading its state drops the presses that are queued, so it counts as heard only from then on.
		announce := sync.OnceFunc(func() { r.emit(api.RecordEvent{Device: device.Name}) })
		node.Reports(func(at time.Duration, events []evdev.Event) {
			announce()
			tell(at, controls.read(events))
		})
		tell(evdev.Now(), controls.letGo())
	}()
	return nil
}
