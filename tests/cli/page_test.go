//go:build linux

package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deckhand/internal/host/runs/archive"
	"deckhand/internal/host/runs/runstest"
	"deckhand/internal/lab"
)

const markup = `<img src=x onerror="document.title='taken'">`

// visitor is a user with the page open.
type visitor struct {
	*user
	*lab.Tab
	ui lab.UI
}

// One browser and one Deck serve the whole story, whose parts are in order.
func TestThePageFromPairingToRemoval(t *testing.T) {
	u := newUser(t)
	address, stopDeck := u.startVirtual()
	lab.Must(t, os.CopyFS(filepath.Join(u.Project, "art"), os.DirFS("../../examples/hopper/art")))
	u.game(map[string]any{"name": markup, "artwork": map[string]string{"wide": "art/wide.png"}, "build": "echo '<b>compiling</b>'; test ! -e slow || sleep 300"})
	u.script(fmt.Sprintf(`echo '<b>bold</b>'; case $1 in lantern) exec %s;; flood) seq 1000000;; esac; exec %s`, lab.LanternProgram(t), lab.WitnessProgram(t)))
	v := visitor{u, lab.StartChromium(t, lab.Chromium{URL: "about:blank"}).Drive(), u.StartUI(nil)}

	v.pair(address)
	v.sendAndCancel()
	v.playLive()
	v.recordAFlow()
	v.watchAndMeasure()
	v.compareAndZoom()
	v.readALongLog()

	v.Click("#to-doctor")
	v.See("main", "What deckhand can do there")

	v.Click("#to-games")
	v.Click("#remove-Bench")
	v.Click("#decline")
	v.Click("#remove-Bench")
	v.See("#activity", "Launch") // nothing has begun unasked
	v.Click("#accept")
	v.See(".game", "Not sent")
	if _, err := os.Stat(u.onDeck("")); err == nil {
		t.Error("the game is still on the Deck")
	}

	stopDeck()
	v.See("#status", "Offline")
	v.Await(`document.getElementById("send-Bench").ariaDisabled === "true"`)
	v.ui.Stop()
	v.See("main", "is not running")
}

func (v visitor) pair(address string) {
	v.Go(v.ui.Origin)
	v.See("main", "needs its link")
	v.Go(v.ui.URL)
	v.Fill("#address", "all")
	v.Await(`!location.href.includes("key") && document.cookie === ""`)
	v.Click("#pair")
	v.See("#activity", "paired one at a time")
	v.Fill("#address", address)
	v.doubleClick("#pair", "true")
	v.See("#status", "Gaming")
	v.holds(`!document.querySelector("dialog") && !document.getElementById("job-3")`)
	v.See(".game h2", markup)
	v.Await(`document.querySelector(".art img").naturalWidth === 920`)
}

func (v visitor) sendAndCancel() {
	lab.WriteFiles(v.t, v.Project, map[string]string{"slow": ""})
	v.Click("#send-Bench")
	v.Click("#output")
	v.See("#activity .lines", "<b>compiling</b>")
	v.Reload()
	v.See("#activity .lines", "<b>compiling</b>")
	v.See(".game", "Sending")
	v.Click("#cancel")
	v.See("#activity .news", "ancelled")
	v.Click("#output")

	lab.Must(v.t, os.Remove(filepath.Join(v.Project, "slow")))
	v.Point("#send-Bench", 0.5)
	// A click counts though the game's state changes while the button is down.
	x, y := v.Point("#options-Bench", 0.5)
	v.Mouse("mousePressed", x, y)
	v.Eval(`document.getElementById("send-Bench").click()`, nil)
	v.See(".game", "On the Deck")
	x, y = v.Point("#options-Bench", 0.5)
	v.Mouse("mouseReleased", x, y)
	v.Click("#decline")
	lab.Must(v.t, lab.CompareBuilds(v.t, v.Build, v.onDeck("")))
}

func (v visitor) launchWith(arguments string) {
	v.Click("#to-games")
	v.Click(".game #options-Bench") // the view that is being left may have one too
	v.Fill("#arguments", arguments)
	v.Fill("#seconds", "1")
	v.Fill("#warmup", "0")
	v.accept()
	v.run("#launch-Bench")
}

// run clicks a button, and waits until its job has ended well.
func (v visitor) run(button string) {
	v.t.Helper()
	var before int
	v.Eval(`document.querySelectorAll(".drawer nav button").length`, &before)
	v.Click(button)
	v.Await(fmt.Sprintf(`document.querySelectorAll(".drawer nav button").length > %d && document.querySelector(".news .dot:is(.pass, .warning)")`, before))
}

func (v visitor) playLive() {
	const shift = 8
	heard := func(event string) { v.t.Helper(); v.See(".side .lines", event) }
	take := func() {
		v.Await(`document.querySelector(".veil").hidden`)
		v.Click("#screen")
		v.See("#control", "Release")
	}
	v.launchWith("witness")
	v.Click("#to-live")
	heard("<b>bold</b>")
	heard("ready")
	v.Key("keyDown", "KeyZ", 0) // which goes nowhere
	take()
	x, y := v.Point("#screen", 0.25)
	v.Mouse("mousePressed", x, y)
	v.Mouse("mouseReleased", x, y)
	v.Await(`/button 1 0 at 3(19|2[01]) (399|40[01])/.test(document.querySelector(".side .lines").innerText)`)

	// Whichever way control ends, the key comes up.
	for key, end := range map[string]func(){
		"Q": func() { v.Key("keyDown", "Escape", shift) }, "W": func() { v.Click(".side .lines") }, "E": v.Reload,
	} {
		take()
		v.Key("keyDown", "Key"+key, 0)
		heard("key " + key + " 1")
		end()
		heard("key " + key + " 0")
		v.See("#control", "Take")
	}
	if log := v.says("logs"); strings.Contains(log, "key Z") || strings.Contains(log, "Escape") {
		v.t.Errorf("the game got keys that were not for it:\n%s", log)
	}
	for line := range strings.Lines(read(v.t, filepath.Join(v.deckHome, ".local/share/deckhand/input.log"))) {
		if !strings.Contains(line, "live view control") {
			v.t.Errorf("the audit log has %q", line)
		}
	}
}

