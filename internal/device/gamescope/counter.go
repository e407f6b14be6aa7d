//go:build linux

package gamescope

import (
	"errors"

	"github.com/jezek/xgb/xproto"
)

const inputCounter = "GAMESCOPE_INPUT_COUNTER"

// CountInput adds one to the count of input by which Steam tells that somebody is there. No program gets any input.
// gamescope keeps its own count, and writes that over ours at the next real input.
func (r *Root) CountInput() error {
	// The property is missing until the first input, but gamescope registers its name as it starts.
	lift := bounded(r.conn)
	name, err := xproto.InternAtom(r.conn.Conn, true, uint16(len(inputCounter)), inputCounter).Reply()
	lift()
	if err != nil {
		return err
	}
	if name.Atom == xproto.AtomNone {
		return errors.New("this gamescope does not count input")
	}
	count, err := r.get(inputCounter)
	if err != nil {
		return err
	}
	return r.set(inputCounter, first(count)+1)
}
