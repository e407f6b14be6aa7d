//go:build linux

package cli_test

import (
	"encoding/json"
	"image"
	"image/draw"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"deckhand/internal/fault"
	"deckhand/internal/host/playtest"
	"deckhand/internal/host/playtest/trace"
	"deckhand/internal/host/project"
	"deckhand/internal/lab"
	"deckhand/internal/picture"
)

// The game draws a black window. It does what its argument says once a flow has saved the screenshot that is its cue.
const cuedGame = `[ "$1" != dies ] || { echo "cannot load the level"; exit 7; }
[ "$1" != still ] || { echo still; exec xlogo; }
echo "ready with $*"; echo '</code><script>document.title="pwned"</script>'
(
	until rm "$CUE" 2>/dev/null; do sleep 0.05; done
	echo "cued"
	case $1 in crash) kill -KILL $$ ;; hang) kill -STOP $$ ;; esac
) &
exec "$PAINTER"`

func onDeckWithCuedGame(t *testing.T, flows map[string]string) *user {
	u := onVirtualDeck(t)
	u.game(map[string]any{"env": map[string]string{"CUE": u.Project + "/flows/cue.jpg", "PAINTER": standIn(t, "painter")}})
	u.script(cuedGame)
	lab.WriteFiles(t, u.Project+"/flows", flows)
	return u
}

func (u *user) playFlows(status int, args ...string) (result trace.Result) {
	u.t.Helper()
	command := u.Command(u.t.Context(), append([]string{"play", "--json"}, args...)...)
	out, _ := command.Output()
	if command.ProcessState.ExitCode() != status || json.Unmarshal(out, &result) != nil {
		u.t.Fatalf("play %s exited %d, want %d:\n%s", args, command.ProcessState.ExitCode(), status, out)
	}
	return result
}

// screenWith is the game's screen with a white square on it.
func screenWith(square image.Rectangle) *image.RGBA {
	screen := image.NewRGBA(image.Rect(0, 0, 1280, 800))
	draw.Draw(screen, screen.Rect, image.Black, image.Point{}, draw.Src)
	draw.Draw(screen, square, image.White, image.Point{}, draw.Src)
	return screen
}

