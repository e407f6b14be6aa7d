//go:build linux

package cli_test

import (
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg"
	_ "image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/text/encoding/unicode"

	"deckhand/internal/fault"
	"deckhand/internal/host/drive"
	"deckhand/internal/lab"
)

func (u *user) play(steps ...string) (result drive.Result) {
	u.t.Helper()
	u.Run(&result, append([]string{"input"}, steps...)...)
	return result
}

func (u *user) picture(name string) image.Image {
	u.t.Helper()
	decoded, _, err := image.Decode(strings.NewReader(read(u.t, filepath.Join(u.Project, name))))
	lab.Must(u.t, err)
	return decoded
}

func TestSuperTuxFromItsFirstScreenIntoALevel(t *testing.T) {
	u := onVirtualDeck(t)
	u.game(map[string]any{"env": map[string]string{"SDL_AUDIODRIVER": "dummy", "ALSOFT_DRIVERS": "null", "SDL_RENDER_DRIVER": "software"}})
	u.script("exec " + lab.Tool(t, "supertux2") + " --disable-sound --disable-music --geometry 640x480 --renderer sdl --debug")
	u.send("--launch")
	logged := func(text string) string { return fmt.Sprintf("wait log %q within 120000", text) }
	// The map prints this at each of its ticks, so the walk is long enough however slow the machine is.
	walk := slices.Repeat([]string{logged("'boat' not found")}, 150)
	result := u.play(slices.Concat([]string{
		logged("In main menu"), "screenshot menu.png",
		"mouse click at 640 338", "wait 1000", "mouse click at 640 380", logged("intro.stl"), logged("status: Playing"),
		"key down esc", logged("In worldmap"), "key up esc", "key down down",
	}, walk, []string{
		"key up down", "key down enter", logged("welcome_antarctica.stl"), logged("Watching a cutscene"), "key up enter", "wait 500",
		"key down space", logged("status: Playing"), "release", "wait change", "screenshot level.jpg",
	})...)
	if len(result.Screenshots) != 2 || result.Screenshots[0].Source != "gamescope" || result.Route.Pointer != "gamescope" || result.Held != 0 {
		t.Errorf("got %+v", result)
	}
	if size := u.picture("level.jpg").Bounds().Max; size != image.Pt(1280, 800) {
		t.Errorf("the screenshot is %v", size)
	}
}

func TestASequenceIsCheckedWholeFirst(t *testing.T) {
	d := atDesk(t)
	lab.WriteFiles(t, d.Project, map[string]string{"text.png": "not a picture"})
	for step, want := range map[string]struct {
		code fault.Code
		text string
	}{
		"key tap entr":              {fault.BadStep, `did you mean "enter"`},
		"mouse click at 320 0":      {fault.BadStep, "off the 320x200 screen"},
		"screenshot a.bmp":          {fault.BadStep, ".png or .jpg"},
		"screenshot text.png/a.png": {fault.BadStep, "cannot save"},
		"wait image missing.png":    {fault.BadStep, "missing.png"},
		"wait image text.png":       {fault.BadStep, "text.png"},
		"freeze":                    {fault.NotSent, "Bench"},
	} {
		wantText(t, d.fails(want.code, "input", "mouse moveto 7 7", step), "step 2", want.text)
	}
	if at, _ := d.pointer(); at == image.Pt(7, 7) {
		t.Error("a step ran although its sequence was refused")
	}

	// As PowerShell pipes it.
	typed, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("# to the corner\r\n\r\nMouse MoveTo 7 7\r\nmouse move 100 -3 100\r\ntype “hunter2”\r\n")
	command := d.Command(t.Context(), "input")
	command.Stdin = strings.NewReader(typed)
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if at, _ := d.pointer(); at != image.Pt(107, 4) {
		t.Errorf("the pointer is at %v", at)
	}

	audit := filepath.Join(d.deckHome, ".local/share/deckhand/input.log")
	if log := read(t, audit); !strings.Contains(log, "mouse move 100 -3 100") || strings.Contains(log, "hunter2") || strings.Contains(log, "entr") {
		t.Errorf("the audit log holds:\n%s", log)
	}
	command = d.Command(t.Context(), "input")
	command.Stdin = strings.NewReader(strings.Repeat("wait 0\n", 50_000))
	lab.Must(t, command.Run())
	if size := len(read(t, audit)) + len(read(t, audit+".1")); size > 1<<20 || size < 1<<19 {
		t.Errorf("the audit log has %d bytes", size)
	}
}

