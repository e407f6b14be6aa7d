//go:build linux

package cli_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"deckhand/internal/device/steam"
	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

func TestTheMainJobWithARealGodotGame(t *testing.T) {
	u := onVirtualDeck(t)
	lab.Tool(t, "godot3-server")
	lab.Must(t, os.RemoveAll(u.Project))
	lab.Must(t, os.CopyFS(u.Project, os.DirFS("../../examples/hopper")))

	var sent struct {
		Kind, Steam string
		Artwork     struct{ Written []string }
		Launch      struct{ Running, Window bool }
	}
	u.Run(&sent, "send", "--launch")
	if sent.Kind != "elf" || sent.Steam != "registered" || len(sent.Artwork.Written) != 5 || !sent.Launch.Running || !sent.Launch.Window {
		t.Errorf("%+v", sent)
	}
	// Godot holds its output back unless it goes to a terminal.
	follow := u.Command(t.Context(), "logs", "--follow")
	lines := u.start(follow)
	await := func(text string) {
		for !strings.Contains(lines.Text(), text) {
			if !lines.Scan() {
				t.Fatalf("the log ended before %q", text)
			}
		}
	}
	await("Level loaded")
	wantText(t, u.says("send", "--no-build"), "nothing changed")
	if !u.running() {
		t.Error("a send that changed nothing closed the game")
	}

	main := filepath.Join(u.Project, "main.gd")
	lab.Must(t, os.WriteFile(main, []byte(strings.Replace(read(t, main), "Hello from Hopper", "Second build", 1)), 0o644))
	if moved := u.send(); !moved.Replaced || moved.Sent > moved.Total/100 || u.running() {
		t.Errorf("%+v, running = %v", moved, u.running())
	}
	u.says("launch", "--", "--cap=30")
	await("Second build")
	await(`Arguments: ["--cap=30"]`)
	lab.Must(t, follow.Process.Signal(os.Interrupt))
	lab.Must(t, follow.Wait())
	wantText(t, u.says("logs", "--all"), "Hello from Hopper", "Second build")
	wantText(t, u.says("stop"), "Stopped Hopper.")
	wantText(t, u.says("play", "first-coin"), "PASS: 1 flow passed")

	lab.Must(t, os.Remove(filepath.Join(u.Project, "build/deck/Hopper.pck")))
	wantText(t, u.fails(fault.LaunchFailed, "send", "--no-build", "--launch"), "as it started", "Couldn't load project data")
}

func TestArgumentsAndEnvironmentStayText(t *testing.T) {
	u := onVirtualDeck(t)
	nasty := "it's \"$(touch pwned)\" `x` \\ ; * %s é"
	u.game(map[string]any{"run": []string{"./" + lab.GameProgram, nasty, ""}, "env": map[string]string{"state": nasty, "PATH": "/nowhere"}})
	u.script(`printf '[%s]' "$state" "$@"; echo; exec ` + lab.Tool(t, "xeyes"))
	u.says("send", "--launch", "--", "two\nlines", nasty)
	u.awaitLog(fmt.Sprintf("[%s][%[1]s][][two\nlines][%[1]s]\n", nasty))

	// From the library, with no agent, and without the last launch's arguments.
	u.says("stop")
	lab.Must(t, syscall.Kill(u.AgentPID(), syscall.SIGKILL))
	lab.Must(t, os.RemoveAll(filepath.Join(u.deckHome, ".local/share/deckhand")))
	lab.Must(t, steam.Client{Home: u.deckHome}.RunGame(t.Context(), "Bench"))
	lab.Eventually(t, "the game has started by itself", func() bool {
		log, _ := os.ReadFile(filepath.Join(u.deckHome, ".local/share/deckhand/games/Bench/run.log"))
		return strings.HasPrefix(string(log), fmt.Sprintf("[%s][%[1]s][]\n", nasty))
	})
	wantText(t, u.says("stop"), "Stopped Bench.")
}

func TestAGameThatDiesAtStartIsExplained(t *testing.T) {
	u := onVirtualDeck(t)
	for script, want := range map[string][]string{
		"echo loading; echo 'ERROR: no level 3' >&2; echo bye; exit 7": {"exited with status 7", "its last lines were:\n  loading\n  ERROR: no level 3\n  bye"},
		"echo last words; kill -SEGV $$":                               {"status 139 (segmentation fault)", `its last line was "last words"`},
		"xeyes & exit 3":                                               {"exited with status 3"},
		"exit 0":                                                       {"exited with status 0"},
	} {
		u.script(script)
		wantText(t, u.fails(fault.LaunchFailed, "send", "--launch"), want...)
	}
	lab.WriteFiles(t, u.Build, map[string]string{lab.GameProgram: "#!/no/such/shell\n"})
	wantText(t, u.fails(fault.BadBuild, "send"), "needs /no/such/shell, which is not on the Deck")
	wantText(t, u.fails(fault.LaunchFailed, "send", "--force", "--launch"), "status 127", "interpreter or loader")
}

