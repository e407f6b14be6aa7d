//go:build linux

package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"deckhand/internal/device/steam"
	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

func withSlowSteam(t *testing.T, lag string) *user {
	u := newUser(t)
	address, _ := u.startVirtual("--launch-lag", lag)
	u.Run(nil, "pair", address)
	u.withQuitter()
	u.send()
	return u
}

// count is how often a file under the Deck's home holds some text.
func (u *user) count(file, text string) int {
	content, _ := os.ReadFile(filepath.Join(u.deckHome, file))
	return strings.Count(string(content), text)
}

func (u *user) steamLogged(text string) int {
	return u.count(".steam/steam/logs/console_log.txt", text)
}

func (u *user) wantLaunches(requests, starts int) {
	u.t.Helper()
	asked, started := u.steamLogged("devkit run-game"), u.count("starts", "started")
	if asked != requests || started != starts {
		u.t.Errorf("Steam was asked %d times and the game started %d times, want %d and %d", asked, started, requests, starts)
	}
}

// interruptLaunch signals a launch once Steam has its request.
func (u *user) interruptLaunch(signal func(*os.Process) error) {
	before := u.steamLogged("devkit run-game")
	launch := u.Command(u.t.Context(), "launch")
	lab.Must(u.t, launch.Start())
	lab.Eventually(u.t, "Steam has the request", func() bool { return u.steamLogged("devkit run-game") > before })
	lab.Must(u.t, signal(launch.Process))
	if launch.Wait() == nil {
		u.t.Error("an interrupted launch succeeded")
	}
}

func ctrlC(p *os.Process) error { return p.Signal(os.Interrupt) }

func (u *user) awaitSteamLetsGo(times int) {
	u.t.Helper()
	lab.Eventually(u.t, "Steam has let go", func() bool { return u.steamLogged("Game process removed") == times })
}

func TestALaunchAsksASlowSteamOnce(t *testing.T) {
	u := withSlowSteam(t, "4s")
	wantText(t, u.says("launch"), "Waiting for Steam to start Bench")
	u.says("launch")
	u.says("stop")
	u.awaitSteamLetsGo(2)
	u.wantLaunches(2, 2)
	if u.steamLogged("WaitingPrevProcess") > 0 {
		t.Error("a request came before Steam had let go")
	}
}

func TestNothingStartsAfterCtrlCOrStop(t *testing.T) {
	u := withSlowSteam(t, "5s")
	u.interruptLaunch(ctrlC)
	u.awaitSteamLetsGo(1)
	u.wantLaunches(1, 0)

	agent := u.AgentPID()
	u.interruptLaunch(func(*os.Process) error { return syscall.Kill(agent, syscall.SIGKILL) })
	u.says("stop")
	u.awaitSteamLetsGo(2)
	u.wantLaunches(2, 0)

	u.interruptLaunch(ctrlC)
	u.says("remove")
	u.send()
	u.awaitSteamLetsGo(3)
	u.wantLaunches(3, 0)

	// The owner's own start is not taken for a cancelled one.
	lab.Must(t, steam.Client{Home: u.deckHome}.RunGame(t.Context(), "Bench"))
	lab.Eventually(t, "it starts from the library", func() bool { return u.count("starts", "started") == 1 })
}

func TestALaunchStraightAfterACancelledOne(t *testing.T) {
	u := withSlowSteam(t, "4s")
	u.interruptLaunch(ctrlC)
	u.says("launch", "--", "second")
	u.says("stop")
	u.awaitSteamLetsGo(2)
	u.wantLaunches(2, 1)
	if save := u.takeSave(); save != "second" {
		t.Errorf("it ran with %q", save)
	}
}

func TestACancelledProtonGameIsEndedAsItAppears(t *testing.T) {
	u := withSlowSteam(t, "4s")
	u.game(map[string]any{"run": "./game.exe", "proton": true})
	lab.WriteFiles(t, u.Build, map[string]string{"game.exe": windowsProgram(), "game.exe.sh": "exec " + lab.QuitterProgram(t)})
	u.send()
	u.interruptLaunch(ctrlC)
	u.awaitSteamLetsGo(1)
	u.wantLaunches(1, 0)

	u.says("launch")
	wantNone(t, u.says("stop"), "Warning") // xalia.exe is no part of the game that would not quit
	u.wantLaunches(2, 1)
}

func TestALaunchQuotesSteamWhenItStartsNothing(t *testing.T) {
	u := onVirtualDeck(t)
	u.withQuitter()
	u.game(map[string]any{"settings": map[string]string{"compat_tool": "GE-Runtime7"}}) // which we cannot look for
	said := u.fails(fault.LaunchFailed, "send", "--launch")
	wantText(t, said, "Steam did not start Bench: ", `"GE-Runtime7" is not installed`)
	wantNone(t, said, "\x00", "\ufffd")
	u.wantLaunches(1, 0)

	u.game(nil)
	u.says("send", "--launch")
	u.wantLaunches(2, 1)
}

func TestARequestThatSteamsQueueFailedIsMadeAgain(t *testing.T) {
	u := withSlowSteam(t, "18s") // which lets go 6 s after the end
	u.says("launch")
	u.says("stop")
	lab.Must(t, os.Remove(filepath.Join(u.deckHome, ".steam/steam/logs/gameprocess_log.txt"))) // so that we cannot know
	u.says("launch")
	u.wantLaunches(2+u.steamLogged("AppError_16"), 2)
}

func TestATitleThatValvesClientHasSentWorksAfterOneSend(t *testing.T) {
	u := onVirtualDeck(t)
	u.script(`echo "wrapped: $LEVEL $1"; exec xeyes`)
	u.game(map[string]any{"env": map[string]string{"LEVEL": "3"}})
	u.send()
	ours := read(t, u.deckHome+"/devkit-game/Bench-argv.json")
	for _, filesPutBack := range []bool{false, true} {
		client := steam.Client{Home: u.deckHome}
		lab.WriteFiles(t, u.deckHome, map[string]string{"devkit-game/Bench-argv.json": `["./` + lab.GameProgram + ` valve"]`})
		lab.Must(t, client.CreateShortcut(t.Context(), "Bench"))
		if filesPutBack {
			lab.WriteFiles(t, u.deckHome, map[string]string{"devkit-game/Bench-argv.json": ours})
			lab.Eventually(t, "Steam has saved its library", func() bool {
				shortcut, _, _ := client.Shortcut("Bench")
				return strings.Contains(shortcut.Exe, lab.GameProgram)
			})
		}
		u.send()
		lab.Must(t, os.RemoveAll(u.deckHome+"/.local/share/deckhand/games/Bench/run.log"))
		lab.Must(t, client.RunGame(t.Context(), "Bench"))
		u.awaitLog("wrapped: 3 \n")
		u.says("stop")
	}
}

func TestOnlyItsOwnerCanReadAGamesSecrets(t *testing.T) {
	u := onVirtualDeck(t)
	u.script(`echo "$API_TOKEN $1"; exec xeyes`)
	u.game(map[string]any{"env": map[string]string{"API_TOKEN": "hunter2"}})
	u.says("send", "--launch", "--", "--password=hunter2")
	u.awaitLog("hunter2 --password=hunter2")
	readable := lab.Run(t, u.deckHome, "find", "devkit-game", ".local/share/deckhand", "!", "-perm", "/o=rx", "-prune",
		"-o", "-type", "f", "-exec", "grep", "-l", "hunter2", "{}", ";")
	if readable != "" {
		t.Errorf("others can read:\n%s", readable)
	}
}
