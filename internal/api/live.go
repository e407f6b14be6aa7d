package api

import (
	"image"

	"deckhand/internal/fault"
)

// The calls of a live view. Each lasts until it is cancelled.
var (
	// View takes one picture for each raw byte from the caller, so that none ever waits in a queue.
	View = Call[None, LiveFrame, None]{"view"}
	// Control plays each []steps.Step in a gob stream as it comes. It has an event for each.
	// What it holds ends with it.
	Control = Call[ControlRequest, ControlEvent, None]{"control"}
)

// LiveFrame is a picture that differs from the last one, or the reason why there is none.
type LiveFrame struct {
	JPEG      []byte
	Screen    image.Point // in pixels, of which the picture may have fewer
	Measuring bool
	Problem   *fault.Error
}

// ControlRequest says how a person's input is to arrive.
type ControlRequest struct {
	OwnPad bool // never use Steam's pad
}

// ControlEvent says what became of one piece of live input.
type ControlEvent struct {
	Played  bool
	Problem *fault.Error // why not, unless that has been said before
}

// Mode is the kind of session that a Deck is in.
type Mode string

// The modes.
const (
	GamingMode  Mode = "gaming"
	DesktopMode Mode = "desktop"
	NoSession   Mode = "none"
)

// Battery is the machine's own, and never a controller's.
type Battery struct {
	Percent int  `json:"percent"`
	OnMains bool `json:"on_mains"`
}
