//go:build linux

package input

import (
	"slices"
	"unicode"

	"deckhand/internal/fault"
)

// Keys, by their evdev codes.
const (
	keyTab      = 15
	keyEnter    = 28
	keyShift    = 42
	keySpace    = 57
	keyCapsLock = 58
	keyNumLock  = 69
	keyAltGr    = 100
)

// xkbOffset turns an evdev code into a keycode of X11 or XKB.
const xkbOffset = 8

// The modifier that each key holds or locks, as a mask of the usual keymaps.
var (
	modifierMasks = map[uint16]uint32{keyShift: 1, 54: 1, 29: 4, 97: 4, 56: 8, keyAltGr: 8, 125: 64, 126: 64}
	lockMasks     = map[uint16]uint32{keyCapsLock: 2, keyNumLock: 16}
)

// printingKeys are those of the main block, row by row. What the others give depends on more than Shift and AltGr.
var printingKeys = []uint16{
	41, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13,
	16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 43,
	30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40,
	44, 45, 46, 47, 48, 49, 50, 51, 52, 53, keySpace, 86,
}

// A layout gives the keys that type each character, in the order of pressing.
type layout map[rune][]uint16

// newLayout asks what each key gives alone, with Shift, with AltGr and with both, where 0 is nothing.
// altGr is that key, or 0 if there is none.
func newLayout(altGr uint16, character func(key uint16, level int) rune) layout {
	levels := [][]uint16{{}, {keyShift}, {altGr}, {altGr, keyShift}}
	if altGr == 0 {
		levels = levels[:2]
	}
	l := layout{'\n': {keyEnter}, '\t': {keyTab}}
	for level, modifiers := range levels {
		for _, key := range printingKeys {
			if r := character(key, level); !unicode.IsControl(r) && l[r] == nil {
				l[r] = append(slices.Clone(modifiers), key)
			}
		}
	}
	return l
}

// check refuses text that the layout cannot type, without repeating any of it.
func (l layout) check(text []rune) error {
	if i := slices.IndexFunc(text, func(r rune) bool { return l[r] == nil }); i >= 0 {
		return fault.New(fault.InputFailed,
			"character %d of the text is on no key of this session's keyboard layout, and the session takes no other",
			i+1).
			Fix("Switch to a layout that has it, or type it in Gaming Mode, on X11 or on a wlroots desktop.")
	}
	return nil
}

// borrow gives spare keys to the characters that the layout lacks, and says how far into the text they reach.
func (l layout) borrow(text []rune, spare []uint16) (borrowed layout, reach int) {
	borrowed = layout{}
	for i, r := range text {
		if l[r] == nil && borrowed[r] == nil {
			if len(borrowed) == len(spare) {
				return borrowed, i
			}
			borrowed[r] = []uint16{spare[len(borrowed)]}
		}
	}
	return borrowed, len(text)
}