func (v visitor) recordAFlow() {
	v.run("#record")
	v.Await(`((log) => log.includes("ready") && !log.includes("key "))(document.querySelector(".side .lines").innerText)`)
	v.Key("keyDown", "ArrowLeft", 0)
	v.Key("keyUp", "ArrowLeft", 0)
	v.See(".side .lines", "key Left 0")
	v.Reload()
	heedWarning := func() { v.See("dialog", "is not drawing"); v.Click("#accept") }
	save := func(name string) { v.Fill("#flow-name", name); v.Click("#accept") }
	v.Click("#record")
	save("../outside")
	v.See("dialog", "cannot name a flow")
	save("left")
	heedWarning()
	v.See("main .list", "Not played")
	wantText(v.t, read(v.t, filepath.Join(v.Project, "flows/left.flow")), "allow stall 1h", "launch witness\n", "key tap left")
	v.run("#play-left")
	v.See("main .list", "Passed")
	v.awaitLog("key Left 0")
	var trace string
	v.Eval(`document.getElementById("trace-left").href`, &trace)
	if status, _ := askPage(v.t, v.ui, "GET "+strings.TrimPrefix(strings.Replace(trace, "/trace", "/flows", 1), v.ui.Origin), "", nil); status != 401 {
		v.t.Errorf("a trace's link opens another address: %d", status)
	}
	v.Go(trace)
	v.See("body", "key tap left")
	v.Await(`origin === "null"`)
	v.Go(v.ui.Origin)

	// Not every machine lets a pad be made, so the page's socket is the witness here. tests/machine has a kernel.
	v.Click("#to-live")
	v.Eval(`window.pad = {mapping: "standard", axes: [0, 0, 0, 0], buttons: []}; navigator.getGamepads = () => [null, pad];
		window.sent = []; WebSocket.prototype.send = ((send) => function (text) { sent.push(text); send.call(this, text) })(WebSocket.prototype.send); 0`, nil)
	v.Await(`!document.querySelector("#control[aria-disabled=true]")`)
	v.Click("#control")
	v.Eval(`pad.axes = [-1, 0.5, 0.02, 0]; pad.buttons[1] = {pressed: true}; pad.buttons[7] = {value: 1}`, nil)
	v.Await(`["pad stick left -100 50", "pad down b", "pad trigger right 100"].every((step) => sent.join().includes(step)) && !sent.join().includes("stick right")`)
	v.Click("#control")
}

func (v visitor) watchAndMeasure() {
	v.launchWith("lantern")
	v.Click("#to-live")
	v.Await(lab.LanternColour + ` === "blue"`)
	v.Click("#control")
	v.Key("keyDown", "Space", 0)
	v.Await(lab.LanternColour + ` === "red"`)
	v.Key("keyUp", "Space", 0)
	v.Await(lab.LanternColour + ` === "blue"`)

	command, _, _ := v.startMeasuring("--attach")
	v.See(".veil", "Paused for a measurement")
	lab.Must(v.t, command.Process.Kill())
	_ = command.Wait()
	v.Await(`document.querySelector(".veil").hidden`)

	v.Click("#to-runs")
	v.See("main", "No measurements yet")
	v.run("#measure-Bench")
	v.See(".tiles", "Frames per second")
	v.Click("#promote")
	v.See("main", "This is the baseline")
	v.says("compare", "baseline", "latest")
}

func (v visitor) compareAndZoom() {
	v.saveRun(runstest.Game{MainMS: 4, Seconds: 120}, archive.Baseline)
	v.saveRun(runstest.Game{MainMS: 10, Seconds: 120})
	v.See(".verdict", "FAIL")

	// A band stands for frames that share a column. Zoomed in, each has a point of its own.
	const plot = `document.querySelector("svg[data-to]")`
	v.Await(plot + `.querySelector("polygon")`)
	from, y := v.Point("svg[data-to]", 0.5)
	to, _ := v.Point("svg[data-to]", 0.55)
	v.Mouse("mousePressed", from, y)
	v.Mouse("mouseMoved", to, y)
	v.Mouse("mouseReleased", to, y)
	v.Await(`((p) => Math.abs(p.dataset.from - 60) < 1 && !p.querySelector("polygon") && Math.abs(p.querySelector("polyline").points.length - 360) < 15)(` + plot + `)`)

	v.Click("#promote")
	v.Click("#accept")
	v.See("main", "This is the baseline")
	v.Click("#tab-history")
	v.See("tbody tr:first-child", "aseline")
	v.Click("tbody tr:nth-child(2) a")
	v.See(".verdict", "improvement")
}

func (v visitor) readALongLog() {
	v.launchWith("flood")
	v.Click("#logs-Bench")
	v.See("main .lines", "1000000")
	v.Await(`document.querySelectorAll("main .rows div").length < 100`)
	v.Eval(`document.querySelector("main .lines").scrollTop = 0`, nil)
	v.See("main .lines", "<b>bold</b>")
	v.Fill("#filter", "99999")
	v.See("#line-count", "19 of 1,000,")
	v.Await(`document.title.startsWith("Logs") && !document.querySelector(".lines b")`)
}