func TestALauncherMayHandOverToTheGame(t *testing.T) {
	u := onVirtualDeck(t)
	u.script("(sleep 0.2; exec xeyes) &")
	wantText(t, u.says("send", "--launch"), "Bench is running on virtual.")
}

func TestStopEndsTheWholeTreeAndNothingElse(t *testing.T) {
	u := overSSH(t) // with no Steam, the game starts directly
	u.script(`(cd / && env -i setsid sh -c 'trap "" TERM; echo pid $$; while :; do sleep 1; done' &)
sleep 600 & echo pid $!
echo pid $$; trap 'echo saved; exit' TERM; wait`)
	var launched struct{ Launch struct{ Steam string } }
	if u.Run(&launched, "send", "--launch"); launched.Launch.Steam != "absent" {
		t.Errorf("%+v", launched)
	}
	bystander := exec.CommandContext(t.Context(), "sleep", "600")
	bystander.Dir = u.onDeck("")
	lab.Must(t, bystander.Start())
	pids := strings.Fields(strings.ReplaceAll(u.says("logs"), "pid", ""))

	var stopped struct{ Stopped, Forced int }
	if u.Run(&stopped, "stop"); stopped.Stopped < 3 || stopped.Forced < 1 || len(pids) != 3 {
		t.Errorf("%+v of %q", stopped, pids)
	}
	alive := func(pid string) bool {
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		return err == nil && !strings.Contains(string(stat), ") Z ")
	}
	if slices.ContainsFunc(pids, alive) || !alive(strconv.Itoa(bystander.Process.Pid)) {
		t.Errorf("of %v, the wrong processes ended", pids)
	}
	wantText(t, u.says("logs"), "saved")
	wantText(t, u.says("stop"), "was not running")
}

func TestLogs(t *testing.T) {
	u := overSSH(t)
	u.script(`seq 100000; printf '\033[31mred\033[0m\nunfinished'; sleep 600`)
	u.fails(fault.NotSent, "logs")
	u.fails(fault.NotSent, "launch")
	u.says("send", "--launch")
	u.awaitLog("unfinished")
	if got := u.says("logs", "--lines", "3"); got != "100000\nred\nunfinished" {
		t.Errorf("%q", got)
	}
	for flag, want := range map[string]int{"--lines=0": 100002, "--lines=70000": 70000, "--all": 80} {
		var logs []struct{ Text string }
		if u.Run(&logs, "logs", flag); len(logs) != 1 || strings.Count(logs[0].Text, "\n")+1 != want {
			t.Errorf("%s: not one log of %d lines", flag, want)
		}
	}

	u.script(`yes | head -c 100000000; echo done; sleep 600`)
	u.says("send", "--launch")
	u.awaitLog("done")
	logs, _ := filepath.Glob(filepath.Join(u.deckHome, ".local/share/deckhand/games/Bench/*.log"))
	for _, log := range logs {
		if info, _ := os.Stat(log); info.Size() > 33<<20 {
			t.Errorf("%s grew to %d bytes", log, info.Size())
		}
	}
}

func windowsProgram() string {
	header := make([]byte, 512)
	copy(header, "MZ")
	binary.LittleEndian.PutUint32(header[0x3c:], 0x80)
	copy(header[0x80:], "PE\x00\x00\x64\x86")
	return string(header)
}

func TestAProtonGameThatIsNotHeardCannotShowThatItLacksALine(t *testing.T) {
	u := onVirtualDeck(t)
	u.game(map[string]any{"run": "./Sky.exe", "proton": true})
	lab.WriteFiles(t, u.Build, map[string]string{"Sky.exe": windowsProgram(), "Sky.exe.sh": `echo "wine: chatter"
case $1 in logs) echo "level loaded" >sky.log;; prints) echo "level loaded";; esac; exec xlogo`})
	wantText(t, u.says("send", "--launch"), "errors may go unseen")
	u.wantOutcomes(2, map[string][2]string{
		"1-mute":   {"expect no log Exception for 100", "error: what Bench prints cannot be read"},
		"2-ever":   {"expect no log Exception ever", "error: what Bench prints cannot be read"},
		"3-prints": {"launch prints\nexpect no log Exception for 100\nexpect log loaded", "pass"},
		"4-rule":   {"launch prints\nexpect no log loaded ever", "fail: Bench printed"},
		"5-logs":   {"launch logs\nexpect no log Exception for 100", "pass"},
	})
}

