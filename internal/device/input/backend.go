//go:build linux

package input

import (
	"cmp"
	"context"
	"errors"
	"image"
	"sync"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/steps"
)

// displayLimit bounds every wait for a display.
const displayLimit = 10 * time.Second

// A channel delivers what is sent through it in order.
type channel interface {
	sync() error // returns when the other end has taken it all
}

type named interface {
	name() string // as api.Route has it
}

// A backend carries keys or mouse buttons to the session.
type backend interface {
	named
	channel() channel
	set(steps.Setting) error
}

type mouse interface {
	backend
	move(dx, dy int) error
	scroll(x, y int) error
}

type pointer interface {
	backend
	moveTo(spot) error
}

type textBackend interface {
	named
	check(text []rune) error
	write(ctx context.Context, text []rune) error // returns when the display has it
}

// A spot is a pixel of a screen of some size.
type spot struct{ at, of image.Point }

// on is the pixel that holds the spot's middle on a screen of another size.
func (s spot) on(size image.Point) image.Point {
	return image.Pt((2*s.at.X+1)*size.X/(2*s.of.X), (2*s.at.Y+1)*size.Y/(2*s.of.Y))
}

func errSessionEnded() error {
	return displayFault(errors.New("the display has gone, or no longer answers"))
}

// stroke presses the keys in order, and lets go in reverse.
func stroke(keyboard backend, keys ...uint16) error {
	if len(keys) == 0 {
		return nil
	}
	key := steps.Control{Device: steps.Keyboard, Code: keys[0]}
	return cmp.Or(
		keyboard.set(steps.Setting{Control: key, Value: 1}),
		stroke(keyboard, keys[1:]...),
		keyboard.set(steps.Setting{Control: key}),
	)
}

// guarded lets one goroutine at a time use a connection to a display.
type guarded[C any] struct {
	mutex sync.Mutex
	conn  C
}

func (g *guarded[C]) use(act func(C) error) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return displayFault(act(g.conn))
}

// displayFault gives a code and a remedy to what a display's connection failed with.
func displayFault(err error) error {
	_, known := errors.AsType[*fault.Error](err)
	if err == nil || known || errors.Is(err, context.Canceled) {
		return err
	}
	return fault.New(fault.NoDisplay, "%w", err).Fix("Check that the session is running, and send the input again.")
}
