//go:build linux

package gamescope

import (
	"image"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"deckhand/internal/device/session"
	"deckhand/internal/lab"
)

// The protocols are tested against the virtual Deck, in its package.

func TestScreenPixelsBecomeWindowPixels(t *testing.T) {
	deck, docked, small := image.Pt(1280, 800), image.Pt(2560, 1600), image.Pt(300, 200)
	for _, c := range []struct {
		options                  string
		scaler                   uint32
		screen, window, at, want image.Point
	}{
		{"", scalerAuto, deck, deck, image.Pt(1279, 0), image.Pt(1279, 0)},
		{"", scalerAuto, deck, image.Pt(1920, 1080), image.Pt(0, 40), image.Pt(0, 0)},
		{"-w 1280 --max-scale 2", scalerAuto, deck, small, image.Pt(360, 220), image.Pt(10, 10)}, // as gamescope 3.16.24 drew it
		{"-w 1280 --max-scale=2", scalerAuto, docked, small, image.Pt(720, 440), image.Pt(10, 10)},
		{"-- game -m 2", scalerAuto, deck, small, image.Pt(80, 40), image.Pt(10, 10)},
		{"-m 2", scalerFit, deck, small, image.Pt(80, 40), image.Pt(10, 10)},
		{"", scalerInteger, deck, image.Pt(500, 300), image.Pt(140, 100), image.Pt(0, 0)},
		{"", scalerFill, deck, image.Pt(640, 640), image.Pt(0, 0), image.Pt(0, 120)},
		{"", scalerStretch, deck, image.Pt(640, 200), image.Pt(100, 100), image.Pt(50, 25)},
	} {
		x, y := zoomOf(strings.Fields(c.options)).intoWindow(c.at, c.screen, c.window, c.scaler)
		if x < 0 || y < 0 || image.Pt(int(x), int(y)) != c.want {
			t.Errorf("%+v: got %v, %v", c, x, y)
		}
	}
}

func TestFind(t *testing.T) {
	runtime := t.TempDir()
	t.Setenv("XDG_RUNTIME_DIR", runtime)
	lab.WriteFiles(t, runtime, map[string]string{"gamescope-0": "left by an earlier session"})
	socket := filepath.Join(runtime, "gamescope-1")
	listener, err := net.Listen("unix", socket)
	lab.Must(t, err)
	defer listener.Close()

	for _, name := range []string{"gamescope-1", filepath.Join(runtime, "only/in/a/container")} {
		if compositor, found := Find(session.Env{socketVariable + "=" + name}); !found || compositor.Socket != socket {
			t.Errorf("%s: got %v", name, compositor)
		}
	}
	if _, found := Find(session.Env{"WAYLAND_DISPLAY=wayland-0"}); found {
		t.Error("a desktop was taken for gamescope")
	}
}

func TestSecondLayoutIsNoticed(t *testing.T) {
	const one = "level_name[2]= \"Shift\";\n\tname[Group1]=\"Russian\";\n"
	for keymap, want := range map[string]bool{one: false, one + "\tname[Group2]=\"English (US)\";": true, one + "\tname[2]=\"English (US)\";": true} {
		if secondGroup.MatchString(keymap) != want {
			t.Errorf("%q: want %v", keymap, want)
		}
	}
}
