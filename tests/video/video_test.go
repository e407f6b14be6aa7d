//go:build linux

// Package video_test looks at a virtual Deck through a real PipeWire.
package video_test

import (
	"fmt"
	"image"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jezek/xgb/xproto"
	"github.com/prometheus/procfs"

	"deckhand/internal/api"
	"deckhand/internal/device/x11"
	"deckhand/internal/lab"
	"deckhand/internal/picture"
)

const single = "gamescope"

type rig struct {
	*lab.Computer
	t    *testing.T
	deck lab.VirtualDeck
}

func newRig(t *testing.T) rig {
	t.Parallel()
	lab.Tool(t, "gst-launch-1.0")
	c := lab.NewComputer(t)
	r := rig{c, t, c.PairWithVirtual("--pipewire", "--capture-delay", "300ms")}
	lab.WriteFiles(t, c.Build, map[string]string{lab.GameProgram: "#!/bin/sh\nexec " + lab.LanternProgram(t) + ` "$@"` + "\n"})
	c.Run(nil, "send", "--launch")
	return r
}

// look takes a screenshot after some steps or flags.
func (r rig) look(before ...string) (source string, screen *image.RGBA) {
	r.t.Helper()
	var result struct{ Screenshots []struct{ Source string } }
	r.Run(&result, append(append([]string{"input"}, before...), "screenshot look.png")...)
	data, err := os.ReadFile(filepath.Join(r.Project, "look.png"))
	lab.Must(r.t, err)
	screen, err = picture.Decode(data)
	lab.Must(r.t, err)
	return result.Screenshots[0].Source, screen
}

func (r rig) awaitStream(before ...string) (screen *image.RGBA) {
	r.t.Helper()
	lab.Eventually(r.t, "a picture comes from the stream", func() bool {
		var source string
		source, screen = r.look(before...)
		return source == api.StreamSource
	})
	return screen
}

func (r rig) wantSingle(why string, before ...string) *image.RGBA {
	r.t.Helper()
	source, screen := r.look(before...)
	if source != single {
		r.t.Errorf("%s, the picture came from %s", why, source)
	}
	return screen
}

func (r rig) readers() (pids []int) {
	processes, err := procfs.AllProcs()
	lab.Must(r.t, err)
	for _, process := range processes {
		argv, _ := process.CmdLine()
		env, _ := process.Environ()
		if strings.Contains(fmt.Sprint(argv), "pipewiresrc") && strings.Contains(fmt.Sprint(env), "HOME="+r.deck.Home) {
			pids = append(pids, process.PID)
		}
	}
	return pids
}

// overlay shows a window that gamescope would draw over the game.
func (r rig) overlay(property string, width uint16) (remove func()) {
	conn, err := x11.Display{Name: r.deck.Display, Authority: filepath.Join(r.deck.Home, ".Xauthority")}.Open()
	lab.Must(r.t, err)
	conn.Allow(1 << 40)
	window, err := xproto.NewWindowId(conn.Conn)
	lab.Must(r.t, err)
	xproto.CreateWindow(conn.Conn, 0, window, conn.Root(), 0, 0, width, 50, 0, xproto.WindowClassInputOutput, 0,
		xproto.CwOverrideRedirect, []uint32{1})
	xproto.ChangeProperty(conn.Conn, xproto.PropModeReplace, window, conn.Atom(property), xproto.AtomCardinal, 32, 1, []byte{1, 0, 0, 0})
	lab.Must(r.t, xproto.MapWindowChecked(conn.Conn, window).Check())
	return func() {
		lab.Must(r.t, xproto.DestroyWindowChecked(conn.Conn, window).Check())
		conn.Close()
	}
}

// The lantern's spot moves along its top.
func belowTheSpot(screen *image.RGBA) *image.RGBA {
	return screen.SubImage(image.Rect(0, 100, 1280, 800)).(*image.RGBA)
}

