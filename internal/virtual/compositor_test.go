//go:build linux

package virtual_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jezek/xgb/xproto"

	"deckhand/internal/device/gamescope"
	"deckhand/internal/device/session"
	"deckhand/internal/device/wayland"
	"deckhand/internal/device/x11"
	"deckhand/internal/fault"
	"deckhand/internal/lab"
	"deckhand/internal/virtual"
)

const (
	paintedApp = 4242
	shiftKey   = 0xffe1
	red, blue  = 0xff0000, 0x0000ff
)

// painted is a game's window of 400x400, which the Deck shows at twice the size, from x = 240.
type painted struct {
	*gamescope.Compositor
	t    *testing.T
	conn *x11.Conn
	id   xproto.Window
	pen  xproto.Gcontext
}

func paint(t *testing.T, steamOS string) painted {
	t.Helper()
	deck := start(t, virtual.Options{SteamOS: steamOS})
	env := session.Find(deck.Home)
	compositor, found := gamescope.Find(env)
	if !found {
		t.Fatalf("no gamescope in %v", env)
	}
	conn, err := env.Display().Open()
	lab.Must(t, err)
	t.Cleanup(conn.Close)
	conn.Allow(5 * time.Minute)
	p := painted{Compositor: compositor, t: t, conn: conn}
	p.id, _ = xproto.NewWindowId(conn.Conn)
	p.pen, _ = xproto.NewGcontextId(conn.Conn)
	const events = xproto.EventMaskKeyPress | xproto.EventMaskButtonPress
	xproto.CreateWindow(conn.Conn, 0, p.id, conn.Root(), 0, 0, 400, 400, 0, 0, 0, xproto.CwBackPixel|xproto.CwEventMask, []uint32{red, events})
	xproto.CreateGC(conn.Conn, p.pen, xproto.Drawable(p.id), xproto.GcForeground, []uint32{blue})
	deck.x("xprop", "-id", fmt.Sprint(p.synced().id), "-f", "STEAM_GAME", "32c", "-set", "STEAM_GAME", fmt.Sprint(paintedApp))
	xproto.MapWindow(conn.Conn, p.id)
	deck.awaitFocus(paintedApp)
	p.fill(xproto.Rectangle{X: 100, Y: 50, Width: 10, Height: 10})
	return p
}

func (p painted) synced() painted {
	p.conn.Sync()
	return p
}

func (p painted) fill(areas ...xproto.Rectangle) {
	for _, area := range areas {
		xproto.PolyFillRectangle(p.conn.Conn, xproto.Drawable(p.id), p.pen, []xproto.Rectangle{area})
	}
	p.conn.Sync()
}

func (p painted) screenshot(overlays bool) image.Image {
	p.t.Helper()
	shot, err := p.Screenshot(p.t.Context(), overlays)
	lab.Must(p.t, err)
	picture, err := png.Decode(bytes.NewReader(shot.PNG))
	lab.Must(p.t, err)
	return picture
}

func (p painted) wantScaledWindow() {
	p.t.Helper()
	picture := p.screenshot(false)
	want := map[image.Point]uint32{
		{239, 400}: 0, {240, 400}: red, {1039, 799}: red, {1040, 0}: 0, {439, 100}: red, {440, 100}: blue, {459, 119}: blue, {459, 120}: red,
	}
	for at, rgb := range want {
		if got := picture.At(at.X, at.Y); got != (color.NRGBA{byte(rgb >> 16), byte(rgb >> 8), byte(rgb), 255}) {
			p.t.Errorf("%v is %v, want %06x", at, got, rgb)
		}
	}
}

// received lists the presses since the last call, as a client that reads them only now sees them.
func (p painted) received() (keys []xproto.Keysym, clicks []string) {
	for p.conn.Sync(); ; {
		switch event, _ := p.conn.PollForEvent(); event := event.(type) {
		case xproto.KeyPressEvent:
			mapping, err := xproto.GetKeyboardMapping(p.conn.Conn, event.Detail, 1).Reply()
			lab.Must(p.t, err)
			if key := mapping.Keysyms[event.State&xproto.ModMaskShift]; mapping.Keysyms[0] != shiftKey {
				keys = append(keys, key)
			}
		case xproto.ButtonPressEvent:
			clicks = append(clicks, fmt.Sprintf("%d at %d,%d", event.Detail, event.EventX, event.EventY))
		case nil:
			return keys, clicks
		}
	}
}

