//go:build linux

package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/steam"
	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

// kite is a LÖVE game in which each key is one way to go wrong, or to seem to.
const kite = `
local ffi = require("ffi")
ffi.cdef("int raise(int); void _exit(int);")
local function drawSkyThenFail()
	love.graphics.rectangle("fill", 0, 0, 800, 300)
	if love.timer.getTime() > 3 then error("the wind dropped") end
end
function love.load(args)
	if args[1] == "broken" then love.graphics.newImage("Kite.png") end
	if args[1] == "wordless" then love.draw = drawSkyThenFail end
end
function love.draw() love.graphics.print(love.timer.getTime(), 10, 10) end
function love.keypressed(key)
	print("pressed " .. key)
	if key == "c" then print("error: the rope is null") ffi.C.raise(11) end
	if key == "e" then error("the rope broke") end
	if key == "h" then love.timer.sleep(600) end
	if key == "q" then print("Killed") love.event.quit() end
	if key == "x" then ffi.C._exit(3) end
	if key == "s" then print("SCRIPT ERROR: no wind\n   at: _process (res://kite.gd:7)") end
	if key == "t" then print(select(2, xpcall(error, debug.traceback, "Error: caught"))) end
	if key == "w" then love.event.quit() end
end
function love.keyreleased(key) if key == "r" then error("the rope slipped") end end`

func withKite(t *testing.T, launcher string) *user {
	u := onVirtualDeck(t)
	lab.Tool(t, "love")
	u.script(launcher)
	lab.WriteFiles(t, u.Build, map[string]string{"kite/main.lua": kite})
	u.says("send", "--launch")
	return u
}

const execKite = `exec love kite "$@"`

func (u *user) launchRecord() (record api.LaunchRecord) {
	var status struct{ Launches []api.LaunchRecord }
	u.Run(&status, "status")
	for _, record = range status.Launches {
		if record.Game == "Bench" {
			return record
		}
	}
	return api.LaunchRecord{}
}

func (u *user) awaitState(state api.GameState) (record api.LaunchRecord) {
	u.t.Helper()
	lab.Eventually(u.t, "the game's state is "+string(state), func() bool {
		record = u.launchRecord()
		return record.State == state
	})
	return record
}

func (u *user) stateFile(name string) string {
	return filepath.Join(u.deckHome, api.DataFolder, "games/Bench", name)
}

func TestEveryCommandTellsOfACrash(t *testing.T) {
	u := withKite(t, execKite)
	told := []string{"SIGSEGV", "the rope is null"}
	wantText(t, u.fails(fault.GameFailed, "input", "key tap c", "wait 60s"), told...)
	wantText(t, u.fails(fault.GameFailed, "input", "key tap a", "screenshot after.png"), "SIGSEGV", "Nothing was pressed")
	read(t, filepath.Join(u.Project, "after.png"))
	for _, command := range [][]string{{"screenshot", "a.png"}, {"status"}, {"logs"}, {"input", "release", "thaw"}} {
		said := u.says(command...)
		wantText(t, said, told...)
		wantNone(t, said, "may be loading")
	}

	agent := u.StartMCP()
	for tool, arguments := range map[string]string{"input": `{"steps": ["key tap a"]}`, "screenshot": `{}`} {
		answer := agent.Call(tool, arguments)
		wantToolError(t, answer, told...)
		if wantNone(t, answer.Text, "Done"); len(answer.Images) != 1 {
			t.Errorf("%s gave %d images", tool, len(answer.Images))
		}
	}
	wantText(t, agent.Must("logs", `{}`).Text, told...)
	agent.Must("input", `{"steps": ["release"]}`)
}

func TestAnOldOrDismissedCrashStopsNoInput(t *testing.T) {
	u := withKite(t, execKite)
	u.fails(fault.GameFailed, "input", "key tap c", "wait 60s")
	long := time.Now().Add(-time.Hour)
	lab.Must(t, os.Chtimes(u.stateFile("status"), long, long))
	wantNone(t, u.says("input", "key tap a"), "SIGSEGV")
	u.fails(fault.GameFailed, "input", "--game", "Bench", "key tap a")
	u.says("stop")
	wantNone(t, u.says("input", "--game", "Bench", "key tap a"), "SIGSEGV")
	wantText(t, u.says("status"), "SIGSEGV")

	u.says("launch")
	u.fails(fault.GameFailed, "input", "key tap c", "wait 60s")
	u.game(map[string]any{"id": "Other"})
	u.says("send", "--launch")
	wantNone(t, u.says("input", "key tap a"), "SIGSEGV")
}