func TestProton(t *testing.T) {
	u := onVirtualDeck(t)
	fields := map[string]any{"run": []string{"./My Game.exe", "-dx11"}, "proton": true, "env": map[string]string{"LEVEL": "3"}}
	u.game(fields)
	lab.WriteFiles(t, u.Build, map[string]string{
		"My Game.exe":    windowsProgram(),
		"My Game.exe.sh": `printf '[%s]' "$@" >"$WINEPREFIX/drive_c/users/steamuser/save"; echo "no engine log"; cd /; exec xeyes`,
	})
	wantText(t, u.says("send", "--launch", "--", "a $b"), "Steam did not pass LEVEL", "Bench is running on")
	if argv := read(t, filepath.Join(u.deckHome, "devkit-game/Bench-argv.json")); strings.Contains(argv, "$b") {
		t.Errorf("one launch's arguments stayed in the library: %s", argv)
	}
	u.says("input", `wait log "no engine log"`)
	wantText(t, u.says("stop"), "Stopped Bench.")

	lab.WriteFiles(t, u.Build, map[string]string{"My Game.exe.sh": "sleep 0.3; echo 'err:module:import_dll Library X.dll not found'; exit 53"})
	wantText(t, u.fails(fault.LaunchFailed, "send", "--launch"), "X.dll not found")
	fields["proton"] = "experimental"
	u.game(fields)
	for _, command := range []string{"send", "launch"} {
		wantText(t, u.fails(fault.MissingTool, command), "proton-experimental", "not installed")
	}

	var removed struct{ Kept []string }
	if u.Run(&removed, "remove"); len(removed.Kept) != 1 || read(t, removed.Kept[0]+"/pfx/drive_c/users/steamuser/save") != "[-dx11][a $b]" {
		t.Errorf("kept %q", removed.Kept)
	}
}

func TestArtworkAndRemoval(t *testing.T) {
	u := onVirtualDeck(t)
	u.script("exec xeyes")
	capsule := read(t, "../../examples/hopper/art/capsule.png")
	lab.WriteFiles(t, u.Project, map[string]string{"capsule.png": capsule})
	u.game(map[string]any{"artwork": map[string]string{"grid": "capsule.png"}})
	var sent struct {
		Steam   string
		Artwork *struct {
			AppID uint32
			Grid  string
		}
	}
	u.Run(&sent, "send")
	stem := fmt.Sprintf("%s/%dp", sent.Artwork.Grid, sent.Artwork.AppID)
	if read(t, stem+".png") != capsule {
		t.Error("the capsule differs")
	}

	// The owner's own choice stays through a send, and is kept when `art` overrules it.
	lab.Must(t, os.Rename(stem+".png", stem+".jpg"))
	lab.Must(t, os.WriteFile(stem+".jpg", []byte("the owner's"), 0o644))
	if u.Run(&sent, "send", "--launch"); sent.Artwork != nil || sent.Steam != "unchanged" {
		t.Errorf("%+v", sent)
	}
	var art struct{ Kept []string }
	if u.Run(&art, "art"); len(art.Kept) != 1 || read(t, art.Kept[0]) != "the owner's" || read(t, stem+".png") != capsule {
		t.Errorf("%+v", art)
	}

	lab.Must(t, os.WriteFile(u.onDeck("save.dat"), []byte("progress"), 0o644))
	u.game(map[string]any{"id": "Another"})
	wantText(t, u.fails(fault.UnknownGame, "remove", "Bench"), "--yes")
	u.fails(fault.Usage, "remove", "../.ssh", "--yes")
	out := strings.Fields(u.says("remove", "Bench", "--yes"))
	if kept := out[len(out)-1]; read(t, kept) != "progress" {
		t.Errorf("%q", out)
	}
	wantText(t, u.says("status"), "Kept:   19 B in "+u.deckHome) // the save and the owner's picture
	checkup, _ := u.Try("doctor")
	wantText(t, string(checkup), "19 B of saves and other files is kept aside")
	var status map[string]json.RawMessage
	u.Run(&status, "status")
	left, _ := filepath.Glob(u.deckHome + "/devkit-game/*")
	pictures, _ := filepath.Glob(stem + ".*")
	if string(status["on_deck"])+string(status["registered"]) != "[][]" || len(left)+len(pictures) > 0 {
		t.Errorf("left %q, %q and %s", left, pictures, status["registered"])
	}
	wantText(t, u.says("remove", "Bench", "--yes"), "was not on the Deck")
}

func TestSteamNotRunningLosesNothing(t *testing.T) {
	u := newUser(t)
	home := filepath.Join(t.TempDir(), "deck")
	address, stop := u.startVirtual("--home", home)
	u.Run(nil, "pair", address)
	stop()
	_, stop = u.startVirtual("--home", home, "--no-steam")
	u.script("exec xeyes")
	lab.WriteFiles(t, filepath.Join(home, lab.GameFolder), map[string]string{lab.GameProgram: "in the build's way"})
	wantText(t, u.fails(fault.SteamNotRunning, "send"), "the files are in place", "Gaming Mode")
	out, _ := u.Command(t.Context(), "send").CombinedOutput()
	wantText(t, string(out), "It is kept in") // which the failed send could not say
	u.fails(fault.SteamNotRunning, "launch")
	u.fails(fault.SteamNotRunning, "remove")
	stop()
	u.startVirtual("--home", home)
	if moved := u.send("--launch"); moved.Replaced {
		t.Errorf("%+v", moved)
	}
}
