//go:build linux

package gamescope

import (
	"image"
	"os"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"

	"deckhand/internal/device/wayland"
)

const (
	// Like gamescope, we have 47 keys for characters that the layout lacks, so more than that at once come out wrong.
	// Ours are keys that no game uses. They keep their characters, since a software-rendered game reads them late.
	firstTextKey = 209
	textKeys     = 47

	firstKey, shiftKey = 8, 50
	lastKeyHold        = 30 * time.Millisecond
	keymapLife         = 100 * time.Millisecond
)

// actionKeys are Enter, Backspace, Delete, and left, right, up and down.
var actionKeys = map[uint32]byte{1: 36, 2: 22, 3: 119, 4: 113, 5: 114, 6: 111, 7: 116}

type keyboard struct {
	keys      []textKey // the least recently typed first
	remapped  time.Time
	held      []byte
	presses   int
	keyboards []keyboardClient
}

type textKey struct {
	code byte
	char rune
}

// keyboardClient is a wl_keyboard. It has no focus, so all that it hears is that the keymap has changed.
type keyboardClient struct {
	*client
	id wayland.Object
}

func (g *compositor) bindSeat(c *client, _ wayland.Object, _ int) object {
	return func(request *wayland.Message) error {
		const getKeyboard = 1
		if request.Opcode != getKeyboard {
			return errNoSuchRequest
		}
		l := keyboardClient{c, request.ID()}
		g.keyboards = append(g.keyboards, l)
		c.objects[l.id] = func(*wayland.Message) error { // its one request is release
			g.keyboards = slices.DeleteFunc(g.keyboards, func(other keyboardClient) bool { return other == l })
			c.destroy(l.id)
			return nil
		}
		l.announceKeymap()
		return nil
	}
}

func (l keyboardClient) announceKeymap() {
	const keymapEvent, noKeymap = 0, 0
	if empty, err := os.Open(os.DevNull); err == nil {
		defer empty.Close()
		l.send(l.id, keymapEvent, noKeymap, empty, 0)
	}
}

// commit gives every character its keys before it presses the first.
func (g *compositor) commit(text string, action uint32) {
	var chords [][]byte
	if chord := g.inLayout(text); chord != nil {
		chords = append(chords, chord)
	} else if text != "" {
		for _, char := range text {
			chords = append(chords, []byte{g.keyFor(char)})
		}
		g.remapped = time.Now()
		for _, l := range g.keyboards {
			l.announceKeymap()
		}
	}
	if code, known := actionKeys[action]; known {
		chords = append(chords, []byte{code})
	}
	for _, chord := range chords {
		g.press(chord)
	}
}

// inLayout gives the keys for a lone ASCII character, unless a temporary keymap is in use.
func (g *compositor) inLayout(text string) []byte {
	if len(text) != 1 || time.Since(g.remapped) < keymapLife {
		return nil
	}
	pointer := xproto.QueryPointer(g.conn, g.root)
	layout, err := xproto.GetKeyboardMapping(g.conn, firstKey, firstTextKey-firstKey).Reply()
	state, stateErr := pointer.Reply()
	if err != nil || stateErr != nil || state.Mask&xproto.ModMaskLock != 0 {
		return nil
	}
	code := byte(firstKey)
	for levels := range slices.Chunk(layout.Keysyms, int(layout.KeysymsPerKeycode)) {
		switch slices.Index(levels, keysym(rune(text[0]))) {
		case 0:
			return []byte{code}
		case 1:
			return []byte{shiftKey, code}
		}
		code++
	}
	return nil
}

// press holds the keys until the next press, or for a moment.
func (g *compositor) press(chord []byte) {
	g.releaseKeys()
	for _, code := range chord {
		g.inject(xproto.KeyPress, code, image.Point{})
	}
	g.held = chord
	g.presses++
	press := g.presses
	time.AfterFunc(lastKeyHold, func() {
		g.Lock()
		defer g.Unlock()
		if g.presses == press {
			g.releaseKeys()
		}
	})
}

func (g *compositor) releaseKeys() {
	for _, code := range slices.Backward(g.held) {
		g.inject(xproto.KeyRelease, code, image.Point{})
	}
	g.held = nil
}

func (g *compositor) keyFor(char rune) byte {
	key := textKey{byte(firstTextKey + len(g.keys)), char}
	i := slices.IndexFunc(g.keys, func(key textKey) bool { return key.char == char })
	mapped := i >= 0
	if mapped || len(g.keys) == textKeys {
		i = max(i, 0)
		key.code = g.keys[i].code
		g.keys = slices.Delete(g.keys, i, i+1)
	}
	if !mapped {
		// Twice, or X would take a capital for the shifted form of its small letter.
		levels := []xproto.Keysym{keysym(char), keysym(char)}
		xproto.ChangeKeyboardMapping(g.conn, 1, xproto.Keycode(key.code), 2, levels)
	}
	g.keys = append(g.keys, key)
	return key.code
}

// keysym follows xkbcommon, for which a newline is Linefeed and not Return.
func keysym(char rune) xproto.Keysym {
	switch {
	case char < ' ':
		return 0xff00 | xproto.Keysym(char)
	case char <= 0xff:
		return xproto.Keysym(char)
	}
	return 0x1000000 | xproto.Keysym(char)
}
