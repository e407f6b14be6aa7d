//go:build linux

package sequencer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"deckhand/internal/device/input"
	"deckhand/internal/steps"
)

// heldInputs knows all that is held or frozen, and on whose lease. It writes that to the lock file before it acts.
type heldInputs struct {
	devices *input.Devices

	mutex  sync.Mutex
	lock   lockFile
	holds  []hold // in the order of pressing
	frozen map[process]*lease
	leases map[*lease]func() // those that have outlived their sequence, and how to stop their timers
}

type hold struct {
	steps.Setting
	lease *lease
}

// lease owns what one sequence holds. It has a size so that each has an address of its own.
type lease struct{ _ byte }

func newHeldInputs(devices *input.Devices, path string) *heldInputs {
	return &heldInputs{
		devices: devices, lock: lockFile{path: path}, frozen: map[process]*lease{}, leases: map[*lease]func(){},
	}
}

func (h *heldInputs) set(owner *lease, settings []steps.Setting) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.apply(owner, settings)
}

func (h *heldInputs) apply(owner *lease, settings []steps.Setting) error {
	// Should we die on the way, the lock file has to name what was held before as well as after.
	touched := h.controls()
	events := make([]steps.Setting, len(settings))
	for i, setting := range settings {
		h.holds = slices.DeleteFunc(h.holds, func(one hold) bool { return one.Control == setting.Control })
		if setting.Value != 0 {
			h.holds = append(h.holds, hold{setting, owner})
			touched = append(touched, setting.Control)
		}
		events[i] = h.event(setting)
	}
	h.save(touched)
	err := h.devices.Set(events...)
	if len(touched) != len(h.holds) {
		h.save(h.controls())
	}
	return err
}

// event turns a direction of the D-pad into the hat's position, in which opposites cancel.
func (h *heldInputs) event(setting steps.Setting) steps.Setting {
	down := func(control steps.Control) int32 {
		if slices.ContainsFunc(h.holds, func(one hold) bool { return one.Control == control }) {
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

func (h *heldInputs) controls() (controls []steps.Control) {
	for _, one := range h.holds {
		controls = append(controls, one.Control)
	}
	return controls
}

func (h *heldInputs) save(held []steps.Control) {
	h.lock.write(heldRecord{Held: held, Frozen: slices.Collect(maps.Keys(h.frozen))})
}

func (h *heldInputs) release(scope steps.Scope) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.letGo(func(one hold) bool { return scope.Covers(one.Control) })
}

// letGo releases one control at a time, the last first, so that a device that has failed keeps no other pressed.
func (h *heldInputs) letGo(chosen func(hold) bool) (err error) {
	for _, one := range slices.Backward(slices.Clone(h.holds)) {
		if chosen(one) {
			err = cmp.Or(err, h.apply(nil, []steps.Setting{{Control: one.Control}}))
		}
	}
	return err
}

// end undoes what a lease still holds.
func (h *heldInputs) end(ended *lease) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.undo(func(owner *lease) bool { return owner == ended })
}

func (h *heldInputs) undo(chosen func(*lease) bool) {
	before := len(h.holds)
	_ = h.letGo(func(one hold) bool { return chosen(one.lease) })
	if len(h.holds) < before {
		_ = h.devices.Sync()
	}
	h.resume(chosen)
	h.forgetEmptyLeases()
}

// expire ends a lease after a while, or with its client.
func (h *heldInputs) expire(client context.Context, owner *lease, after time.Duration) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	life, cancel := context.WithTimeout(client, cmp.Or(after, steps.DefaultHoldLimit))
	stop := context.AfterFunc(life, func() { h.end(owner) })
	h.leases[owner] = func() { stop(); cancel() }
	h.forgetEmptyLeases()
}

func (h *heldInputs) forgetEmptyLeases() {
	for owner, stop := range h.leases {
		holding := slices.ContainsFunc(h.holds, func(one hold) bool { return one.lease == owner })
		if !holding && !slices.Contains(slices.Collect(maps.Values(h.frozen)), owner) {
			stop()
			delete(h.leases, owner)
		}
	}
}

func (h *heldInputs) outstanding() (held int, frozen bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for p := range h.frozen {
		frozen = frozen || p.state() == "T"
	}
	return len(h.holds), frozen
}

// take makes the devices ours, asking another agent for them if need be.
func (h *heldInputs) take(ctx context.Context) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	left, err := h.lock.acquire(ctx)
	h.undoLeftovers(left)
	return err
}

func (h *heldInputs) recover() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.undoLeftovers(h.lock.acquireIfAbandoned())
}

// undoLeftovers undoes what a dead agent left, as far as its display and devices are still there.
func (h *heldInputs) undoLeftovers(left heldRecord) {
	if left.empty() {
		return
	}
	for _, p := range left.Frozen {
		p.resume()
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for _, control := range slices.Backward(left.Held) {
		rest := steps.Setting{Control: control}
		needs := needsOf(steps.Step{Settings: []steps.Setting{rest}})
		needs.Pad = false // its own pad went with it, and Steam's needs no preparing
		if _, err := h.devices.Prepare(ctx, needs); err == nil {
			_ = h.devices.Set(h.event(rest))
		}
	}
	_ = h.devices.Sync()
	h.save(nil)
}

func (h *heldInputs) yield() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.undo(func(*lease) bool { return true })
	_ = h.devices.Close()
	h.lock.unlock()
}
