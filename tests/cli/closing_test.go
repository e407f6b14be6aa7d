//go:build linux

package cli_test

import (
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"deckhand/internal/api"
	"deckhand/internal/device/session"
	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

// withQuitter makes the game one that its argument tells how to quit.
func (u *user) withQuitter() { u.script("exec " + lab.QuitterProgram(u.t) + ` "$@"`) }

// takeSave reads what the game has saved in its home folder, and deletes it.
func (u *user) takeSave() string {
	path := filepath.Join(u.deckHome, "save")
	text, _ := os.ReadFile(path)
	lab.Must(u.t, os.RemoveAll(path))
	return string(text)
}

func TestEveryCommandLetsAGodotGameSaveOnQuit(t *testing.T) {
	u := onVirtualDeck(t)
	lab.WriteFiles(t, u.Build, map[string]string{
		"game/project.godot": "config_version=4\n[application]\nrun/main_scene=\"res://main.tscn\"\n[rendering]\nquality/driver/driver_name=\"GLES2\"\n",
		"game/main.tscn": "[gd_scene load_steps=2 format=2]\n[ext_resource path=\"res://main.gd\" type=\"Script\" id=1]\n" +
			"[node name=\"Main\" type=\"Node\"]\nscript = ExtResource( 1 )\n",
		"game/main.gd": `extends Node
func _ready():
	print("ready")
func _notification(what):
	if what == MainLoop.NOTIFICATION_WM_QUIT_REQUEST:
		var file = File.new()
		file.open(OS.get_environment("HOME") + "/save", File.WRITE)
		file.store_string("progress")
		file.close()
`,
	})
	u.script("exec " + lab.Tool(t, "godot3-runner") + " --audio-driver Dummy --path game")
	u.send()
	for _, command := range []string{"stop", "send", "launch", "remove"} {
		u.says("launch")
		u.awaitLog("ready")
		u.takeSave()
		lab.WriteFiles(t, u.Build, map[string]string{"news": command})
		wantNone(t, u.says(command), "Warning")
		if save := u.takeSave(); save != "progress" {
			t.Errorf("after %s, the save is %q", command, save)
		}
	}
}

func TestAGameThatIsSavingGetsTime(t *testing.T) {
	for way, shown := range map[string]string{
		"writes": "still writing slot1.sav, and gets up to 30s", "computes": "busy", "waits": "busy", "vanishes": "Stopped",
		"buffers": "still writing slot1.sav", "journals": "still writing captains_log.txt",
	} {
		t.Run(way, func(t *testing.T) {
			u := onVirtualDeck(t)
			u.withQuitter()
			u.says("send", "--launch", "--", way)
			said := u.says("stop")
			wantText(t, said, shown)
			wantNone(t, said, "Warning")
			if save := u.takeSave(); save != way {
				t.Errorf("the save is %q", save)
			}
		})
	}
}

func TestAProjectCanAskForLongerToQuit(t *testing.T) {
	u := onVirtualDeck(t)
	u.withQuitter()
	u.says("send", "--launch", "--", "fades")
	wantText(t, u.says("stop"), "quit_seconds")
	u.takeSave()

	u.game(map[string]any{"quit_seconds": 10})
	u.says("launch", "--", "fades")
	wantNone(t, u.says("stop"), "Warning")
	if save := u.takeSave(); save != "fades" {
		t.Errorf("the save is %q", save)
	}
}

func TestAScriptMayFinishSaving(t *testing.T) {
	u := onVirtualDeck(t)
	u.script(lab.QuitterProgram(t) + "; sleep 2.5; printf ', copied' >>~/save")
	u.says("send", "--launch")
	u.says("stop")
	if save := u.takeSave(); save != "quits, copied" {
		t.Errorf("a launcher saved %q", save)
	}
	u.script(lab.QuitterProgram(t) + "; sleep 600")
	u.says("send", "--launch")
	wantText(t, u.says("stop"), "Warning: Bench did not quit")
}

func TestALauncherMayHaveTheNameOfWhatSurroundsAGame(t *testing.T) {
	u := onVirtualDeck(t)
	for _, name := range []string{"run.sh", "reaper", "relay", "proton"} {
		lab.WriteFiles(t, u.Build, map[string]string{
			name: "#!/bin/sh\n" + lab.QuitterProgram(t) + "\nsleep 0.3 && printf ', packed' >>~/save\n",
		})
		u.game(map[string]any{"run": "./" + name})
		u.says("send", "--launch")
		wantNone(t, u.says("stop"), "Warning")
		if save := u.takeSave(); save != "quits, packed" {
			t.Errorf("%s saved %q", name, save)
		}
	}
}

func TestACrashOnQuittingIsReported(t *testing.T) {
	u := onVirtualDeck(t)
	u.withQuitter()
	u.says("send", "--launch", "--", "crashes")
	wantText(t, u.says("stop"), "Warning: Bench crashed as it quit (SIGSEGV)")
	lab.WriteFiles(t, u.Project, map[string]string{"flows/quit.flow": "launch crashes\nstop\n"})
	out, _ := u.Try("play")
	wantText(t, string(out), `"verdict":"fail"`, "crashed as it quit")
}

func TestAGameWithNoWindowGetsTimeAfterSIGTERM(t *testing.T) {
	u := overSSH(t)
	u.script(`trap 'for i in 1 2 3 4 5 6 7; do sleep 1 && printf $i >>part; done; mv part ~/save; exit' TERM; sleep 600 & wait`)
	u.says("send", "--launch")
	wantText(t, u.says("stop"), "still writing part")
	if save := u.takeSave(); save != "1234567" {
		t.Errorf("the save is %q", save)
	}
}

func TestAGameThatWillNotQuitIsEndedAndReported(t *testing.T) {
	u := onVirtualDeck(t)
	u.withQuitter()
	u.says("send", "--launch", "--", "asks")
	said := u.says("stop")
	wantText(t, said, "Warning: Bench did not quit when its window was closed")
	wantNone(t, said, "still writing") // its log is no save

	for _, command := range []string{"stop", "send", "launch", "remove"} {
		u.says("launch", "--", "insists")
		lab.WriteFiles(t, u.Build, map[string]string{"news": command})
		wantText(t, u.says(command), "Warning: Bench had to be killed")
	}
}

func TestStopSaysWhatItTook(t *testing.T) {
	u := onVirtualDeck(t)
	u.withQuitter()
	u.send()
	for way, want := range map[string]api.ClosedBy{"quits": api.ByWindow, "asks": api.BySignal, "scribbles": api.ByKill} {
		u.says("launch", "--", way)
		var stopped api.StopResult
		if u.Run(&stopped, "stop"); stopped.By != want || u.running() {
			t.Errorf("%s: %+v", way, stopped)
		}
	}
}

func TestAFrozenGameSavesToo(t *testing.T) {
	u := onVirtualDeck(t)
	u.withQuitter()
	u.says("send", "--launch")
	u.says("input", "freeze")
	u.says("stop")
	if save := u.takeSave(); save != "quits" {
		t.Errorf("the save is %q", save)
	}
}

func TestAWebGameEndedFromSteamsMenuKeepsItsLastSave(t *testing.T) {
	u := onVirtualDeck(t)
	lab.Tool(t, "chromium")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	lab.Must(t, err)
	lab.Must(t, free.Close())
	u.game(map[string]any{"engine": "web", "build": false, "run": "index.html", "web": map[string]any{
		"port": free.Addr().(*net.TCPAddr).Port, "flags": "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}})
	lab.WriteFiles(t, u.Build, map[string]string{"index.html": `<script>
console.log("Loaded " + localStorage.ticks + ".");
let ticks = 0;
setInterval(() => console.log("Saved " + (localStorage.ticks = ++ticks) + "."), 50);
</script>`})
	u.says("send", "--launch")
	u.awaitLog("Saved 30.")
	shown := lastNumber(u.says("logs"), "Saved")

	isReaper := func(p session.Process) bool { return p.Stat.Comm == "reaper" && p.Env.Get("HOME") == u.deckHome }
	for _, p := range session.Trees(session.Processes(), isReaper) {
		_ = syscall.Kill(p.PID, syscall.SIGTERM)
	}
	lab.Eventually(t, "the game has ended", func() bool { return !u.running() })

	u.says("launch")
	u.awaitLog("Saved 1.")
	if loaded := lastNumber(u.says("logs", "--lines", "0"), "Loaded"); loaded < shown || shown < 30 {
		t.Errorf("it had saved %d, and loaded %d", shown, loaded)
	}
}

func lastNumber(log, after string) (number int) {
	for _, match := range regexp.MustCompile(after+` (\d+)\.`).FindAllStringSubmatch(log, -1) {
		number, _ = strconv.Atoi(match[1])
	}
	return number
}

func TestAGameBehindASplashScreenIsMeasured(t *testing.T) {
	u := onVirtualDeck(t)
	game := lab.FaultyProgram(t) + " none after 0"
	u.script("sh -c '" + game + " & sleep 1; kill $!'; sleep 0.5; exec " + game)
	u.says("measure", "--send", "--seconds=1", "--warmup=4")
}

func TestAFatalErrorThatShowsLateFailsAMeasurement(t *testing.T) {
	u := onVirtualDeck(t)
	u.script(lab.QuitterProgram(t) + `; echo 'Exception in thread "main" java.io.IOException'`)
	wantText(t, u.fails(fault.MeasureFailed, "measure", "--send", "--seconds=0.5", "--warmup=0"), "IOException")
}

func TestHowAGameEndsDecidesAFlow(t *testing.T) {
	for name, c := range map[string]struct{ script, flow, want string }{
		"a crash at the flow's end": {"exec QUITTER crashes", "launch", "crashed as it quit"},
		"a hang behind a freeze":    {"exec " + lab.FaultyProgram(t) + " hang key 1", "key tap a\nwait 300\nfreeze\nwait 1000", "has hung"},
		"one that is allowed":       {"exec QUITTER crashes", "allow errors\nlaunch", `"verdict":"pass"`},
		"a late fatal error":        {"QUITTER; echo 'Exception in thread \"main\" java.io.IOException'", "launch", "IOException"},
		"any status, and a crash":   {"QUITTER; kill -SEGV $$", "key tap esc\nexpect exit any", "SIGSEGV"},
	} {
		t.Run(name, func(t *testing.T) {
			u := onVirtualDeck(t)
			u.script(strings.ReplaceAll(c.script, "QUITTER", lab.QuitterProgram(t)))
			lab.WriteFiles(t, u.Project, map[string]string{"flows/a.flow": c.flow})
			out, err := u.Try("play", "--send")
			if wantText(t, string(out), c.want); (err == nil) != strings.Contains(c.want, "pass") {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
}
