//go:build linux

package input

import (
	"context"

	"deckhand/internal/api"
)

// Ways names the way that each kind of input would take, or says why it has none.
type Ways struct{ Keyboard, Mouse, Pointer, Text, Pad api.Capability }

// Probe foretells what Prepare would choose. It creates no device and presses nothing.
func Probe(ctx context.Context, home string) Ways {
	p, s := findPlace(home), &seat{}
	if err := s.openDisplay(ctx, p); err != nil {
		none := refusal{err}
		s.fill(none, none, none, none)
	} else {
		defer s.close()
		s.foretell(ctx, p)
	}
	able := func(way interface{ name() string }) api.Capability {
		refused, _ := way.(refusal)
		return api.CapabilityOf(way.name(), refused.err)
	}
	ways := Ways{Keyboard: able(s.keyboard), Mouse: able(s.mouse), Pointer: able(s.pointer), Text: able(s.typist)}

	choice := pads{home: home, focus: focus{home: home}}
	defer choice.close()
	switch {
	case choice.choose(nil) != nil:
		ways.Pad.Backend = "steam"
	case p.uinput:
		ways.Pad.Backend = "uinput"
	default:
		ways.Pad = api.CapabilityOf("", errNoUinput("a virtual pad"))
	}
	return ways
}

// foretell is openSeat with ways that have only a name.
func (s *seat) foretell(ctx context.Context, p place) {
	reader := findReader(s.display, p.socket)
	if reader != nil && p.uinput {
		s.useDevices([]*uinput{{}, {}, {}})
	}
	if display, is := s.display.(*waylandServer); is && s.typist == nil && display.offers(keyboardManager) && display.offers(pointerManager) {
		inside := &wlroots{}
		s.fill(inside, inside, inside, inside)
	}
	_ = s.useInside(ctx, refusalFor(reader)) // it has nothing left to open
}
