package steps

import (
	"maps"
	"slices"
	"strings"
)

// keyNames gives each evdev code its names: ours first, then ElfDeckAI's and xdotool's others.
// A name stands for a place on the keyboard, labelled as in the United States.
var keyNames = map[uint16]string{
	1: "esc escape", 2: "1", 3: "2", 4: "3", 5: "4", 6: "5", 7: "6", 8: "7", 9: "8", 10: "9", 11: "0",
	12: "minus -", 13: "equals equal =", 14: "backspace", 15: "tab",
	16: "q", 17: "w", 18: "e", 19: "r", 20: "t", 21: "y", 22: "u", 23: "i", 24: "o", 25: "p",
	26: "leftbrace [ bracketleft", 27: "rightbrace ] bracketright", 28: "enter return",
	29: "ctrl lctrl control control_l",
	30: "a", 31: "s", 32: "d", 33: "f", 34: "g", 35: "h", 36: "j", 37: "k", 38: "l",
	39: "semicolon ;", 40: "apostrophe ' quoteright", 41: "grave ` quoteleft",
	42: "shift lshift shift_l", 43: `backslash \`,
	44: "z", 45: "x", 46: "c", 47: "v", 48: "b", 49: "n", 50: "m", 51: "comma ,", 52: "dot period .", 53: "slash /",
	54: "rshift shift_r", 56: "alt lalt alt_l", 57: "space", 58: "capslock caps_lock",
	59: "f1", 60: "f2", 61: "f3", 62: "f4", 63: "f5", 64: "f6", 65: "f7", 66: "f8", 67: "f9",
	68: "f10", 87: "f11", 88: "f12",
	183: "f13", 184: "f14", 185: "f15", 186: "f16", 187: "f17", 188: "f18", 189: "f19", 190: "f20",
	191: "f21", 192: "f22", 193: "f23", 194: "f24",
	69: "numlock num_lock", 70: "scrolllock scroll_lock", 86: "102nd",
	82: "kp0 kp_0 kp_insert", 79: "kp1 kp_1 kp_end", 80: "kp2 kp_2 kp_down",
	81: "kp3 kp_3 kp_next kp_page_down", 75: "kp4 kp_4 kp_left",
	76: "kp5 kp_5 kp_begin", 77: "kp6 kp_6 kp_right", 71: "kp7 kp_7 kp_home", 72: "kp8 kp_8 kp_up",
	73: "kp9 kp_9 kp_prior kp_page_up",
	55: "kpmultiply kp_multiply", 74: "kpminus kp_subtract", 78: "kpplus kp_add", 83: "kpdot kp_decimal kp_delete",
	96: "kpenter kp_enter", 98: "kpslash kp_divide", 117: "kpequals kp_equal",
	97: "rctrl control_r", 99: "print printscreen sysrq sys_req", 100: "ralt altgr alt_r iso_level3_shift",
	102: "home", 103: "up", 104: "pageup page_up prior", 105: "left", 106: "right", 107: "end", 108: "down",
	109: "pagedown page_down next", 110: "insert", 111: "delete del", 119: "pause break",
	125: "super meta win lmeta super_l meta_l", 126: "rsuper rmeta super_r meta_r", 127: "menu",
	113: "mute xf86audiomute", 114: "volumedown xf86audiolowervolume", 115: "volumeup xf86audioraisevolume",
	163: "nextsong xf86audionext", 164: "playpause xf86audioplay",
	165: "previoussong xf86audioprev", 166: "stopmedia xf86audiostop",
	158: "browserback xf86back", 159: "browserforward xf86forward",
}

// shiftedNames are xdotool's names for what a key gives with Shift.
var shiftedNames = map[uint16]string{
	2: "exclam !", 3: "at @", 4: "numbersign", 5: "dollar $", 6: "percent %", 7: "asciicircum ^",
	8: "ampersand &", 9: "asterisk *",
	10: "parenleft (", 11: "parenright )", 12: "underscore _", 13: "plus +", 15: "iso_left_tab",
	26: "braceleft {", 27: "braceright }",
	39: "colon :", 40: "quotedbl", 41: "asciitilde ~", 43: "bar |", 51: "less <", 52: "greater >", 53: "question ?",
}

const shiftCode = 42

func key(code uint16) Setting { return Setting{Control{Keyboard, false, code}, 1} }

func keysByName() map[string][]Setting {
	keys := map[string][]Setting{}
	for code, names := range keyNames {
		for name := range strings.FieldsSeq(names) {
			keys[name] = []Setting{key(code)}
		}
	}
	for code, names := range shiftedNames {
		for name := range strings.FieldsSeq(names) {
			keys[name] = []Setting{key(shiftCode), key(code)}
		}
	}
	return keys
}

// KeyCodes lists the evdev code of every key that a step can press, in order.
func KeyCodes() []uint16 { return slices.Sorted(maps.Keys(keyNames)) }