func TestWaitsOnTheLog(t *testing.T) {
	u := overSSH(t)
	body := `printf 'score 1\n\033[1mscore\033[0m 2\nscore 3'; until [ -e "$HOME/go" ]; do sleep 0.05; done; echo 4; rm "$HOME/go"; exit 7`
	u.launchScript(body)
	lines := func(steps ...string) (found []string) {
		for _, each := range u.play(steps...).Found {
			found = append(found, each.Line)
		}
		return found
	}
	if got := slices.Concat(lines("wait log score"), lines(`wait log /^score \d$/`)); !slices.Equal(got, []string{"score 1", "score 2"}) {
		t.Errorf("two waits found %q", got)
	}
	wantText(t, u.unmet("input", "wait log /score [12]/ within 50"), "no such line within 50ms")
	_, wait := u.background("input", `wait log "score 34" within 1h`, "wait log never within 1h")
	lab.WriteFiles(t, u.deckHome, map[string]string{"go": ""})
	if out, status := wait(); status != 1 || !strings.Contains(out, "step 2") || !strings.Contains(out, "exited with status 7") {
		t.Errorf("a wait on a game that ended gave %d: %s", status, out)
	}
	u.says("launch")
	if got := lines("wait log score"); got[0] != "score 1" {
		t.Errorf("after a launch the search began at %q", got)
	}
	if got := lines("wait log 3"); got[0] != "score 3" {
		t.Errorf("the unfinished line is %q", got)
	}
}

func TestWaitsOnTheScreen(t *testing.T) {
	d := atDesk(t)
	d.paint(image.Rect(0, 0, 320, 200), 0x203040)
	wantText(t, d.says("screenshot", "empty.png"), "all one colour")
	sprite := func(at image.Point) {
		d.paint(image.Rect(0, 0, 20, 20).Add(at), 0xff0000)
		d.paint(image.Rect(5, 5, 10, 15).Add(at), 0xffff00)
	}
	sprite(image.Pt(10, 10))
	d.says("screenshot", "shots/sprite.png", "--region", "8,8,24,24")
	d.paint(image.Rect(0, 0, 320, 200), 0x203040)

	d.play("wait still 50")
	d.unmet("input", "wait change within 50")
	wantText(t, d.unmet("input", "screenshot before.png", "wait image shots/sprite.png within 0"), "did not appear", "Saved before.png")

	// The screen changes while the key is down, so before the wait begins.
	_, wait := d.background("input", "key down w", "key tap a 1000", "wait change within 1h", "wait image shots/sprite.png within 1h", "release", "screenshot after.png")
	lab.Eventually(t, "the steps have begun", func() bool { return len(d.keysDown()) > 0 })
	sprite(image.Pt(200, 100))
	out, _ := wait()
	wantText(t, out, "wait change within 1h: after", "at 210,110")
	if got := color.RGBAModel.Convert(d.picture("after.png").At(201, 101)); got != (color.RGBA{255, 0, 0, 255}) {
		t.Errorf("the sprite came out as %v", got)
	}

	_, wait = d.background("input", "wait still 3000 within 0")
	ended := make(chan int)
	go func() { _, status := wait(); ended <- status }()
	for colour, status := uint32(0), -1; status != 1; colour += 0x3f5f7f {
		select {
		case status = <-ended:
			if status != 1 {
				t.Fatalf("a flickering screen gave exit %d", status)
			}
		case <-time.After(20 * time.Millisecond):
			d.paint(image.Rect(0, 0, 30, 30), colour)
		}
	}

	var moments []float64
	for _, screenshot := range d.play("screenshot 1.jpg", "key tap a 30", "key tap a 30", "screenshot 2.jpg", "wait 15", "screenshot 3.jpg").Screenshots {
		moments = append(moments, screenshot.Seconds)
	}
	if want := []float64{0, 0.13, 0.145}; !slices.Equal(moments, want) {
		t.Errorf("two taps and their gap put the captures at %v, want %v", moments, want)
	}
}

