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

// tellingLines are the patterns that the checks below read each log by.
var tellingLines = map[string]string{
	"bootstrap":  "/Startup - |[Ee]rror|[Ff]ail/",
	"cloud":      "/[Ff]ail|[Cc]onflict/",
	"connection": "ConnectionDisconnected('",
	"content":    "/AppID|download rate|[Ff]ail/",
}

// health judges Steam by its files, which are there when it is not.
func (c *chart) health() []Finding {
	if c.Machine.Steam == nil {
		return append(c.space(), found("steam", Note, "Steam is not installed").because("there is no ~/.steam/steam, ~/.local/share/Steam or Flatpak of it").
			fix("Nothing, unless games should run through Steam there."))
	}
	return slices.Concat(
		[]Finding{c.running(), c.restarts(), c.files()}, c.space(), c.downloads(),
		[]Finding{c.connection(), c.channel()}, c.tools(), []Finding{c.exposure()})
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

// lastLines gives the last few telling lines of a log that hold any of the words, or else any.
func (c *chart) lastLines(name string, few int, words ...string) (lines []string) {
	for line := range strings.Lines(c.logs[name]) {
		if len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return strings.Contains(line, word) }) {
			lines = append(lines, fmt.Sprintf("%s: %.300s", name, strings.TrimSpace(line)))
		}
	}
	return lines[max(0, len(lines)-few):]
}

// burst is the most lines with the word that a log has within a span.
func (c *chart) burst(name, word string, span time.Duration) (most int) {
	var times []time.Time
	for line := range strings.Lines(c.logs[name]) {
		stamp, rest, _ := strings.Cut(strings.TrimPrefix(line, "["), "]")
		if when, err := time.Parse(time.DateTime, stamp); err == nil && strings.Contains(rest, word) {
			times = slices.DeleteFunc(append(times, when), func(t time.Time) bool { return when.Sub(t).Abs() > span })
			most = max(most, len(times))
		}
	}
	return most
}

// isRunning asks the debugger's view too, as a Flatpak's pid file means nothing outside it.
func (c *chart) isRunning() bool {
	return c.Machine.Steam.Running || c.Debugger.State != api.DebuggerSteamDown
}

func (c *chart) running() Finding {
	if c.isRunning() {
		return found("steam", OK, "Steam is running, version %s", cmp.Or(c.Machine.Steam.Version, "unknown"))
	}
	return found("steam", Warning, "Steam is not running").because("nothing reads ~/.steam/steam.pipe").because(c.lastLines("bootstrap", 3)...).
		fix("Start it, or switch to Gaming Mode. If it will not start, see the findings below and `deckhand steam logs bootstrap console-linux`.")
}

func (c *chart) restarts() Finding {
	starts := c.burst("bootstrap", "Startup - updater", 10*time.Minute)
	if starts < 5 { // an update alone takes two or three
		return Finding{}
	}
	f := found("restarts", Warning, "Steam started %d times within 10 minutes", starts).because(c.lastLines("bootstrap", 4)...)
	if dumps := slices.DeleteFunc(slices.Clone(c.CrashDumps), func(t time.Time) bool { return c.Now.Sub(t) > 24*time.Hour }); len(dumps) > 0 {
		f = f.because(fmt.Sprintf("crash dumps of the last day in /tmp/dumps: %d", len(dumps)))
	}
	return f.fix("If nobody restarted it, it is crashing. The usual causes are a full drive, a beta, and Decky after an update of Steam, which `sudo systemctl stop plugin_loader` rules out.")
}

func (c *chart) files() Finding {
	if len(c.Machine.Steam.Damaged) == 0 {
		return Finding{}
	}
	return found("files", Warning, "Some of Steam's files are empty or damaged").because(c.Machine.Steam.Damaged...).
		fix("With Steam closed, rename each, so that it makes a new one. Installing a game whose manifest is gone finds its files again.")
}

// reserve is the free space below which Gaming Mode is reported not to start.
const reserve = 1e9

