//go:build linux

package input

import (
	"context"

	"deckhand/internal/api"
)

// Backends names the back end that each kind of input would take, or says why it has none.
type Backends struct{ Keyboard, Mouse, Pointer, Text, Pad api.Capability }

// Probe predicts what Prepare would choose. It creates no device and presses nothing.
func Probe(ctx context.Context, home string) Backends {
	p := findPlace(home)
	s, err := openSeat(ctx, p, nil)
	if err != nil {
		s = &seat{}
		s.refuseTheRest(err)
	} else {
		defer s.close()
	}
	able := func(b named) api.Capability { return api.CapabilityOf(b.name(), refusalOf(b)) }
	all := Backends{Keyboard: able(s.keyboard), Mouse: able(s.mouse), Pointer: able(s.pointer), Text: able(s.text)}

	choice := pads{focus: focus{home: home}}
	defer choice.close()
	switch {
	case choice.choose(nil) != nil:
		all.Pad.Backend = "steam"
	case p.uinput:
		all.Pad.Backend = "uinput"
	default:
		all.Pad = api.CapabilityOf("", errNoUinput("a virtual pad"))
	}
	return all
}
