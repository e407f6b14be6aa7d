//go:build linux

package input

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"deckhand/internal/device/input"
	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

func characters(first, last rune) string {
	var text strings.Builder
	for r := first; r <= last; r++ {
		text.WriteRune(r)
	}
	return text.String()
}

// suite is what every session must do.
func suite(t *testing.T, w *window) {
	t.Run("keys go by their place", func(t *testing.T) {
		do(t, w.Devices, "key tap ctrl+z", "key down up", "key tap kp5", "key up up", "key tap f11")
		want(t, w.seen(t, "key"), []string{
			"key Left Ctrl 1", "key Z 1", "key Z 0", "key Left Ctrl 0", "key Up 1", "key Keypad 5 1", "key Keypad 5 0", "key Up 0", "key F11 1", "key F11 0",
		})
	})
	t.Run("shift works", func(t *testing.T) {
		do(t, w.Devices, "key tap shift+a", "key tap b")
		want(t, w.typed(t), "Ab")
	})
	t.Run("clicks land on their pixel", func(t *testing.T) {
		for _, c := range [][3]string{
			{"640 400", "down left", "1 1 at 640 400"}, {"1279 799", "up left", "1 0 at 1279 799"},
			{"0 0", "down right", "3 1 at 0 0"}, {"33 777", "up right", "3 0 at 33 777"},
			{"300 150 3840 2400", "down middle", "2 1 at 100 50"}, {"100 50", "up middle", "2 0 at 100 50"},
		} {
			do(t, w.Devices, "mouse moveto "+c[0], "mouse "+c[1])
			want(t, w.await(t, "button"), "button "+c[2])
		}
		wantFault(t, w.MoveTo(1280, 0, 0, 0), fault.BadStep, "1280x800")
	})
	t.Run("the mouse moves, and the pointer comes back", func(t *testing.T) {
		last := func(steps ...string) string {
			do(t, w.Devices, steps...)
			motions := w.seen(t, "motion")
			return fmt.Sprint(motions[max(0, len(motions)-1):])
		}
		last("mouse moveto 300 300")
		want(t, last("mouse move 40 -25"), "[motion 340 275]")
		want(t, last("mouse moveto 300 300"), "[motion 300 300]")
	})
	t.Run("the wheels turn", func(t *testing.T) {
		for step, notches := range map[string][2]int{"scroll 3": {0, 3}, "scroll -2": {0, -2}, "hscroll 2": {2, 0}, "hscroll -1": {-1, 0}} {
			do(t, w.Devices, "mouse "+step)
			var sum [2]int
			for _, event := range w.seen(t, "wheel") {
				var x, y int
				_, _ = fmt.Sscanf(event, "wheel %d %d", &x, &y)
				sum = [2]int{sum[0] + x, sum[1] + y}
			}
			want(t, sum, notches)
		}
	})
	t.Run("any text arrives", func(t *testing.T) {
		// The last has more characters than any way has spare keys.
		for _, text := range []string{characters(' ', '~'), "a@b-cz\n\tÉéß€ Привет 日本 🎮 aa", characters('ぁ', 'ん')} {
			lab.Must(t, w.Type(t.Context(), text))
			want(t, w.typed(t), text)
		}
	})
	t.Run("a program that reads late gets the right characters", func(t *testing.T) {
		lab.Must(t, w.witness.Process.Signal(syscall.SIGSTOP))
		time.AfterFunc(time.Second, func() { _ = w.witness.Process.Signal(syscall.SIGCONT) })
		text := characters('ぁ', 'ん')
		lab.Must(t, w.Type(t.Context(), text))
		want(t, w.typed(t), text)
	})
	t.Run("text is not changed by what is held, which stays held", func(t *testing.T) {
		do(t, w.Devices, "key down shift", `type "aÄ"`, "key tap b", "key up shift", "key down ctrl", `type "c"`, "key up ctrl")
		want(t, w.typed(t), "aÄBc")
	})
	t.Run("nor by Caps Lock, which stays on", func(t *testing.T) {
		do(t, w.Devices, "key tap capslock", `type "aBéÉ"`)
		want(t, w.typed(t), "aBéÉ")
		do(t, w.Devices, "key tap c", "key tap capslock", "key tap d")
		want(t, w.typed(t), "Cd")
	})
	t.Run("cancelled text leaves nothing pressed", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		stopped := make(chan error)
		go func() { stopped <- w.Type(ctx, strings.Repeat("A"+characters('ぁ', 'ん'), 100)) }()
		w.await(t, "text A")
		if cancel(); !errors.Is(<-stopped, context.Canceled) {
			t.Error("it was not cancelled")
		}
		w.seen(t)
		do(t, w.Devices, "key tap a")
		want(t, w.typed(t), "a")
	})
	t.Run("a control character is refused, and not repeated", func(t *testing.T) {
		_, err := w.Prepare(t.Context(), input.Needs{Text: []string{"fine", "secret\x1b"}})
		if wantFault(t, err, fault.BadStep, "character 7"); strings.Contains(err.Error(), "secret") {
			t.Error(err)
		}
	})
	t.Run("closing lets go, and the devices come back", func(t *testing.T) {
		do(t, w.Devices, "key down f3")
		lab.Must(t, w.Sync())
		lab.Must(t, w.Close())
		w.await(t, "key F3 0")
		prepare(t, w.Devices, everything, w.route)
		w.awaitFocus(t)
	})
}
