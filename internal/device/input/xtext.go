//go:build linux

package input

import (
	"cmp"
	"context"
	"errors"
	"image"
	"maps"
	"slices"

	"github.com/jezek/xgb/xproto"

	"deckhand/internal/device/input/keysym"
)

// xKeyboard is an X server's keyboard map.
type xKeyboard struct {
	layout layout   // of its first group
	spare  []uint16 // keys with no symbol
	stale  []uint16 // those of them that were borrowed by an agent that was killed
}

func (x *xServer) readKeyboard() (board xKeyboard, err error) {
	const firstKey, lastKey = 1, 255 - xkbOffset
	var table *xproto.GetKeyboardMappingReply
	var groups byte
	if err := x.ask(func() error {
		answer := xproto.GetKeyboardMapping(x.conn.Conn, firstKey+xkbOffset, lastKey)
		groups = x.groups()
		table, err = answer.Reply()
		return err
	}); err != nil {
		return board, err
	}
	symbol := func(key uint16, column int) uint32 {
		if width := int(table.KeysymsPerKeycode); column < width {
			return uint32(table.Keysyms[int(key-firstKey)*width+column])
		}
		return keysym.None
	}
	var altGr uint16
	for key := uint16(firstKey); key <= lastKey; key++ {
		switch first, second := symbol(key, 0), symbol(key, 1); {
		case slices.Contains(printingKeys, key):
		case first == keysym.Level3Shift && groups == 1: // with more, the later columns may be any layout's
			altGr = key
		case first == keysym.None && second == keysym.None:
			board.spare = append(board.spare, key)
		case keysym.Rune(first) != 0 && second == keysym.Void:
			board.spare = append(board.spare, key)
			board.stale = append(board.stale, key)
		}
	}
	board.layout = newLayout(altGr, func(key uint16, level int) rune {
		return keysym.Rune(symbol(key, []int{0, 1, 4, 5}[level]))
	})
	return board, nil
}

func (x *xServer) check(text []rune) error {
	board, err := x.readKeyboard()
	if err != nil || len(board.spare) > 0 {
		return err
	}
	return board.layout.check(text)
}

// write uses the layout's own keys, and borrows spare ones for the characters that it lacks.
func (x *xServer) write(ctx context.Context, text []rune) (err error) {
	// The server's map is that of the keyboard last used, and uinput's may have another layout than XTEST's.
	if x.besideUinput {
		if err := x.awaitReader(ctx); err != nil {
			return err
		}
	}
	// Nobody hears the release of a key that is up, but it brings up XTEST's map.
	if err := x.fake(xproto.KeyRelease, xkbOffset, image.Point{}); err != nil {
		return err
	}
	board, err := x.readKeyboard()
	if err != nil {
		return err
	}
	relock, err := x.unlock()
	if err != nil {
		return err
	}
	remapped := board.stale
	defer func() {
		for _, key := range remapped {
			x.remap(key, keysym.None, keysym.None)
		}
		relock()
		err = cmp.Or(err, x.sync())
	}()
	for len(text) > 0 {
		keys, reach := board.layout.borrow(text, board.spare)
		if reach == 0 {
			return board.layout.check(text)
		}
		borrowed := len(keys) > 0
		for r, key := range keys {
			// A second symbol keeps the server from changing a letter's case, and marks the key as ours.
			x.remap(key[0], keysym.Of(r), keysym.Void)
			if !slices.Contains(remapped, key[0]) {
				remapped = append(remapped, key[0])
			}
		}
		maps.Copy(keys, board.layout)
		for _, r := range text[:reach] {
			if err = cmp.Or(ctx.Err(), err); err == nil {
				err = stroke(x, keys[r]...)
			}
		}
		if borrowed || x.besideUinput {
			err = errors.Join(err, x.awaitReader(ctx))
		}
		if err != nil {
			return err
		}
		text = text[reach:]
	}
	return nil
}

func (x *xServer) remap(key uint16, plain, shifted uint32) {
	symbols := []xproto.Keysym{xproto.Keysym(plain), xproto.Keysym(shifted)}
	x.tell(func() { xproto.ChangeKeyboardMapping(x.conn.Conn, 1, xproto.Keycode(key+xkbOffset), 2, symbols) })
}

func (x *xServer) awaitReader(ctx context.Context) error {
	err := x.sync()
	if err == nil {
		x.display.AwaitReader(ctx)
	}
	return err
}