func TestFIFOs(t *testing.T) {
	d := atDesk(t)
	dir, onDemand := t.TempDir(), d.agents()[0]
	lab.WriteFiles(t, dir, map[string]string{"pad.fifo": "written too early\n"})
	serve := func() *exec.Cmd {
		command := d.Command(t.Context(), "agent", "--fifos")
		process, err := procfs.NewProc(onDemand.PID)
		if err == nil {
			command.Env, _ = process.Environ()
		}
		command.Env = append(command.Env, "ELFKEY_FIFO="+dir+"/key.fifo", "ELFPAD_FIFO="+dir+"/pad.fifo", "ELFMOUSE_FIFO="+dir+"/mouse.fifo")
		return command
	}
	agent, rival := serve(), serve()
	log, err := os.Create(dir + "/log")
	lab.Must(t, err)
	agent.Stderr = log
	lab.Must(t, agent.Start())
	awaitLog := func(text string) {
		lab.Eventually(t, "the agent says "+text, func() bool { return strings.Contains(read(t, dir+"/log"), text) })
	}
	write := func(fifo, text string) { lab.Must(t, os.WriteFile(dir+"/"+fifo+".fifo", []byte(text), 0)) }
	awaitLog("elfmouse: listening")
	if info, err := os.Stat(dir + "/pad.fifo"); err != nil || info.Mode() != os.ModeNamedPipe|0o600 {
		t.Errorf("the pad's FIFO is %v, %v", info, err)
	}
	if d.AgentPID() != agent.Process.Pid {
		t.Error("the agent that was running kept the socket")
	}
	out, _ := rival.CombinedOutput()
	wantText(t, string(out), "another program serves")

	write("mouse", "moveto 16384 8192\nclick midle\n"+strings.Repeat("x", 10_000)+"\n\nmove 5 -5\n")
	lab.Eventually(t, "the pointer has moved", func() bool { at, _ := d.pointer(); return at == image.Pt(165, 45) })
	awaitLog(`elfmouse: refused: click midle ("midle" is not a mouse button: did you mean "middle"?)`)

	// A script's own release keeps its place.
	write("key", "down a\nwait 20\ndown x\nrelease\n")
	awaitLog("elfkey: down a\nelfkey: wait 20\nelfkey: down x\nelfkey: release\n")

	// A later one does not wait for two minutes of taps, nor does the command.
	for _, release := range []func(){func() { write("key", "release\n") }, func() { d.says("input", "release") }} {
		write("key", "down w\n"+strings.Repeat("key x 5000\n", 24))
		d.awaitKeys(keyW, keyX)
		time.Sleep(100 * time.Millisecond)
		release()
		d.awaitKeys()
		write("key", "down a\n")
		d.awaitKeys(keyA)
		write("key", "up a\n")
	}

	write("key", "down w\n")
	d.awaitKeys(keyW)
	lab.Must(t, agent.Process.Signal(syscall.SIGTERM))
	lab.Must(t, agent.Wait())
	if _, err := os.Stat(dir + "/key.fifo"); err == nil || d.keysDown() != nil {
		t.Errorf("the agent left its FIFO (%v), or keys %v", err, d.keysDown())
	}
}
