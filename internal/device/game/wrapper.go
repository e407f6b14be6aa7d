//go:build linux

package game

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"deckhand/internal/api"
	"deckhand/internal/device/kiosk"
	"deckhand/internal/durable"
	"deckhand/internal/transfer/manifest"
)

// wrapperPath is what Steam starts for a native game. It has to lie inside the game's folder.
const wrapperPath = "./" + manifest.OwnWrapper

// marker is in the environment of every process that a wrapper started. Its value is the game's folder.
const marker = "DECKHAND_GAME"

// Our files about a game. The wrapper names them too.
const (
	logFile       = "run.log"
	previousFile  = "previous.log"
	statusFile    = "status"
	onceFile      = "once.sh" // arguments for the next run only
	relayFile     = "relay"
	launchFile    = "launch.json"
	requestedFile = "requested" // Steam has been asked to start it; holds the time at which that lapses
	cancelledFile = "cancelled" // that file, once the launch has been called off
	closedFile    = "closed"    // written whenever we close it
	startedFile   = "started"   // written as it starts, from the library too
	noteFile      = "record.json"
	appRunFile    = "app.json"
	markFile      = "mark" // how far waits have read this run's log
)

// The wrapper may run in one of Steam's containers, which show it only a POSIX sh and the home folder.
const wrapperScript = `#!/bin/sh
# Starts the game and keeps its log and exit status. deckhand rewrites this file.
cd %[1]s || exit
state=%[2]s
set -- %[3]s "$@"
if [ ! -d "$state" ]; then (umask 077; mkdir -p "$state"); fi
# Steam cannot be told that a launch has been called off.
if [ -f "$state/requested" ]; then rm -f "$state/requested"; fi
if [ -f "$state/cancelled" ]; then
	read -r lapses <"$state/cancelled"
	rm -f "$state/cancelled"
	if [ "$(date +%%s)" -lt "$lapses" ]; then exit 0; fi
fi
%[5]sif [ -f "$state/once.sh" ]; then . "$state/once.sh"; rm -f "$state/once.sh"; fi
if [ -f "$state/run.log" ]; then mv -f "$state/run.log" "$state/previous.log"; fi
rm -f "$state/status" "$state/mark"
: >"$state/started"
# The relay gives the game a terminal, so that it prints without delay. The game runs without it too.
if [ -x "$state/relay" ]; then set -- "$state/relay" agent relay "$state/run.log" "$state/previous.log" "$@"; fi
%[6]strap : TERM INT HUP
(export %[4]s; exec "$@") >>"$state/run.log" 2>&1
status=$?
echo "$status" >"$state/status"
exit "$status"
`

func (g game) writeWrapper(folder string, title api.Title) error {
	if title.Proton {
		return nil
	}
	env := []string{marker + "=" + g.folder}
	for _, name := range slices.Sorted(maps.Keys(title.Env)) {
		env = append(env, name+"="+title.Env[name])
	}
	argv := title.Argv
	if title.Page != nil {
		argv = append([]string{g.state(relayFile), "agent", "kiosk",
			kiosk.Game{Page: *title.Page, ID: g.entry, Home: g.home, Folder: g.folder}.Argument()}, argv...)
	}
	guard, home := g.standInLines(title)
	script := fmt.Sprintf(wrapperScript, quote(g.folder), quote(g.state("")), quote(argv...), quote(env...), guard, home)
	// Its arguments and variables may be secrets.
	return errors.Join(durable.WriteFile(filepath.Join(folder, wrapperPath), []byte(script), 0o700), g.linkRelay())
}

// standInLines keep a stand-in from starting unless a job has asked for that since the Deck was turned on, as whatever
// a player did in it would be lost, and give it its scratch home folder.
func (g game) standInLines(title api.Title) (guard, home string) {
	if g.loan == nil {
		return "", ""
	}
	guard = fmt.Sprintf(`read -r boot <%s
if [ "$boot" != %s ] || [ ! -f "$state/once.sh" ]; then echo "Only deckhand starts this test copy." >&2; exit 1; fi
`, bootFile, quote(thisBoot()))
	if savesInHome(title) {
		home = "set -- " + quote(g.loan.scratchHome().Command(g.state(relayFile))...) + ` "$@"` + "\n"
	}
	return guard, home
}

// linkRelay gives the wrapper its own name for this binary, which stays when the agent is updated.
func (g game) linkRelay() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	relay := g.state(relayFile)
	if err := os.MkdirAll(filepath.Dir(relay), 0o700); err != nil {
		return err
	}
	ours, _ := os.Stat(self)
	if linked, _ := os.Stat(relay); !os.SameFile(ours, linked) {
		// If this binary is on another disk or has been tidied away, the last one will do, and else a copy.
		_ = os.Remove(relay + ".new")
		if os.Link(self, relay+".new") == nil {
			return os.Rename(relay+".new", relay)
		} else if linked == nil {
			binary, err := os.ReadFile("/proc/self/exe")
			if err != nil {
				return err
			}
			return durable.WriteFile(relay, binary, 0o700)
		}
	}
	return nil
}

// quote makes each word one word of sh, whatever it holds.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
