//go:build linux

package input

import (
	"slices"
	"strings"
	"testing"

	"deckhand/internal/api"
	"deckhand/internal/device/input"
	"deckhand/internal/device/session"
	"deckhand/internal/fault"
	"deckhand/internal/lab"
	"deckhand/internal/virtual"
)

func allBy(way string) api.Route {
	return api.Route{Keyboard: way, Mouse: way, Pointer: way, Text: way}
}

func TestX11(t *testing.T) {
	for _, layout := range []string{"us", "de"} {
		t.Run(layout, func(t *testing.T) {
			t.Parallel()
			desktop := lab.StartXvfb(t, lab.Xvfb{})
			desktop.Run("setxkbmap", layout)
			symbols := func() string {
				_, section, found := strings.Cut(desktop.Run("xkbcomp", "-w0", desktop.Getenv("DISPLAY"), "-"), "xkb_symbols")
				want(t, found, true)
				return section
			}
			before := symbols()
			suite(t, openWindow(t, desktop.Env, allBy("xtest")))
			want(t, symbols(), before)
		})
	}
}

func TestX11Layouts(t *testing.T) {
	t.Parallel()
	desktop := lab.StartXvfb(t, lab.Xvfb{})
	desktop.Run("setxkbmap", "de")
	w := openWindow(t, desktop.Env, allBy("xtest"))

	t.Run("the layout's own keys are used", func(t *testing.T) {
		do(t, w.Devices, `type "zö@"`)
		pressed := slices.DeleteFunc(w.seen(t, "key"), func(event string) bool { return strings.HasSuffix(event, " 0") })
		want(t, pressed, []string{"key Y 1", "key ; 1", "key Right Alt 1", "key Q 1"})
	})
	t.Run("a second layout stays chosen", func(t *testing.T) {
		desktop.Run("setxkbmap", "us,ru", "-option", "grp:menu_toggle")
		do(t, w.Devices, "key tap menu", "key tap q", `type "qж@"`, "key tap q")
		want(t, w.typed(t), "йqж@й")
	})
}

func TestSway(t *testing.T) {
	t.Parallel()
	desktop := lab.StartSway(t, lab.Sway{Config: "input * xkb_layout de"})
	suite(t, openWindow(t, append(desktop.Env, "SDL_VIDEODRIVER=wayland"), allBy("wlroots")))
}

func TestVirtualDeck(t *testing.T) {
	t.Parallel()
	deck, err := virtual.Start(t.Context(), virtual.Options{})
	lab.Must(t, err)
	t.Cleanup(func() { lab.Must(t, deck.Close()) })
	route := allBy("gamescope")
	route.Keyboard = "xtest"
	suite(t, openWindow(t, session.Find(deck.Home), route))
}

func TestSessionIsFoundAfresh(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	devices := newDevices(t, home)
	x11 := lab.StartXvfb(t, lab.Xvfb{Home: home})
	prepare(t, devices, everything, allBy("xtest"))
	do(t, devices, "key down a")
	x11.Stop()
	lab.Eventually(t, "a press fails", func() bool { return fault.Is(devices.Move(1, 1), fault.NoDisplay) })
	do(t, devices, "key up a")

	lab.StartSway(t, lab.Sway{Home: home})
	prepare(t, devices, input.Needs{Keyboard: true}, api.Route{Keyboard: "wlroots"})
}
