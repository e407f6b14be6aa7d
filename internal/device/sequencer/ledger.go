//go:build linux

package sequencer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"deckhand/internal/device/input"
	"deckhand/internal/steps"
)

// ledger knows all that is held or frozen, and on whose lease. It writes the journal before it acts.
type ledger struct {
	devices *input.Devices
	lastTap atomic.Pointer[tapped]

	mutex   sync.Mutex
	journal journal
	held    []hold // in the order of pressing
	frozen  map[process]*lease
	leases  map[*lease]func() // those that have outlived their sequence, and how to stop their timers
}

type hold struct {
	steps.Setting
	lease *lease
}

// lease is the claim of one sequence. It has a size so that each has an address of its own.
type lease struct{ _ byte }

func newLedger(devices *input.Devices, path string) *ledger {
	return &ledger{devices: devices, journal: journal{path: path}, frozen: map[process]*lease{}, leases: map[*lease]func(){}}
}

func (l *ledger) set(owner *lease, settings []steps.Setting) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.apply(owner, settings)
}

func (l *ledger) apply(owner *lease, settings []steps.Setting) error {
	if len(settings) == 0 {
		return nil
	}
	// Should we die on the way, the journal has to name what was held before as well as after.
	touched := l.controls()
	events := make([]steps.Setting, len(settings))
	for i, setting := range settings {
		l.held = slices.DeleteFunc(l.held, func(h hold) bool { return h.Control == setting.Control })
		if setting.Value != 0 {
			l.held, touched = append(l.held, hold{setting, owner}), append(touched, setting.Control)
		}
		events[i] = l.event(setting)
	}
	l.save(touched)
	err := l.devices.Set(events...)
	if len(touched) != len(l.held) {
		l.save(l.controls())
	}
	return err
}

// event turns a direction of the D-pad into the hat's position, in which opposites cancel.
func (l *ledger) event(setting steps.Setting) steps.Setting {
	down := func(control steps.Control) int32 {
		if slices.ContainsFunc(l.held, func(h hold) bool { return h.Control == control }) {
			return 1
		}
		return 0
	}
	switch setting.Control {
	case steps.DPadLeft, steps.DPadRight:
		return steps.Setting{Control: steps.HatX, Value: down(steps.DPadRight) - down(steps.DPadLeft)}
	case steps.DPadUp, steps.DPadDown:
		return steps.Setting{Control: steps.HatY, Value: down(steps.DPadDown) - down(steps.DPadUp)}
	}
	return setting
}

func (l *ledger) controls() (controls []steps.Control) {
	for _, h := range l.held {
		controls = append(controls, h.Control)
	}
	return controls
}

func (l *ledger) save(held []steps.Control) {
	l.journal.write(entries{Held: held, Frozen: slices.Collect(maps.Keys(l.frozen))})
}

func (l *ledger) release(scope steps.Scope) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.letGo(func(h hold) bool { return scope.Covers(h.Control) })
}

// letGo releases one control at a time, the last first, so that a device that has failed keeps no other pressed.
func (l *ledger) letGo(chosen func(hold) bool) (err error) {
	for _, h := range slices.Backward(slices.Clone(l.held)) {
		if chosen(h) {
			err = cmp.Or(err, l.apply(nil, []steps.Setting{{Control: h.Control}}))
		}
	}
	return err
}

// end undoes what a lease still holds.
func (l *ledger) end(ended *lease) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.undo(func(owner *lease) bool { return owner == ended })
}

func (l *ledger) undo(chosen func(*lease) bool) {
	before := len(l.held)
	if _ = l.letGo(func(h hold) bool { return chosen(h.lease) }); len(l.held) < before {
		_ = l.devices.Sync()
	}
	l.resume(chosen)
	l.forgetEmptyLeases()
}

// expire ends a lease after a while, or with its client.
func (l *ledger) expire(client context.Context, owner *lease, after time.Duration) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	life, cancel := context.WithTimeout(client, cmp.Or(after, steps.DefaultHoldLimit))
	stop := context.AfterFunc(life, func() { l.end(owner) })
	l.leases[owner] = func() { stop(); cancel() }
	l.forgetEmptyLeases()
}

func (l *ledger) forgetEmptyLeases() {
	for owner, stop := range l.leases {
		if !slices.ContainsFunc(l.held, func(h hold) bool { return h.lease == owner }) && !slices.Contains(slices.Collect(maps.Values(l.frozen)), owner) {
			stop()
			delete(l.leases, owner)
		}
	}
}

func (l *ledger) outstanding() (held int, frozen bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for p := range l.frozen {
		frozen = frozen || p.stopped()
	}
	return len(l.held), frozen
}

// take makes the devices ours, asking another agent for them if need be.
func (l *ledger) take(ctx context.Context) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	left, err := l.journal.lock(ctx)
	l.adopt(left)
	return err
}

func (l *ledger) recover() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.adopt(l.journal.lockIfAbandoned())
}

// adopt undoes what a dead agent left, as far as its display and devices are still there.
func (l *ledger) adopt(left entries) {
	if left.empty() {
		return
	}
	for _, p := range left.Frozen {
		p.resume()
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for _, control := range slices.Backward(left.Held) {
		var needs input.Needs
		if control.Device != steps.Pad { // its own pad went with it, and Steam's needs no preparing
			need(&needs, control.Device)
		}
		if _, err := l.devices.Prepare(ctx, needs); err == nil {
			_ = l.devices.Set(l.event(steps.Setting{Control: control}))
		}
	}
	_ = l.devices.Sync()
	l.save(nil)
}

func (l *ledger) yield() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.undo(func(*lease) bool { return true })
	_ = l.devices.Close()
	l.journal.unlock()
}

func need(needs *input.Needs, device steps.Device) {
	*[...]*bool{steps.Keyboard: &needs.Keyboard, steps.Pad: &needs.Pad, steps.Mouse: &needs.Mouse}[device] = true
}
