package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"deckhand/internal/api"
)

// logPatterns are the patterns that the checks below read each log by.
var logPatterns = map[string]string{
	"bootstrap":  "/Startup - |[Ee]rror|[Ff]ail/",
	"cloud":      "/[Ff]ail|[Cc]onflict/",
	"connection": "ConnectionDisconnected('",
	"content":    "/AppID|download rate|[Ff]ail/",
}

// health judges Steam by its files, which are there when it is not.
func (f *facts) health() []Finding {
	if f.Machine.Steam == nil {
		return append(f.space(), found("steam", Note, "Steam is not installed").
			because("there is no ~/.steam/steam, ~/.local/share/Steam or Flatpak of it").
			fix("Nothing, unless games should run through Steam there."))
	}
	return slices.Concat(
		[]Finding{f.running(), f.restarts(), f.files()}, f.space(), f.downloads(),
		[]Finding{f.connection(), f.channel()}, f.tools(), []Finding{f.exposure()})
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

// lastLines gives the last few of the lines read from a log that hold the text.
func (f *facts) lastLines(name string, few int, text string) (lines []string) {
	for line := range strings.Lines(f.logs[name]) {
		if strings.Contains(line, text) {
			lines = append(lines, fmt.Sprintf("%s: %.300s", name, strings.TrimSpace(line)))
		}
	}
	return lines[max(0, len(lines)-few):]
}

// mostWithin is the most lines with the word that a log has within any span of this length.
func (f *facts) mostWithin(name, word string, span time.Duration) (most int) {
	var times []time.Time
	for line := range strings.Lines(f.logs[name]) {
		stamp, rest, _ := strings.Cut(strings.TrimPrefix(line, "["), "]")
		if when, err := time.Parse(time.DateTime, stamp); err == nil && strings.Contains(rest, word) {
			times = slices.DeleteFunc(append(times, when), func(t time.Time) bool { return when.Sub(t).Abs() > span })
			most = max(most, len(times))
		}
	}
	return most
}

func (f *facts) running() Finding {
	// The search for the debugger counts too, as a Flatpak's pid file means nothing outside it.
	if f.Machine.Steam.Running || f.Debugger.State != api.DebuggerSteamDown {
		return found("steam", OK, "Steam is running, version %s", cmp.Or(f.Machine.Steam.Version, "unknown"))
	}
	return found("steam", Warning, "Steam is not running").
		because("nothing reads ~/.steam/steam.pipe").
		because(f.lastLines("bootstrap", 3, "")...).
		fix("Start it, or switch to Gaming Mode. If it will not start, see the findings below and `deckhand steam logs bootstrap console-linux`.")
}

func (f *facts) restarts() Finding {
	starts := f.mostWithin("bootstrap", "Startup - updater", 10*time.Minute)
	if starts < 5 { // an update alone takes two or three
		return Finding{}
	}
	finding := found("restarts", Warning, "Steam started %d times within 10 minutes", starts).
		because(f.lastLines("bootstrap", 4, "")...)
	isOld := func(t time.Time) bool { return f.Now.Sub(t) > 24*time.Hour }
	if dumps := slices.DeleteFunc(slices.Clone(f.CrashDumps), isOld); len(dumps) > 0 {
		finding = finding.because(fmt.Sprintf("crash dumps of the last day in /tmp/dumps: %d", len(dumps)))
	}
	return finding.fix("If nobody restarted it, it is crashing. The usual causes are a full drive, a beta, and Decky after an update of Steam, which `sudo systemctl stop plugin_loader` rules out.")
}

func (f *facts) files() Finding {
	if len(f.Machine.Steam.Damaged) == 0 {
		return Finding{}
	}
	return found("files", Warning, "Some of Steam's files are empty or damaged").because(f.Machine.Steam.Damaged...).
		fix("With Steam closed, rename each, so that it makes a new one. Installing a game whose manifest is gone finds its files again.")
}

// tooFull is the free space below which Gaming Mode is reported not to start.
const tooFull = 1e9

func (f *facts) space() []Finding {
	home := found("space", OK, "%s free in the home folder", size(f.HomeFree))
	if f.HomeFree < api.ShortOfSpace {
		home = found("space", Warning, "Only %s free in the home folder", size(f.HomeFree)).
			because("under 1 GB, sends are refused and Gaming Mode may not start").
			fix("Uninstall a game, or move one to a card, in Settings > Storage. Shader caches are safe to delete; a prefix can hold saves, so copy it first.")
		for _, cache := range f.Caches[:min(5, len(f.Caches))] {
			home = home.because(fmt.Sprintf("%s: prefix %s, shader cache %s",
				cache.App, size(cache.Prefix), size(cache.Shaders)))
		}
		if f.HomeFree < tooFull {
			home.Level = Problem
		}
	}
	findings := []Finding{home}
	if f.Kept.Bytes > 0 {
		findings = append(findings,
			found("kept", Note, "%s of saves and other files is kept aside", size(f.Kept.Bytes)).
				because(f.Kept.Folders...).
				fix("deckhand never deletes these. Copy out what you need, and delete the rest."))
	}
	for _, library := range cmp.Or(f.Machine.Steam, &api.Steam{}).Libraries {
		switch {
		case !library.Present:
			findings = append(findings, found("library_folder", Note, "A library is not mounted").because(library.Path).
				fix("If its card is inserted, it may be mounted elsewhere now: run `deckhand steam snippet refresh_library`, or add it again in Settings > Storage."))
		case library.NoExec:
			findings = append(findings, found("library_folder", Warning, "Games cannot run from a library").
				because(library.Path+" is mounted noexec").
				fix("Mount it with the exec option."))
		case library.Free < api.ShortOfSpace && library.Path != f.Machine.Steam.Folder:
			findings = append(findings, found("space", Warning, "Only %s free in a library", size(library.Free)).
				because(library.Path).
				fix("Uninstall or move a game in Settings > Storage: updates need room beside the game."))
		}
	}
	return findings
}

// The bits of a manifest's StateFlags.
const (
	stateInstalled    = 4
	stateFilesMissing = 32
	stateFilesCorrupt = 128
	statePaused       = 512
	stateStarted      = 1024
)

const (
	resume = "Run `deckhand steam snippet resume_downloads APPID`, or resume it under Downloads."
	verify = "Verify the game's files, with `deckhand steam snippet verify_game APPID`."
)

// updateResults say what a manifest's UpdateResult means, and what to do.
var updateResults = map[int]struct{ meaning, remedy string }{
	6:  {"no connection", "Check the network, then run `deckhand steam snippet resume_downloads`."},
	11: {"a write failed", "Check the drive or card, which may be failing or mounted read-only."},
	12: {"the disk is full", "Free some space on that drive, then resume."},
	13: {"corrupt files", verify},
	16: {"the game is running", "Close the game, then resume."},
	28: {"its program is missing", verify},
	38: {"no permission", "Give the library's folder back to this user."},
	51: {"its compatibility tool failed", "Choose another Proton in the game's Properties > Compatibility."},
}

func (f *facts) downloads() (findings []Finding) {
	for _, game := range f.Machine.Steam.Games {
		var finding Finding
		switch idle := f.Now.Sub(game.Changed); {
		case game.UpdateResult != 0 && game.State != stateInstalled: // a manifest keeps an old failure's result
			result := updateResults[game.UpdateResult]
			finding = found("downloads", Warning, "The update of %s failed: %s", game.App,
				cmp.Or(result.meaning, fmt.Sprint("result ", game.UpdateResult))).
				fix(cmp.Or(result.remedy, resume))
		case game.State&(stateFilesMissing|stateFilesCorrupt) != 0:
			finding = found("downloads", Warning, "Files of %s are missing or corrupt", game.App).
				fix(verify)
		case game.State&statePaused != 0:
			finding = found("downloads", Note, "The download of %s is paused", game.App).fix(resume)
		case game.State&stateStarted != 0 && game.Downloaded < game.ToDownload &&
			idle > 15*time.Minute && !f.isDownloading():
			finding = found("downloads", Warning, "The download of %s has not moved since %s",
				game.App, game.Changed.Format(time.DateTime)).
				fix(resume + " Rule out space, the connection and a beta before clearing any cache.")
		default:
			continue
		}
		finding.Remedy = strings.ReplaceAll(finding.Remedy, "APPID", fmt.Sprint(game.AppID))
		finding = finding.because(fmt.Sprintf("%s of %s downloaded; StateFlags %d",
			size(game.Downloaded), size(game.ToDownload), game.State))
		for _, library := range f.Machine.Steam.Libraries {
			if library.Path == game.Library {
				finding = finding.because(fmt.Sprintf("%s free in %s; channel %s",
					size(library.Free), library.Path, cmp.Or(f.Machine.Steam.Channel, "stable")))
			}
		}
		logged := f.lastLines("content", 3, fmt.Sprintf("AppID %d ", game.AppID))
		findings = append(findings, finding.because(logged...))
	}
	if len(findings) == 0 {
		return []Finding{found("downloads", OK, "No download is stalled")}
	}
	return findings
}

// isDownloading reports whether Steam has lately logged some progress, in which case the others only wait their turn.
func (f *facts) isDownloading() bool {
	for _, line := range f.lastLines("content", 1, "download rate") {
		stamp, rate, _ := strings.Cut(strings.TrimPrefix(line, "content: ["), "] Current download rate:")
		when, _ := time.ParseInLocation(time.DateTime, stamp, f.Now.Location())
		return f.Now.Sub(when) < 15*time.Minute && strings.ContainsAny(rate, "123456789")
	}
	return false
}

func (f *facts) connection() Finding {
	drops := f.mostWithin("connection", "ConnectionDisconnected", 30*time.Minute)
	if drops < 3 { // each sleep makes one
		return found("connection", OK, "Steam has logged no run of dropped connections in the last day")
	}
	return found("connection", Warning, "Steam lost its connection %d times within 30 minutes", drops).
		because(f.lastLines("connection", 3, "")...).
		because("Wi-Fi power saving: " + f.WiFiPowerSave).
		because(f.lastLines("cloud", 2, "")...).
		fix("Unless the Deck slept that often, try another band or a cable. " + noPowerSaving + " Check a game's cloud status before playing it elsewhere.")
}

func (f *facts) channel() Finding {
	channel := f.Machine.Steam.Channel
	if channel == "" || strings.HasSuffix(channel, "_stable") { // a Deck's stable channel is named in the same file
		return found("channel", OK, "Steam is on its stable channel")
	}
	return found("channel", Note, "Steam is on a beta channel").because("package/beta holds " + channel).
		fix("If something broke lately, go back to Stable in Settings > System before resetting anything.")
}

func (f *facts) tools() (findings []Finding) {
	installed := strings.Join(f.Machine.Steam.Tools, ", ")
	for _, choice := range f.Choices {
		if !choice.Installed {
			missing := cmp.Or(strings.Join(choice.Missing, " with "), "it")
			findings = append(findings, found("proton", Warning, "%s is chosen for %s, but %s is not installed",
				choice.Tool, choice.Game, missing).
				because("installed: "+cmp.Or(installed, "none")).
				fix("Install it from Library > Tools, or choose another in the game's Properties > Compatibility or its project file."))
		}
	}
	switch {
	case len(findings) > 0:
		return findings
	case installed == "":
		return []Finding{found("proton", Note, "No Proton is installed").because("no library has a manifest for one").
			fix("For Windows builds, install one from Library > Tools.")}
	}
	return []Finding{found("proton", OK, "Installed: %s", installed)}
}

func (f *facts) exposure() Finding {
	if d := f.Debugger; d.Exposed == "" || !d.Enabled && d.State != api.DebuggerListening {
		return found("debugger_exposed", OK, "No way from the network to Steam's debugger was found")
	}
	return found("debugger_exposed", Problem, "Anyone on the network can use your Steam session, through its debugger").
		because(f.Debugger.Exposed, "the debugger asks for no password").
		fix(api.StopForwarding + " deckhand reaches it through ssh, and needs no open port.")
}
