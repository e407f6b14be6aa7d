//go:build linux

package cli_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deckhand/internal/device/steam"
	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

func TestABuildThatCannotStartIsNotSent(t *testing.T) {
	u := overSSH(t)
	good := read(t, "/bin/true")
	lab.WriteFiles(t, u.Build, map[string]string{lab.GameProgram: good})
	u.send()
	tooNew := strings.Replace(good, "GLIBC_2.34\x00", "GLIBC_2.99\x00", 1)
	for program, phrase := range map[string]string{
		good[:len(good)/2]: "cut short",
		tooNew:             "needs GLIBC_2.99",
		strings.ReplaceAll(good, "libc.so.6\x00", "libq.so.6\x00"): "needs libq.so.6",
	} {
		lab.WriteFiles(t, u.Build, map[string]string{lab.GameProgram: program})
		wantText(t, u.fails(fault.BadBuild, "send"), phrase, "--force")
		if read(t, u.onDeck(lab.GameProgram)) != good {
			t.Fatalf("the Deck has lost its good build to one that %s", phrase)
		}
	}
	lab.WriteFiles(t, u.Build, map[string]string{lab.GameProgram: tooNew})
	wantText(t, u.says("send", "--force"), "Warning: game.x86_64 needs GLIBC_2.99", "1 file changed")
	u.fails(fault.BadBuild, "send") // although the Deck has it
}

// watching is a `send --watch --json` that runs.
type watching struct {
	*user
	rounds   *bufio.Scanner
	progress string // the file that has its stderr
}

func (u *user) watch(flags ...string) watching {
	command := u.Command(u.t.Context(), append([]string{"send", "--watch", "--json"}, flags...)...)
	stderr, err := os.Create(filepath.Join(u.t.TempDir(), "stderr"))
	lab.Must(u.t, err)
	command.Stderr, command.Cancel = stderr, func() error { return command.Process.Signal(os.Interrupt) }
	w := watching{u, u.start(command), stderr.Name()}
	u.t.Cleanup(func() {
		if _, _ = command.Wait(), stderr.Close(); !command.ProcessState.Success() || u.t.Failed() {
			u.t.Errorf("the watch ended with %s:\n%s", command.ProcessState, read(u.t, w.progress))
		}
	})
	return w
}

// round awaits the next result, which must be "launched", "unchanged" or an error's code.
func (w watching) round(want string) {
	w.t.Helper()
	var result struct {
		Error  fault.Error
		Launch *struct{}
	}
	w.rounds.Scan()
	lab.Must(w.t, json.Unmarshal(w.rounds.Bytes(), &result))
	got := string(result.Error.Code)
	if got == "" {
		got = map[bool]string{true: "launched", false: "unchanged"}[result.Launch != nil]
	}
	if got != want {
		w.t.Fatalf("got %s, want %s", w.rounds.Text(), want)
	}
}

func (w watching) awaitSaid(text string) {
	w.t.Helper()
	lab.Eventually(w.t, "the watch says "+text, func() bool { return strings.Contains(read(w.t, w.progress), text) })
}

func TestAWatchSendsNothingToADeckThatWasUnpaired(t *testing.T) {
	u := onVirtualDeck(t)
	u.script("exec xeyes")
	w := u.watch("--no-build")
	w.round("launched")
	u.says("unpair")
	lab.WriteFiles(t, u.Project, map[string]string{"build/new.txt": "new"})
	w.round("not_paired")
}

func TestWatchingSources(t *testing.T) {
	u := onVirtualDeck(t)
	save := func(text string) { // at once, as editors do
		lab.WriteFiles(t, u.Project, map[string]string{"main.tmp": "#!/bin/sh\necho " + text + "\nexec xeyes\n"})
		lab.Must(t, os.Rename(u.Project+"/main.tmp", u.Project+"/main.sh"))
	}
	save("first")
	// It rewrites a file among the sources, and waits after reading them for as long as a hold is there.
	u.game(map[string]any{"build": "sh -n main.sh && mkdir -p build && cp main.sh build/game.x86_64 && echo same >generated && while [ -e hold.tmp ]; do echo held; sleep 0.05; done"})
	w := u.watch()
	w.round("launched")
	w.round("unchanged") // the generated file was new
	w.awaitSaid("Watching")

	save("'")
	w.round("build_failed")
	if !u.running() {
		t.Error("a failed build closed the game")
	}
	lab.WriteFiles(t, u.Project, map[string]string{"hold.tmp": ""})
	save("second")
	w.awaitSaid("  held")
	save("third")
	lab.Must(t, os.Remove(u.Project+"/hold.tmp"))
	w.round("launched")
	w.round("launched")
	u.awaitLog("third")
}