func TestLovesErrorScreen(t *testing.T) {
	u := withKite(t, execKite)
	u.says("input", "key tap t", `wait log "stack traceback"`, "wait 200")
	wantText(t, u.fails(fault.GameFailed, "input", "key tap e", "wait 60s"), "fatal error", "the rope broke")
	u.fails(fault.GameFailed, "input", "key tap a")
	wantText(t, u.awaitState(api.GameAtError).Fatal, "main.lua:16: the rope broke")
	u.says("stop")
	u.says("input", "key tap a")
	// On a loaded machine the error may come after the launch has answered, and then the input meets it.
	out, err := u.Command(t.Context(), "launch", "--", "broken").CombinedOutput()
	if err == nil {
		out = []byte(u.fails(fault.GameFailed, "input", "wait 60s"))
	}
	wantText(t, string(out), "fatal error", "Kite.png")
}

func TestReadingAnErrorScreenIsNoPass(t *testing.T) {
	u := withKite(t, execKite)
	agent := u.StartMCP()
	wantToolError(t, agent.Call("input", `{"steps": ["key tap r"], "read": true}`), "game_failed", "the rope slipped")
	wantToolError(t, agent.Call("screenshot", `{"read": true}`), "game_failed", "the rope slipped")
	// The launch succeeds, and the error comes while the read waits for words.
	wantToolError(t, agent.Call("launch", `{"args": ["wordless"], "read": true}`), "launch_failed", "the wind dropped")
}

func TestTheStatesOfAGame(t *testing.T) {
	u := withKite(t, execKite)
	if record := u.awaitState(api.GameDrawing); record.Build.Hash == "" || time.Since(record.Started) > time.Hour {
		t.Errorf("%+v", record)
	}
	wantText(t, u.says("input", "key tap s", "key tap s", `wait log "kite.gd"`, `wait log "kite.gd"`, "freeze"),
		"2 script errors", "no wind (res://kite.gd:7)")
	u.awaitState(api.GameFrozen)
	wantText(t, u.says("status"), "Bench is frozen", "2 script errors")
	u.says("input", "thaw", "key tap h")
	u.awaitState(api.GameHung)
	wantText(t, u.says("input", "key tap a"), "may have hung")
	u.says("stop")
	if record := u.launchRecord(); !record.Ending.Closed || record.Failed() {
		t.Errorf("%+v", record.Ending)
	}
}

func TestHowAGameEndsBehindALauncher(t *testing.T) {
	for name, launcher := range map[string]string{
		"that swallows the status": "love kite; echo bye",
		"that lingers":             "love kite; sleep 600",
		"that hands over":          "love kite &",
	} {
		for _, agent := range []string{"watching", "gone"} {
			t.Run(name+", with the agent "+agent, func(t *testing.T) {
				u := withKite(t, launcher)
				if agent == "gone" { // so that only the log and the relay can tell, as on kernels before 6.15
					lab.Must(t, syscall.Kill(u.AgentPID(), syscall.SIGTERM))
					lab.Eventually(t, "a new agent answers", func() bool { _, err := u.Try("input", "release"); return err == nil })
				}
				_, _ = u.Try("input", "key tap c")
				if record := u.awaitState(api.GameEnded); record.Ending.Signal != "SIGSEGV" {
					t.Errorf("%+v", record.Ending)
				}
				wantText(t, u.fails(fault.GameFailed, "input", "key tap a"), "SIGSEGV", "the rope is null")
			})
		}
	}
}

func TestAGameThatQuitsBehindALauncherHasNotFailed(t *testing.T) {
	u := withKite(t, "sh -c 'kill -SEGV $$'; sleep 600 & love kite; kill $!")
	u.says("input", "key tap t", "key tap a", `wait log "pressed a"`)
	u.says("input", "key tap w")
	if record := u.awaitState(api.GameEnded); record.Failed() {
		t.Errorf("a helper's crash or end is taken for the game's: %+v", record.Ending)
	}
}

func TestAGameThatQuitsHasNotFailed(t *testing.T) {
	u := withKite(t, execKite)
	u.says("input", "key tap q")
	u.awaitState(api.GameEnded)
	wantText(t, u.says("input", "key tap a"), "exited with status 0", "Done")

	u.says("launch")
	wantText(t, u.fails(fault.GameFailed, "input", "key tap x", "wait 60s"), "exited with status 3")
}

