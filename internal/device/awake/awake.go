//go:build linux

// Package awake keeps Steam from putting the Deck to sleep during a job.
//
// It takes no sleep inhibitor, which leaves Steam on a black screen, and sends no input. It raises
// gamescope's count of input, which resets Steam's idle timer, so there is nothing to undo if we die.
package awake

import (
	"errors"
	"sync"
	"time"

	"deckhand/internal/device/gamescope"
	"deckhand/internal/device/session"
	"deckhand/internal/device/steam"
)

// defaultPeriod is the time between resets. Steam's timer is a matter of minutes.
const defaultPeriod = 10 * time.Second

// Keeper resets the idle timer of the user with one home folder, for as long as it has a job.
type Keeper struct {
	home string

	mutex   sync.Mutex
	jobs    int
	running bool
}

// New touches nothing.
func New(home string) *Keeper { return &Keeper{home: home} }

// Keep returns at once, and works in the background until release.
// A short job resets the timer too, as many short ones make a long session.
func (k *Keeper) Keep() (release func()) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.jobs++
	if !k.running {
		k.running = true
		go k.run()
	}
	return func() {
		k.mutex.Lock()
		defer k.mutex.Unlock()
		k.jobs--
	}
}

func (k *Keeper) run() {
	period := k.period()
	for {
		_ = ResetTimer(k.home) // it may work next time, after a mode switch
		time.Sleep(period)
		if k.finished() {
			return
		}
	}
}

func (k *Keeper) finished() bool {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.running = k.jobs > 0
	return !k.running
}

// period goes by the timers for both mains and battery, since the charger may come or go.
func (k *Keeper) period() time.Duration {
	period := defaultPeriod
	for _, onBattery := range []bool{false, true} {
		if limit := (steam.Client{Home: k.home}).SleepsAfter(onBattery); limit > 0 {
			period = min(period, limit/10)
		}
	}
	return period
}

// ResetTimer resets Steam's idle timer once. It finds gamescope afresh, as a mode switch replaces it.
func ResetTimer(home string) error {
	if !(steam.Client{Home: home}).Installed() {
		return errors.New("there is no Steam")
	}
	compositor, found := gamescope.Find(session.Find(home))
	if !found {
		return errors.New("the Deck is not in Gaming Mode")
	}
	root, err := compositor.Root()
	if err != nil {
		return err
	}
	defer root.Close()
	return root.CountInput()
}
