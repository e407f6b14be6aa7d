//go:build linux

package virtual_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/lab"
	"deckhand/internal/virtual"
)

const (
	consoleLog = ".steam/steam/logs/console_log.txt"
	gameOutput = ".steam/steam/logs/console-linux.txt"
)

func (r rig) awaitExits(n int) {
	r.t.Helper()
	lab.Eventually(r.t, "the game has ended", func() bool { return strings.Count(r.read(consoleLog), "Game process removed") == n })
}

func TestLibrary(t *testing.T) {
	t.Parallel()
	deck, ctx := start(t, virtual.Options{}), t.Context()
	shortcut := deck.addGame("My_Game.2", "", "{}")
	if shortcut.AppID < 1<<31 || shortcut != deck.addGame("My_Game.2", "", "{}") {
		t.Errorf("app id %d is low, or changed with an update", shortcut.AppID)
	}
	wantText(t, shortcut.Grid, "/userdata/2002/config/grid")
	if ids, err := deck.steam.ListShortcuts(ctx); !slices.Equal(ids, []string{"My_Game.2"}) {
		t.Errorf("got %v, %v", ids, err)
	}

	for _, id := range []string{"my-game", "2048", "x", "Café", "a b", ""} {
		err := deck.steam.CreateShortcut(ctx, id)
		wantFault(t, err, fault.SteamRefused)
		wantText(t, fmt.Sprint(err), "missing/invalid arguments")
	}
	lab.WriteFiles(t, deck.Home, map[string]string{"devkit-game/Outside-argv.json": `["../My_Game.2/game"]`})
	wantFault(t, deck.steam.CreateShortcut(ctx, "Outside"), fault.SteamRefused)
	wantFault(t, deck.steam.RunGame(ctx, "Unknown"), fault.SteamRefused)

	lab.Must(t, deck.steam.DeleteShortcut(ctx, "My_Game.2"))
	lab.Eventually(t, "the entry has gone", func() bool {
		_, found, err := deck.steam.Shortcut("My_Game.2")
		return !found && err == nil
	})
	wantText(t, deck.read(".steam/steam/userdata/2002/config/shortcuts.vdf"), "Web Browser")

	lab.WriteFiles(t, deck.Home, map[string]string{".steam/steam.token": "wrong"})
	brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	_, err := deck.steam.ListShortcuts(brief)
	wantFault(t, err, fault.SteamSilent)
}

func TestGameRunsUnderAReaper(t *testing.T) {
	t.Setenv("CALLERS_SECRET", "1")
	deck := start(t, virtual.Options{})
	appID := deck.addGame("Probe", `pwd; env; printf '[%s]' "$@"; tr '\0' '|' </proc/$PPID/cmdline; cat /proc/$PPID/comm
setsid sleep 600 & echo $! >>~/orphan`, `{"steam_play":"0","compat_tool":"SteamLinuxRuntime_sniper"}`).AppID
	lab.WriteFiles(t, deck.Home, map[string]string{"devkit-game/Probe-argv.json": `["edited-later"]`})
	deck.runGame("Probe")
	orphan := number(t, deck.await("orphan"))

	folder, output := filepath.Join(deck.Home, "devkit-game/Probe"), deck.read(gameOutput)
	wantText(t, output, folder+"\n", "[one][two words]",
		fmt.Sprintf("reaper|SteamLaunch|AppId=%d|--|%s/my game.sh|one|two words|reaper\n", appID, folder),
		"DISPLAY="+deck.Display+"\n", "XAUTHORITY=", "SteamDeck=1\n", "XDG_CURRENT_DESKTOP=gamescope\n",
		fmt.Sprintf("SteamAppId=%d\n", appID), fmt.Sprintf("SteamGameId=%d\n", uint64(appID)<<32|0x02000000))
	if strings.Contains(output, "FROM_ENV_JSON") || strings.Contains(output, "CALLERS_SECRET") {
		t.Errorf("the environment is not clean:\n%s", output)
	}
	reaper := deck.inside()["reaper"]
	lab.Eventually(t, "the reaper adopts the orphan", func() bool {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", orphan))
		return strings.Contains(string(status), fmt.Sprintf("PPid:\t%d\n", reaper))
	})

	second := deck.steam.FollowLaunch("Probe")
	deck.runGame("Probe")
	lab.Eventually(t, "a second request fails", func() bool { return second.State().Busy })

	third := deck.steam.FollowLaunch("Probe")
	deck.runGame("Probe")
	lab.Eventually(t, "a third is queued", func() bool { return third.State().Queued })
	if !deck.steam.Tracks("Probe") {
		t.Error("Steam does not track a running game")
	}
	lab.Must(t, syscall.Kill(orphan, syscall.SIGKILL))
	lab.Eventually(t, "it runs again", func() bool { return strings.Count(deck.read("orphan"), "\n") == 2 })
	if state := third.State(); state.Failed {
		t.Errorf("a good launch was reported as %q", state.Line)
	}
}

func TestProton(t *testing.T) {
	tools := t.TempDir()
	lab.Must(t, os.Symlink(lab.Tool(t, "Xvfb"), filepath.Join(tools, "Xvfb")))
	t.Setenv("PATH", tools)
	const stable = `{"steam_play":"1","compat_tool":"proton-stable"}`

	dry := start(t, virtual.Options{})
	dry.addGame("Win", "", stable)
	dry.runGame("Win")
	wantText(t, dry.await(gameOutput), "wine was not on the PATH")

	lab.Must(t, os.WriteFile(filepath.Join(tools, "wine"), []byte(`#!/bin/sh
printf '[%s]' "$@" "$STEAM_COMPAT_DATA_PATH"; tr '\0' '|' </proc/$PPID/cmdline`), 0o755))
	deck := start(t, virtual.Options{})
	appID := deck.addGame("Win", "", stable).AppID
	deck.runGame("Win")
	deck.awaitExits(1)
	prefixes := deck.steam.Prefixes(appID)
	if len(prefixes) != 1 || !exists(prefixes[0]+"/pfx/drive_c/users/steamuser") {
		t.Fatalf("prefixes: %v", prefixes)
	}
	wantText(t, deck.read(gameOutput), "/Win/my game.sh][one][two words]["+prefixes[0]+"]", "/proton|waitforexitandrun|")
	lab.Must(t, deck.steam.DeleteShortcut(t.Context(), "Win"))
	if exists(prefixes[0]) {
		t.Error("the prefix outlived its shortcut")
	}

	for tool, want := range map[string]bool{"proton-stable": true, "proton-experimental": false, "SteamLinuxRuntime": true} {
		if err := deck.steam.CheckCompatTool(tool); (err == nil) != want {
			t.Errorf("%s: %v", tool, err)
		}
	}
	deck.addGame("Edge", "", `{"steam_play":"1","compat_tool":"proton-experimental"}`)
	launch := deck.steam.FollowLaunch("Edge")
	deck.runGame("Edge")
	lab.Eventually(t, "the launch has failed", func() bool { return launch.State().Failed })
	wantText(t, launch.State().Line, `"proton-experimental" is not installed`)
}