func (p painted) inputMethod() *gamescope.InputMethod {
	method, err := p.InputMethod(p.t.Context())
	lab.Must(p.t, err)
	p.t.Cleanup(func() { lab.Must(p.t, method.Close()) })
	return method
}

func (p painted) wantTyping(method *gamescope.InputMethod) {
	p.t.Helper()
	lab.Must(p.t, method.Type(p.t.Context(), "Aaé\t日\n\n"))
	keys, _ := p.received()
	if want := []xproto.Keysym{'A', 'a', 0xe9, 0xff09, 0x10065e5, 0xff0d, 0xff0d}; !slices.Equal(keys, want) {
		p.t.Errorf("typed %x, want %x", keys, want)
	}
}

// rawControl binds gamescope_control as another program would, and collects the screenshots announced to it.
func (p painted) rawControl() (client *wayland.Client, id wayland.Object, announced *[]string) {
	client, err := wayland.Dial(p.t.Context(), p.Socket)
	lab.Must(p.t, err)
	p.t.Cleanup(func() { _ = client.Close() })
	global, _ := client.Global("gamescope_control")
	announced = new([]string)
	id, err = client.Bind(global, 6, func(event *wayland.Message) {
		if event.Opcode == 2 {
			*announced = append(*announced, event.Text())
		}
	})
	lab.Must(p.t, err)
	lab.Must(p.t, client.Roundtrip(p.t.Context()))
	return client, id, announced
}

func TestGamescopeProtocols(t *testing.T) {
	t.Parallel()
	p := paint(t, "")
	run := func(name string, test func(*testing.T, painted)) {
		t.Run(name, func(t *testing.T) {
			p := p
			p.t = t
			test(t, p)
		})
	}
	run("state", testState)
	run("screenshots", testScreenshots)
	run("text", testText)
	run("pointer", testPointer)
	run("frames", testFrames)
}

func testState(t *testing.T, p painted) {
	state, err := p.State()
	lab.Must(t, err)
	window := gamescope.Window{ID: uint32(p.id), AppID: paintedApp, PID: os.Getpid()}
	if state.Focused != window || state.FocusedApp != paintedApp || state.ShownApp != paintedApp || state.RefreshHz != 60 || state.Screen != image.Pt(1280, 800) {
		t.Errorf("got %+v", state)
	}
	keyboard, err := state.KeyboardDisplay.Open()
	lab.Must(t, err)
	keyboard.Close()
	info, err := p.Info(t.Context())
	lab.Must(t, err)
	want := gamescope.Info{Version: 6, PerformanceQuery: true, Connector: "Headless", Make: "deckhand", Model: "Virtual Deck", Internal: true, Rates: []int{60}}
	if diff := cmp.Diff(want, info); diff != "" {
		t.Error(diff)
	}
}

func testScreenshots(t *testing.T, p painted) {
	other, control, announced := p.rawControl()
	p.wantScaledWindow()
	lab.Must(t, other.Roundtrip(t.Context()))
	if len(*announced) != 1 {
		t.Fatalf("another client heard of %q", *announced)
	}
	if left, _ := filepath.Glob(filepath.Join(filepath.Dir(p.Socket), "deckhand-scratch*")); left != nil {
		t.Errorf("%q is left", left)
	}

	// Its requests replace ours, and its announcements are not ours to take.
	theirs := filepath.Join(t.TempDir(), "theirs.png")
	var rival sync.WaitGroup
	rival.Go(func() {
		for range 30 {
			_ = other.Send(control, 2, theirs, 1, 0)
			time.Sleep(3 * time.Millisecond)
		}
	})
	for range 3 {
		p.wantScaledWindow()
	}
	rival.Wait()
	// One more follows the last of theirs, which would otherwise be saved into a folder that is being removed.
	lab.Must(t, other.Roundtrip(t.Context()))
	p.wantScaledWindow()

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := p.Screenshot(cancelled, false); fault.From(err).Code != fault.Cancelled {
		t.Errorf("got %v", err)
	}
}