func (c *chart) space() []Finding {
	home := found("space", OK, "%s free in the home folder", size(c.HomeFree))
	if c.HomeFree < api.ShortOfSpace {
		home = found("space", Warning, "Only %s free in the home folder", size(c.HomeFree)).
			because("under 1 GB, sends are refused and Gaming Mode may not start").
			fix("Uninstall a game, or move one to a card, in Settings > Storage. Shader caches are safe to delete; a prefix can hold saves, so copy it first.")
		for _, cache := range c.Caches[:min(5, len(c.Caches))] {
			home = home.because(fmt.Sprintf("%s: prefix %s, shader cache %s", cache.App, size(cache.Prefix), size(cache.Shaders)))
		}
		if c.HomeFree < reserve {
			home.Level = Problem
		}
	}
	findings := []Finding{home}
	if c.Kept.Bytes > 0 {
		findings = append(findings, found("kept", Note, "%s of saves and other files is kept aside", size(c.Kept.Bytes)).because(c.Kept.Folders...).
			fix("deckhand never deletes these. Copy out what you need, and delete the rest."))
	}
	for _, library := range cmp.Or(c.Machine.Steam, &api.Steam{}).Libraries {
		switch {
		case !library.Present:
			findings = append(findings, found("library_folder", Note, "A library is not mounted").because(library.Path).
				fix("If its card is inserted, it may be mounted elsewhere now: run `deckhand steam snippet refresh_library`, or add it again in Settings > Storage."))
		case library.NoExec:
			findings = append(findings, found("library_folder", Warning, "Games cannot run from a library").because(library.Path+" is mounted noexec").
				fix("Mount it with the exec option."))
		case library.Free < api.ShortOfSpace && library.Path != c.Machine.Steam.Folder:
			findings = append(findings, found("space", Warning, "Only %s free in a library", size(library.Free)).because(library.Path).
				fix("Uninstall or move a game in Settings > Storage: updates need room beside the game."))
		}
	}
	return findings
}

// The bits of a manifest's StateFlags.
const (
	stateFilesMissing = 32
	stateFilesCorrupt = 128
	statePaused       = 512
	stateStarted      = 1024
)

// updateResults say what a manifest's UpdateResult means, and what to do.
var updateResults = map[int][2]string{
	6:  {"no connection", "Check the network, then run `deckhand steam snippet resume_downloads`."},
	11: {"a write failed", "Check the drive or card, which may be failing or mounted read-only."},
	12: {"the disk is full", "Free some space on that drive, then resume."},
	13: {"corrupt files", "Verify the game's files, with `deckhand steam snippet verify_game APPID`."},
	16: {"the game is running", "Close the game, then resume."},
	28: {"its program is missing", "Verify the game's files, with `deckhand steam snippet verify_game APPID`."},
	38: {"no permission", "Give the library's folder back to this user."},
	51: {"its compatibility tool failed", "Choose another Proton in the game's Properties > Compatibility."},
}

func (c *chart) downloads() (findings []Finding) {
	const resume = "Run `deckhand steam snippet resume_downloads APPID`, or resume it under Downloads."
	for _, game := range c.Machine.Steam.Games {
		var f Finding
		switch idle := c.Now.Sub(game.Changed); {
		case game.UpdateResult != 0 && game.State != 4: // the result of an old failure stays in a manifest
			result := updateResults[game.UpdateResult]
			f = found("downloads", Warning, "The update of %s failed: %s", game.App, cmp.Or(result[0], fmt.Sprint("result ", game.UpdateResult))).fix(cmp.Or(result[1], resume))
		case game.State&(stateFilesMissing|stateFilesCorrupt) != 0:
			f = found("downloads", Warning, "Files of %s are missing or corrupt", game.App).fix(updateResults[13][1])
		case game.State&statePaused != 0:
			f = found("downloads", Note, "The download of %s is paused", game.App).fix(resume)
		case game.State&stateStarted != 0 && game.Downloaded < game.ToDownload && idle > 15*time.Minute && !c.isDownloading():
			f = found("downloads", Warning, "The download of %s has not moved since %s", game.App, game.Changed.Format(time.DateTime)).
				fix(resume + " Rule out space, the connection and a beta before clearing any cache.")
		default:
			continue
		}
		f.Remedy = strings.ReplaceAll(f.Remedy, "APPID", fmt.Sprint(game.AppID))
		f = f.because(fmt.Sprintf("%s of %s downloaded; StateFlags %d", size(game.Downloaded), size(game.ToDownload), game.State))
		for _, library := range c.Machine.Steam.Libraries {
			if library.Path == game.Library {
				f = f.because(fmt.Sprintf("%s free in %s; channel %s", size(library.Free), library.Path, cmp.Or(c.Machine.Steam.Channel, "stable")))
			}
		}
		findings = append(findings, f.because(c.lastLines("content", 3, fmt.Sprintf("AppID %d ", game.AppID))...))
	}
	if len(findings) == 0 {
		return []Finding{found("downloads", OK, "No download is stalled")}
	}
	return findings
}

