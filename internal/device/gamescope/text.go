//go:build linux

package gamescope

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"time"
	"unicode"

	"deckhand/internal/device/wayland"
)

// gamescope types a lone ASCII character with the layout's own key, if it has one. Anything else gets a temporary
// keymap of 47 keys, which is taken away 100 ms after the last commit. Xwayland compiles each keymap it is sent, and
// a game that reads a key after its keymap has gone gets the wrong character. So we change it as seldom as we can.
const (
	batchSize  = 40
	keymapRest = 150 * time.Millisecond
	renewEvery = 20 * time.Millisecond
	keyHold    = 40 * time.Millisecond // gamescope lets go of the last key after 30
)

// typing is one call of Type.
type typing struct {
	*InputMethod
	remapped     bool // a keymap has come since the last commit
	secondLayout bool // gamescope would pick a key from it, and press that in the first
}

// Type types any text, whatever the layout, and returns once the keyboard is as it was.
// Each run of up to 40 characters from outside the layout takes 150 ms, after the game has read it.
func (m *InputMethod) Type(ctx context.Context, text string) error {
	t := typing{InputMethod: m}
	keyboard := m.client.New(t.keyboardEvent)
	if err := errors.Join(m.client.Send(m.seat, wayland.SeatGetKeyboard, keyboard), m.Sync(ctx)); err != nil {
		return err
	}
	defer func() { _ = m.client.Send(keyboard, keyboardRelease) }()
	defer func() { time.Sleep(time.Until(m.committed.Add(keyHold))) }()

	rest := []rune(text)
	for sent := 1; len(rest) > 0; sent++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		n := t.next(rest)
		if err := t.commit(ctx, string(rest[:n])); err != nil {
			return err
		}
		rest = rest[n:]
		if sent%batchSize == 0 {
			t.awaitXwayland() // gamescope throws out a client that falls too far behind
		}
	}
	return nil
}

var secondGroup = regexp.MustCompile(`\bname\[(Group)?2\]`)

func (t *typing) keyboardEvent(event *wayland.Message) {
	if event.Opcode == wayland.KeyboardKeymap {
		t.remapped = true
		t.secondLayout = secondGroup.Match(event.Keymap()) || t.secondLayout
	}
}

// next is how many characters to commit together. Enter and Tab go alone, so that they are the real keys.
func (t *typing) next(text []rune) int {
	if unicode.IsControl(text[0]) || text[0] <= unicode.MaxASCII && !t.secondLayout {
		return 1
	}
	text = text[:min(len(text), batchSize)]
	if end := slices.IndexFunc(text, unicode.IsControl); end >= 0 {
		return end
	}
	return len(text)
}

// commit sees its keymap out even if it is cancelled.
func (t *typing) commit(ctx context.Context, text string) (err error) {
	sync := func() error { return t.Sync(context.WithoutCancel(ctx)) }
	if text == "\n" { // as a character it would be the Linefeed key, which games ignore
		err = t.client.Send(t.id, methodSetAction, actionSubmit)
	} else {
		err = t.client.Send(t.id, methodSetString, text)
	}
	t.remapped = false
	err = errors.Join(err, t.client.Send(t.id, methodCommit, t.serial), sync())
	t.committed = time.Now()
	if err != nil || !t.remapped {
		return err
	}
	t.keepKeymapUntil(func() { t.awaitGame(ctx) })
	time.Sleep(keymapRest)
	err = sync()
	t.awaitXwayland()
	return err
}

// keepKeymapUntil sends empty commits, each of which puts off the keymap's end.
func (t *typing) keepKeymapUntil(wait func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		wait()
	}()
	tick := time.Tick(renewEvery)
	for waiting := true; waiting; {
		select {
		case <-tick:
		case <-done:
			waiting = false
		}
		_ = t.client.Send(t.id, methodCommit, t.serial) // the next Sync reports a failure
	}
}

// awaitGame returns when the program with the keyboard has read what was typed.
func (t *typing) awaitGame(ctx context.Context) {
	t.awaitXwayland()
	if state, err := t.State(); err == nil {
		state.KeyboardDisplay.AwaitReader(ctx)
	}
}

// awaitXwayland returns when the X server with the keyboard has dealt with what gamescope has sent it.
func (t *typing) awaitXwayland() {
	state, err := t.State()
	if err != nil {
		return
	}
	if conn, err := t.open(state.KeyboardDisplay); err == nil {
		defer bounded(conn)()
		for range 2 { // it may answer the first before it turns to gamescope
			conn.Sync()
		}
	}
}
