//go:build linux

package game

import (
	"os"
	"path"
	"slices"
	"strings"

	"deckhand/internal/device/session"
)

// among picks the game's processes: those that its wrapper or Steam started,
// those running a program from its folder, those known to be its from an
// earlier look, and all that descend from these. A shell that merely sits in the folder is not one.
func (g game) among(processes, known []session.Process) []session.Process {
	started := map[int]uint64{}
	for _, p := range known {
		started[p.PID] = p.Stat.Starttime
	}
	inside := func(file string) bool {
		file = strings.TrimPrefix(file, `"`)
		return strings.HasPrefix(file, g.folder+"/") || strings.HasPrefix(file, g.real+"/")
	}
	processes = slices.DeleteFunc(slices.Clone(processes), func(p session.Process) bool { return p.PID == os.Getpid() })
	return session.Trees(processes, func(p session.Process) bool {
		program, _ := p.Executable()
		since, wasOurs := started[p.PID]
		switch {
		case wasOurs && since == p.Stat.Starttime:
			return true
		case g.app != nil:
			return g.startsApp(p, inside(program))
		case p.Env.Get(marker) == g.folder || inside(program):
			return true
		case !isHelper(p):
			return false
		}
		argv, _ := p.CmdLine()
		return slices.ContainsFunc(argv, inside)
	})
}

func (g game) processes() []session.Process { return g.among(session.Processes(), nil) }

// isHelper reports whether a process only surrounds the game, and ends by itself once that has.
// Its name is not enough: a game or its launcher may have the same.
func isHelper(p session.Process) bool {
	firstArgument, named := helpers[p.Stat.Comm]
	if !named {
		return false
	}
	argv, _ := p.CmdLine()
	return len(argv) == 0 || len(argv) > 1 && strings.HasSuffix(argv[1], firstArgument) // one that is ending has none
}

// isReaper knows the process under which Steam runs each game.
func isReaper(p session.Process) bool { return p.Stat.Comm == "reaper" && isHelper(p) }

// helpers has the end of each one's first argument. The wrapper's process is a shell, whose first is the script.
var helpers = map[string]string{
	"reaper": "SteamLaunch", relayFile: "agent", path.Base(wrapperPath): strings.TrimPrefix(wrapperPath, "./"),
}

// isScaffolding also knows what Proton and Steam's containers run beside a game.
func isScaffolding(p session.Process) bool {
	if isHelper(p) || isWine(p) || slices.Contains([]string{"pv-adverb", "pv-bwrap", "srt-bwrap"}, p.Stat.Comm) {
		return true
	}
	argv, _ := p.CmdLine()
	isProton := p.Stat.Comm == "proton" || len(argv) > 1 && strings.HasSuffix(argv[1], "/proton") // under Python
	return isProton && (len(argv) == 0 || slices.ContainsFunc(argv, isProtonVerb))
}

func isProtonVerb(word string) bool {
	return slices.Contains([]string{"run", "waitforexitandrun", "runinprefix"}, word)
}

// isWine knows the programs of Wine and Proton themselves. They show windows,
// as when they make a prefix, but only the crash dialog is about the game.
func isWine(p session.Process) bool {
	if isWineServer(p) {
		return true
	}
	argv, _ := p.CmdLine()
	if len(argv) == 0 || isWineDebugger(p) {
		return false
	}
	program := strings.ToLower(strings.ReplaceAll(argv[0], `\`, "/"))
	return strings.HasPrefix(program, "c:/windows/") || strings.HasSuffix(program, "xalia/xalia.exe")
}

func isWineServer(p session.Process) bool { return strings.HasPrefix(p.Stat.Comm, "wineserver") }

// isKioskBrowser knows the browser of a web game.
func isKioskBrowser(p session.Process) bool {
	line := commandLine(p)
	ownProfile := strings.Contains(line, " --user-data-dir=") || strings.Contains(line, " --no-remote --profile ")
	return ownProfile && strings.Contains(line, " --kiosk ") && !isChromiumChild(p)
}

// commandLine joins the arguments, which some of Chromium's processes have rewritten as one word.
func commandLine(p session.Process) string {
	argv, _ := p.CmdLine()
	return strings.Join(argv, " ")
}

func isChromiumChild(p session.Process) bool {
	line := commandLine(p)
	return strings.Contains(line, " --type=") && strings.Contains(line, " --field-trial-handle=") ||
		strings.Contains(line, " --type=zygote")
}