// isDownloading reports whether Steam has lately logged some progress, in which case the others only wait their turn.
func (c *chart) isDownloading() bool {
	for _, line := range c.lastLines("content", 1, "download rate") {
		stamp, rate, _ := strings.Cut(strings.TrimPrefix(line, "content: ["), "] Current download rate:")
		when, _ := time.ParseInLocation(time.DateTime, stamp, c.Now.Location())
		return c.Now.Sub(when) < 15*time.Minute && strings.ContainsAny(rate, "123456789")
	}
	return false
}

func (c *chart) connection() Finding {
	drops := c.burst("connection", "ConnectionDisconnected", 30*time.Minute)
	if drops < 3 { // each sleep makes one
		return found("connection", OK, "Steam has logged no run of dropped connections in the last day")
	}
	return found("connection", Warning, "Steam lost its connection %d times within 30 minutes", drops).
		because(c.lastLines("connection", 3)...).because("Wi-Fi power saving: " + c.WiFiPowerSave).because(c.lastLines("cloud", 2)...).
		fix("Unless the Deck slept that often, try another band or a cable. " + noPowerSaving + " Check a game's cloud status before playing it elsewhere.")
}

func (c *chart) channel() Finding {
	channel := c.Machine.Steam.Channel
	if channel == "" || strings.HasSuffix(channel, "_stable") { // a Deck's stable channel is named in the same file
		return found("channel", OK, "Steam is on its stable channel")
	}
	return found("channel", Note, "Steam is on a beta channel").because("package/beta holds " + channel).
		fix("If something broke lately, go back to Stable in Settings > System before resetting anything.")
}

func (c *chart) tools() (findings []Finding) {
	for _, choice := range c.Choices {
		if !choice.Installed {
			missing := cmp.Or(strings.Join(choice.Missing, " with "), "it")
			findings = append(findings, found("proton", Warning, "%s is chosen for %s, but %s is not installed", choice.Tool, choice.Game, missing).
				because("installed: "+cmp.Or(strings.Join(c.Machine.Steam.Tools, ", "), "none")).
				fix("Install it from Library > Tools, or choose another in the game's Properties > Compatibility or its project file."))
		}
	}
	switch {
	case len(findings) > 0:
		return findings
	case len(c.Machine.Steam.Tools) == 0:
		return []Finding{found("proton", Note, "No Proton is installed").because("no library has a manifest for one").
			fix("For Windows builds, install one from Library > Tools.")}
	}
	return []Finding{found("proton", OK, "Installed: %s", strings.Join(c.Machine.Steam.Tools, ", "))}
}

func (c *chart) exposure() Finding {
	if d := c.Debugger; d.Exposed == "" || !d.Enabled && d.State != api.DebuggerListening {
		return found("debugger_exposed", OK, "No way from the network to Steam's debugger was found")
	}
	return found("debugger_exposed", Problem, "Anyone on the network can use your Steam session, through its debugger").
		because(c.Debugger.Exposed, "the debugger asks for no password").fix(api.StopForwarding + " deckhand reaches it through ssh, and needs no open port.")
}