func TestWatchingABuild(t *testing.T) {
	u := onVirtualDeck(t)
	u.script("cat game.pck; exec xeyes")
	lab.WriteFiles(t, u.Build, map[string]string{"game.pck": "first\n"})
	w := u.watch("--no-build")
	w.round("launched")

	// As Godot exports: the program, and some time later the pack, in pieces.
	u.script("cat game.pck; echo new; exec xeyes")
	w.awaitSaid("game.pck has not been written yet")
	pack, err := os.Create(u.Build + "/game.pck")
	lab.Must(t, err)
	fmt.Fprint(pack, "half")
	w.awaitSaid("game.pck is still open for writing")
	if read(t, u.onDeck("game.pck")) != "first\n" || strings.Contains(read(t, u.onDeck(lab.GameProgram)), "new") {
		t.Error("half a build was sent")
	}
	fmt.Fprintln(pack, " and half")
	lab.Must(t, pack.Close())
	w.round("launched")
	u.awaitLog("half and half\nnew\n")

	u.game(map[string]any{"run": []string{"./" + lab.GameProgram, "--fast"}})
	w.round("launched")
}

func TestGlitchless(t *testing.T) {
	u := onVirtualDeck(t)
	u.script(`echo "[$*]"; exec xeyes`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/health" {
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	local := func() ([]byte, error) {
		send := u.Command(t.Context(), "send", "--glitchless", "--json")
		send.Env = append(send.Env, "GLITCHLESS_URL="+server.URL)
		return send.Output()
	}
	out, err := local()
	lab.Must(t, err)
	wantText(t, string(out), `"intake":"`+server.URL+`"`)
	u.says("launch")
	u.awaitLog("[--glitchless --glitchless-intake=" + server.URL + "]")
	u.says("send", "--launch")
	u.awaitLog("[]")

	wantText(t, u.says("send", "--glitchless-intake", server.Listener.Addr().String()+"/"), "reports to Glitchless at "+server.URL+".")
	wantText(t, u.fails(fault.NoIntake, "send", "--glitchless-intake", server.URL+"/other"), "the Deck cannot reach", "404")
	u.fails(fault.Usage, "send", "--glitchless-intake", "ftp://")
	server.Close()
	out, err = local()
	wantText(t, wantFailure(t, fault.NoIntake, out, err), "no Glitchless server answers", "npm run server")
}

func TestEngineLogsAndCrashes(t *testing.T) {
	u := onVirtualDeck(t)
	u.script("echo printed; exec xeyes")
	lab.WriteFiles(t, u.Build, map[string]string{"game_Data/app.info": "Zoë [Games]\nSky", "Linux/Ue/Binaries/a": ""})
	lab.WriteFiles(t, u.Project, map[string]string{"project.godot": "[application]\nconfig/name=\"Sky: 2\""})
	u.says("send", "--launch")
	dump := noise(1, 600_000)
	lab.WriteFiles(t, u.deckHome, map[string]string{
		".config/unity3d/Zoë [Games]/Sky/Player.log": "unity\n", ".config/unity3d/Zoë [Games]/Other/Player.log": "stranger\n",
		".local/share/godot/app_userdata/Sky- 2/logs/godot.log": "godot\n", ".local/share/godot/app_userdata/Other/logs/godot.log": "stranger\n",
		".config/Epic/Ue/Saved/Logs/Ue.log": "unreal\n", "steam-1.log": "stranger\n",
		".config/Epic/Ue/Saved/Crashes/crash:1/minidump.dmp": dump, ".config/Epic/Other/Saved/Crashes/2/minidump.dmp": "stranger",
		lab.GameFolder + "/mono_crash.0.json": "",
	})
	all := u.says("logs", "--all")
	if wantText(t, all, "unity\n", "godot\n", "unreal\n", "printed\n"); strings.Contains(all, "stranger") {
		t.Error(all)
	}
	lab.WriteFiles(t, u.Project, map[string]string{"crashes/mono_crash.0.json": "the user's"})
	for range 2 {
		var files []struct{ Path string }
		u.Run(&files, "logs", "--crashes", "crashes")
		if fmt.Sprint(files) != "[{crashes/crash_1/minidump.dmp} {crashes/mono_crash.0-2.json}]" ||
			read(t, u.Project+"/"+files[0].Path) != dump || read(t, u.Project+"/crashes/mono_crash.0.json") != "the user's" {
			t.Errorf("%v", files)
		}
	}

	u.game(map[string]any{"run": "./Sky.exe", "proton": true})
	lab.WriteFiles(t, u.Build, map[string]string{"Sky.exe": windowsProgram(), "Sky.exe.sh": `echo from Wine; logs="$WINEPREFIX/drive_c/users/steamuser/AppData/LocalLow/Us/Sky"
mkdir -p "$logs"; [ -z "$1" ] || echo "Level $1" >"$logs/Player.log"; exec xeyes`})
	u.says("send", "--launch", "--", "3")
	if got := u.says("logs"); got != "Level 3\n" {
		t.Errorf("%q", got)
	}
	u.says("input", `wait log "Level 3"`)
	shortcut, _, err := steam.Client{Home: u.deckHome}.Shortcut("Bench")
	lab.Must(t, err)
	lab.WriteFiles(t, u.deckHome, map[string]string{fmt.Sprintf("steam-%d.log", uint64(shortcut.AppID)<<32|1<<25): "proton\n"})
	u.says("launch")
	if got := u.says("logs"); got != "from Wine\n" {
		t.Errorf("the last run's log is taken for this one's: %q", got)
	}
	wantText(t, u.says("logs", "--all"), "proton\n", "Level 3\n", "from Wine\n")
}