func TestEachKindOfFailureIsCaughtAndTraced(t *testing.T) {
	sprite := screenWith(image.Rect(100, 200, 116, 216))
	u := onDeckWithCuedGame(t, map[string]string{
		"sprite.png": string(picture.PNG(sprite)), "part.png": string(picture.PNG(sprite.SubImage(image.Rect(90, 190, 130, 230)).(*image.RGBA))),
		"a-crash.flow":  "launch crash\nkey down w\nscreenshot cue.jpg\nwait 600000",
		"b-hang.flow":   "launch hang\nwait 1500\nscreenshot cue.jpg\nexpect log cued within 60s\nallow stall 500\nwait 600000",
		"c-dies.flow":   "launch dies",
		"d-golden.flow": "expect screen sprite.png mask 100 200 16 16\nexpect screen sprite.png tolerance 0.1\nexpect screen sprite.png within 0",
		"e-image.flow":  "expect image part.png within 0",
		"f-log.flow":    "expect no log cued for 1\nscreenshot cue.jpg\nexpect log cued within 60s\nexpect no log /^ready/",
		"f2-still.flow": "launch still\nwait still 1500 within 60s\nallow stall 500\nexpect running",
		"g-exits.flow":  "launch dies\nexpect log level\nexpect exit 7\nlaunch crash\nscreenshot cue.jpg\nexpect exit 137 within 60s\nlaunch dies\nexpect exit any",
	})
	result := u.playFlows(1, "--send", "--html", "trace.html", "--junit", "junit.xml")
	for i, want := range []struct {
		line    int
		message string
	}{
		{4, "died with status 137 (SIGKILL)"}, {6, "has hung"}, {1, "cannot load the level"}, {3, "0.025% of the screen still differs"},
		{1, "did not appear"}, {4, `printed "ready with "`}, {4, "has hung"},
	} {
		if f := result.Flows[i]; f.Status != trace.Fail || f.Failure.Line != want.line || !strings.Contains(f.Failure.Message, want.message) || f.Failure.Log == nil {
			t.Errorf("%s: %s, %+v", f.Name, f.Status, f.Failure)
		}
	}
	if last := result.Flows[7]; last.Status != trace.Pass || u.running() || u.play("wait 1").Held != 0 {
		t.Errorf("the last flow ended in %+v, or something was left running or held", last.Failure)
	}
	wantText(t, result.Flows[3].Failure.Remedy, "--update", "mask 100 200 16 16")
	wantText(t, read(t, u.Project+"/junit.xml"), `tests="8" failures="7" errors="0"`, "a-crash.flow:4 (wait 600000)")
	listed := playtest.Flows(project.Game{ID: "Bench", Root: u.Project}, result.Deck.Name)
	if len(listed) != 8 || listed[1].Last.Status != trace.Fail || !strings.Contains(read(t, listed[1].Last.Trace), "has hung") {
		t.Errorf("the flows are listed as %+v", listed)
	}

	browser := exec.CommandContext(t.Context(), lab.Tool(t, "chromium"), "--headless", "--no-sandbox", "--no-zygote", "--disable-gpu", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking", "--disable-component-update", "--dump-dom", "file://"+u.Project+"/trace.html")
	browser.Env = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	page, err := browser.Output()
	lab.Must(t, err)
	for _, want := range []string{"<title>FAIL: Bench", `class="player card live"`, `class="fail now"`, `&lt;/code&gt;&lt;script&gt;document.title="pwned"`, "The pixels that differ"} {
		if !strings.Contains(string(page), want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}

func TestFlowsKeepGoldenPicturesAndBaselines(t *testing.T) {
	u := onDeckWithCuedGame(t, map[string]string{
		"look.flow": "expect screen new.png within 0", "typo.flow": "wait 1\nkey tap spcae",
		"cost.flow": "measure start idle\nwait 600\nmeasure stop\nexpect fps > 0.5",
		"slow.flow": "measure start idle\nwait 600\nmeasure stop\nexpect fps >= 1000",
		"long.flow": "key down w\nscreenshot held.jpg\nwait 600000",
	})
	wantText(t, u.fails(fault.BadStep, "play", "--send", "--junit", "junit.xml"), "typo.flow:2", `"space"`)
	wantText(t, read(t, u.Project+"/junit.xml"), `errors="1"`)
	wantText(t, u.fails(fault.NoRun, "play", "cost", "--send", "--compare", "baseline"), "deckhand play cost --save baseline")
	if _, err := os.Stat(u.onDeck("")); err == nil {
		t.Error("the game was sent although a flow was wrong")
	}

	result := u.playFlows(1, "look", "slow", "--send", "--save", "baseline")
	wantText(t, result.Flows[0].Failure.Remedy, "--update")
	if slow := result.Flows[1]; slow.Failure.Line != 4 || slow.Sections[0].Files != nil {
		t.Errorf("a missed budget gave %+v, and was saved in %v", slow.Failure, slow.Sections[0].Files)
	}
	result = u.playFlows(0, "look", "cost", "--update", "--runs", "2", "--save", "baseline")
	if len(result.Flows[0].Updated) != 1 || u.picture("flows/new.png").Bounds().Dx() != 1280 || len(result.Flows[1].Sections[0].Run.Repeats) != 2 {
		t.Errorf("got %+v and %+v", result.Flows[0], result.Flows[1])
	}
	// Against a baseline that did the same in no time, any run is a regression.
	var baseline map[string]any
	path := result.Flows[1].Sections[0].Files["baseline"]
	lab.Must(t, json.Unmarshal([]byte(read(t, path)), &baseline))
	baseline["measure"].(map[string]any)["frame_ms"], baseline["takes"] = map[string]any{"p50": 1}, nil
	lab.Must(t, os.WriteFile(path, must(json.Marshal(baseline)), 0o644))
	u.game(map[string]any{"env": map[string]string{"PAINTER": standIn(t, "painter")}, "measure": map[string]any{"margins": map[string]string{"frame_p50": "fail"}}})
	wantText(t, u.unmet("play", "cost", "--send"), "FAIL  cost", "Frame time p50", `the section "idle" has regressed`)

	command, wait := u.background("play", "long", "look", "--html", "cut.html")
	lab.Eventually(t, "the key is held", func() bool { _, err := os.Stat(filepath.Join(u.Project, "flows/held.jpg")); return err == nil })
	lab.Must(t, command.Process.Signal(os.Interrupt))
	if out, status := wait(); status != 2 || !strings.Contains(out, "SKIP  look") || u.running() || u.play("wait 1").Held != 0 {
		t.Errorf("Ctrl-C gave %d, or left something running or held:\n%s", status, out)
	}
	wantText(t, read(t, u.Project+"/cut.html"), "cancelled", "key down w", "ready with")
}

func TestAnAgentSavesItsPlayAndReplaysIt(t *testing.T) {
	u := onDeckWithCuedGame(t, nil)
	m := u.StartMCP()
	m.Must("send", `{"launch":true}`)
	m.Must("input", `{"steps":["key tap x"],"look":false}`)
	m.Must("launch", `{"args":["two words"]}`)
	wantToolError(t, m.Call("save_flow", `{"name":"agent"}`), "nothing has been played")
	m.Must("input", `{"steps":["wait log ready","key down w","freeze"],"look":false}`)
	m.Must("screenshot", `{"max_size":640}`)
	m.Must("input", `{"steps":["thaw","mouse click at 320 200","screenshot","key up w"],"look":false}`)
	m.Must("save_flow", `{"name":"agent","then":["expect log never within 0"]}`)
	text := read(t, u.Project+"/flows/agent.flow")
	wantText(t, text, "launch \"two words\"\nwait log \"ready\"", "\nkey down w\nmouse click left at 641 401\nkey up w\nexpect log never within 0\n")
	if strings.Contains(text, "allow stall") {
		t.Errorf("a game that draws may hang unnoticed in:\n%s", text)
	}
	wantToolError(t, m.Call("save_flow", `{"name":"agent"}`), "exists already")

	answer := m.Must("play", `{}`)
	wantText(t, answer.Text, "agent.flow:6", "ready with two words", "FAIL: 1 flow failed")
	if len(answer.Images) != 1 || pictureSize(t, answer.Images[0]) != image.Pt(1280, 800) {
		t.Errorf("the failure came with %d images", len(answer.Images))
	}
}