func testText(t *testing.T, p painted) {
	method := p.inputMethod()
	p.wantTyping(method)

	// The layout's own keys type any amount of ASCII, however late it is read.
	var ascii []rune
	var asciiKeys []xproto.Keysym
	for char := ' '; char <= '~'; char++ {
		ascii, asciiKeys = append(ascii, char), append(asciiKeys, xproto.Keysym(char))
	}
	lab.Must(t, method.Type(t.Context(), string(ascii)))
	if keys, _ := p.received(); !slices.Equal(keys, asciiKeys) {
		t.Errorf("typed %c", keys)
	}

	// Of other characters, the last 47 can still be read at the end.
	var text []rune
	var want []xproto.Keysym
	for char := '一'; len(text) < 60; char++ {
		text, want = append(text, char), append(want, 0x1000000|xproto.Keysym(char))
	}
	began := time.Now()
	lab.Must(t, method.Type(t.Context(), string(text)))
	keys, _ := p.received()
	if took := time.Since(began); len(keys) != 60 || !slices.Equal(keys[13:], want[13:]) || took < 300*time.Millisecond {
		t.Errorf("typed %x in %v, want %x with a rest after each 40", keys, took, want)
	}
	lab.Eventually(t, "no key is down", func() bool {
		down, err := xproto.QueryKeymap(p.conn.Conn).Reply()
		return err == nil && slices.Max(down.Keys) == 0
	})
}

func testPointer(t *testing.T, p painted) {
	method := p.inputMethod()
	const left, right = 0x110, 0x111
	for _, err := range []error{
		method.Warp(image.Pt(441, 101)), method.Button(left, true), method.Button(left, false),
		method.Move(7, -3), method.Scroll(1, 2),
		method.Warp(image.Pt(0, 799)), method.Button(right, true), method.Button(right, false),
		method.Move(5000, 0), method.Scroll(0, -1),
		method.Warp(image.Pt(640, 400)), method.Sync(t.Context()),
	} {
		lab.Must(t, err)
	}
	_, clicks := p.received()
	if diff := cmp.Diff([]string{"1 at 100,50", "7 at 107,47", "4 at 107,47", "4 at 107,47", "3 at 0,399", "5 at 399,399"}, clicks); diff != "" {
		t.Error(diff)
	}
	p.wantScaledWindow()
}

func testFrames(t *testing.T, p painted) {
	ctx, stop := context.WithCancel(t.Context())
	var queries sync.WaitGroup
	defer queries.Wait()
	defer stop()
	frames := make(chan time.Duration, 1000)
	queries.Go(func() {
		if err := p.FrameTimes(ctx, paintedApp, func(frame time.Duration) { frames <- frame }); err != nil {
			t.Error(err)
		}
	})
	queries.Go(func() {
		_ = p.FrameTimes(ctx, paintedApp+1, func(time.Duration) { t.Error("an app that is not shown had a frame") })
	})
	inStrips := []xproto.Rectangle{{Width: 400, Height: 200}, {Y: 200, Width: 400, Height: 200}}
	lab.Eventually(t, "frames are reported", func() bool {
		p.fill(inStrips...)
		return len(frames) > 0
	})

	// Each frame's time must lie between the bounds that the drawing itself gives.
	next := func() time.Duration {
		select {
		case frame := <-frames:
			return frame
		case <-time.After(time.Minute):
			t.Fatal("a frame is missing")
			return 0
		}
	}
	const marker = 300 * time.Millisecond
	time.Sleep(marker)
	for len(frames) > 0 {
		<-frames
	}
	before := time.Now()
	p.fill(inStrips...)
	after := time.Now()
	for next() < marker-2*time.Millisecond {
		continue
	}
	for _, pause := range []time.Duration{5, 16, 50, 3, 16, 120} {
		time.Sleep(pause * time.Millisecond)
		began := time.Now()
		p.fill(inStrips...)
		least, most := began.Sub(after), time.Since(before)
		before, after = began, time.Now()
		if frame := next(); frame < least-5*time.Millisecond || frame > most+5*time.Millisecond {
			t.Errorf("a frame of %v to %v was reported as %v", least, most, frame)
		}
	}
}

func TestOlderGamescopes(t *testing.T) {
	t.Parallel()
	for steamOS, canPoint := range map[string]bool{"3.5": false, "3.6": true, "3.7-early": true} {
		t.Run(steamOS, func(t *testing.T) {
			p := paint(t, steamOS)
			p.wantScaledWindow()
			method := p.inputMethod()
			p.wantTyping(method)
			if err := method.Warp(image.Pt(1, 1)); canPoint {
				lab.Must(t, err)
			} else {
				wantFault(t, err, fault.Unsupported)
			}
			lab.Must(t, method.Sync(t.Context()))
			wantFault(t, p.FrameTimes(t.Context(), paintedApp, nil), fault.Unsupported)

			// Had the client asked regardless, it would have been thrown out.
			client, control, _ := p.rawControl()
			lab.Must(t, client.Send(control, 6, paintedApp))
			wantText(t, fmt.Sprint(client.Roundtrip(t.Context())), "refused", "invalid method")
		})
	}
}