func TestTheStreamServesOnlyWhatItShows(t *testing.T) {
	r := newRig(t)
	r.Run(nil, "input", "wait 500")
	taken := r.wantSingle("at a first look")
	if readers := r.readers(); len(readers) != 0 {
		t.Errorf("one look started %v", readers)
	}
	if !picture.Same(belowTheSpot(taken), belowTheSpot(r.awaitStream())) {
		t.Error("the stream's pixels differ from a single capture's")
	}

	var before struct{ Screenshots []struct{ Source string } }
	if r.Run(&before, "input", "screenshot before.png", "wait 100", "key tap a"); before.Screenshots[0].Source != single {
		t.Error("a picture that may show the key after it came from the stream")
	}

	t.Log("A game that stands still sends nothing, so its last frame may be an old one")
	r.wantSingle("with the game frozen", "freeze", "wait 200")
	r.awaitStream("thaw")

	for _, overlay := range []struct {
		property string
		width    uint16
		flags    []string
	}{
		{"GAMESCOPE_EXTERNAL_OVERLAY", 1280, nil},
		{"STEAM_OVERLAY", 300, nil},
		{"STEAM_OVERLAY", 1280, []string{"--game-only"}},
	} {
		remove := r.overlay(overlay.property, overlay.width)
		r.wantSingle(fmt.Sprint("under ", overlay), overlay.flags...)
		remove()
		r.awaitStream(overlay.flags...)
	}
	r.wantSingle("with the pointer shown", "mouse moveto 600 400")
	r.awaitStream("--game-only", "mouse moveto 500 400")

	t.Log("A golden of a scaled game must not depend on the filter")
	r.Run(nil, "launch", "--", "400")
	r.wantSingle("of a smaller game", "--game-only")
	if readers := r.readers(); len(readers) != 1 {
		t.Errorf("the stream is read by %v", readers)
	}
}

func TestTheStreamGivesWay(t *testing.T) {
	r := newRig(t)
	r.awaitStream()

	measure := r.Command(t.Context(), "measure", "--attach", "--seconds", "60")
	lab.Must(t, measure.Start())
	lab.Eventually(t, "the measurement begins", func() bool {
		var status struct{ Measuring bool }
		r.Run(&status, "status")
		return status.Measuring
	})
	lab.Eventually(t, "the reader ends", func() bool { return len(r.readers()) == 0 })
	for range 3 {
		r.wantSingle("during a measurement")
	}
	lab.Must(t, measure.Process.Signal(syscall.SIGINT))
	_ = measure.Wait()
	r.awaitStream()

	t.Log("A reader that stalls leaves no old picture behind")
	reader := r.readers()[0]
	lab.Must(t, syscall.Kill(reader, syscall.SIGSTOP))
	if screen := r.wantSingle("with the reader stalled", "key down a", "wait 500"); screen.RGBAAt(640, 400).R != 0xff {
		t.Error("the picture is older than the key")
	}
	lab.Must(t, syscall.Kill(reader, syscall.SIGCONT))
	if screen := r.awaitStream(); screen.RGBAAt(640, 400).R != 0xff {
		t.Error("the picture is from before the stall")
	}
	lab.Eventually(t, "an idle reader ends", func() bool { return len(r.readers()) == 0 })

	r.awaitStream()
	const offSwitch = api.DataFolder + "/no-stream"
	lab.WriteFiles(t, r.deck.Home, map[string]string{offSwitch: ""})
	lab.Eventually(t, "a reader that is in use ends", func() bool { r.look(); return len(r.readers()) == 0 })
	if said, _ := r.Try("doctor"); !strings.Contains(string(said), "it is turned off") {
		t.Errorf("doctor said %s", said)
	}
	lab.Must(t, os.Remove(filepath.Join(r.deck.Home, offSwitch)))

	r.awaitStream()
	lab.Must(t, syscall.Kill(r.readers()[0], syscall.SIGKILL))
	r.wantSingle("with the reader dead", "wait 200")
}

func TestOnlyAFailedFlowKeepsItsVideo(t *testing.T) {
	r := newRig(t)
	r.awaitStream()
	for ending, hasVideo := range map[string]bool{"": false, `expect log "never" within 100`: true} {
		lab.WriteFiles(t, r.Project, map[string]string{"a.flow": "launch\nwait 5s\n" + ending})
		said, err := r.Try("play", "a.flow", "--html", "trace.html")
		page, _ := os.ReadFile(filepath.Join(r.Project, "trace.html"))
		screens := strings.Count(string(page), `<img alt="The screen at`)
		if (err != nil) != hasVideo || strings.Contains(string(page), "Play the ending") != hasVideo || screens == 0 {
			t.Errorf("after %q the trace has %d screens: %v, %s", ending, screens, err, said)
		}
	}
}

func TestEachAnswerShowsItsOwnInput(t *testing.T) {
	r := newRig(t)
	r.awaitStream()
	m := r.StartMCP()
	for i := range 10 {
		down := i%2 == 0
		step := map[bool]string{true: "key down a", false: "key up a"}[down]
		answer := m.Must("input", `{"steps":["`+step+`","wait 500"]}`)
		screen, err := picture.Decode(answer.Images[0])
		lab.Must(t, err)
		if red := screen.RGBAAt(640, 400).R > 0x80; red != down {
			t.Errorf("after %q the screen is %v", step, screen.RGBAAt(640, 400))
		}
	}
}