func TestARecordKeepsTheBuildThatWasLaunched(t *testing.T) {
	u := overSSH(t)
	u.script("exit 7")
	u.send()
	if record := u.launchRecord(); record.State != "" {
		t.Errorf("before any launch: %+v", record)
	}
	u.fails(fault.LaunchFailed, "launch")
	first := u.launchRecord()

	u.script("echo 'Uncaught TypeError: no'")
	u.send()
	if record := u.launchRecord(); record.Build.Hash != first.Build.Hash || record.Ending.Status != 7 {
		t.Errorf("after a send: %+v, want %+v", record, first)
	}
	lab.Run(t, u.onDeck(""), "sh", ".deckhand/run.sh") // as Steam's library does
	u.script("exit 7")
	u.send()
	record := u.launchRecord()
	if record.Build.Hash == first.Build.Hash || !record.Started.After(first.Started) || record.Failed() ||
		record.Errors.Count != 1 {
		t.Errorf("after a start from the library: %+v, and before it %+v", record, first)
	}
}

func TestPythonsTracebacks(t *testing.T) {
	const game = `
import os, sys, time, traceback
def load():
    open("level.json")
try:
    load()
except OSError:
    traceback.print_exc()
while not os.path.exists("go"):
    time.sleep(0.02)
if sys.argv[1:]:
    {}["hero"]
`
	u := overSSH(t)
	lab.WriteFiles(t, u.Build, map[string]string{"game.py": game})
	u.script(`rm -f go; /usr/bin/python3 game.py "$@"; echo bye`)
	u.says("send", "--launch", "--", "broken")
	if record := u.launchRecord(); record.Failed() || record.Errors.Count > 0 {
		t.Errorf("a caught traceback: %+v", record)
	}
	lab.Must(t, os.WriteFile(u.onDeck("go"), nil, 0o600))
	wantText(t, u.awaitState(api.GameEnded).Fatal, "KeyError: 'hero' (game.py:12)")
}

func TestScriptErrorsAreCountedInResults(t *testing.T) {
	u := onVirtualDeck(t)
	lab.Tool(t, "chromium")
	lab.WriteFiles(t, u.Build, map[string]string{"index.html": `<script>console.error("no error")</script>
<script>hero.jump("--token=hunter2hunter2")</script><script>throw new Error("bad --token=hunter2hunter2")</script>`})
	u.game(map[string]any{"engine": "web", "build": false, "run": "index.html"})
	u.says("send", "--launch")
	var played struct{ Launch api.LaunchRecord }
	u.Run(&played, "input", `wait log "Error: bad" within 60s`)
	text, _ := json.Marshal([]any{played, u.launchRecord()})
	if played.Launch.Errors.Count != 2 || strings.Count(string(text), "hero is not defined") != 2 {
		t.Errorf("%s", text)
	}
	wantNone(t, string(text), "hunter2")
}

func TestALaunchCountsGodotsScriptErrors(t *testing.T) {
	u := overSSH(t)
	lab.WriteFiles(t, u.Build, map[string]string{"main.gd": `extends SceneTree
var hero
func _init():
	load("res://missing.png")
	hero.jump()
`})
	u.script(lab.Tool(t, "godot3-server") + " -s main.gd --quit; echo loaded; exec sleep 600")
	u.says("send", "--launch")
	u.awaitLog("loaded")
	if record := u.launchRecord(); record.Failed() || record.Errors.Count != 1 {
		t.Errorf("%+v\n%s", record, u.says("logs"))
	}
	wantText(t, u.says("status"), "Nonexistent function 'jump'", "main.gd:5")

	u.script("echo 'SCRIPT ERROR: no hero'; exec sleep 600")
	wantText(t, u.says("send", "--launch"), "is running", "1 script error: no hero")
}

func TestAProtonGameStartedFromTheLibraryHasARecordOfItsOwn(t *testing.T) {
	u := onVirtualDeck(t)
	u.game(map[string]any{"run": "./Sky.exe", "proton": true})
	lab.WriteFiles(t, u.Build, map[string]string{"Sky.exe": windowsProgram(), "Sky.exe.sh": `
logs="$WINEPREFIX/drive_c/users/steamuser/AppData/LocalLow/Us/Sky"; mkdir -p "$logs"
[ -z "$1" ] || echo "Unhandled exception. System.Exception: no level" >"$logs/Player.log"; exec xeyes`})
	wantText(t, u.fails(fault.LaunchFailed, "send", "--launch", "--", "broken"), "fatal error", "no level")
	first := u.awaitState(api.GameAtError)
	u.says("stop")
	u.awaitSteamLetsGo(1)

	lab.Must(t, steam.Client{Home: u.deckHome}.RunGame(t.Context(), "Bench"))
	lab.Eventually(t, "the game runs", u.running)
	if record := u.launchRecord(); record.Failed() || record.Ending != nil || !record.Started.After(first.Started) {
		t.Errorf("%+v, and before it %+v", record, first)
	}
}
