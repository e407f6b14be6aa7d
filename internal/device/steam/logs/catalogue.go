//go:build linux

// Package logs reads the logs of Steam, Proton, gamescope and Decky, by name, time and pattern.
package logs

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"deckhand/internal/api"
	"deckhand/internal/device/steam"
	"deckhand/internal/fault"
	"deckhand/internal/spelling"
)

// holds says what is in each of the client's better-known logs.
var holds = map[string]string{
	"bootstrap":      "Steam's start and its own updates",
	"cef":            "the browser that draws Steam's interface",
	"cloud":          "cloud saves",
	"compat":         "which Proton or runtime each game gets",
	"connection":     "logging on, and dropped connections",
	"console":        "the client's console, with each step of a launch",
	"console-linux":  "what Steam and its games print",
	"content":        "downloads, updates and verification",
	"controller":     "controllers and their slots",
	"gameprocess":    "the processes of games, and their exit codes",
	"shader":         "shader caches",
	"steamui_system": "the client's version, and system settings",
	"webhelper_js":   "the scripts of Steam's interface and of Decky's plugins",
}

// A log is a file, or else a part of the journal.
type log struct {
	api.SteamLog
	journal []string // journalctl's arguments
}

func journalLog(name, holds string, args ...string) log {
	return log{api.SteamLog{Name: name, Holds: holds, Path: "journalctl " + strings.Join(args, " ")}, args}
}

// allLogs gives the files that exist, and the journals. Of several files with one name, the newest counts.
func allLogs(home string) (logs []log) {
	add := func(name, holds, path string) {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return
		}
		found := api.SteamLog{Name: name, Holds: holds, Path: path, Size: info.Size(), Modified: info.ModTime().Unix()}
		if i := slices.IndexFunc(logs, func(l log) bool { return l.Name == name }); i < 0 {
			logs = append(logs, log{SteamLog: found})
		} else if found.Modified >= logs[i].Modified {
			logs[i].SteamLog = found
		}
	}
	client := steam.Locate(home)
	for _, path := range steam.Glob(client.LogFolder(), "*.txt") {
		if name := shorten(filepath.Base(path)); !strings.HasSuffix(path, previousSuffix) {
			add(name, holds[name], path)
		}
	}
	for _, path := range steam.Glob(client.Home, "steam-*.log") {
		appID := strings.TrimPrefix(shorten(filepath.Base(path)), "steam-")
		add("proton/"+appID, "a run of that app with PROTON_LOG=1", path)
	}
	for _, path := range client.RuntimeLogs() {
		container := filepath.Base(filepath.Dir(filepath.Dir(path)))
		add("runtime/"+container, "that container, with STEAM_LINUX_RUNTIME_LOG=1", path)
	}
	for _, path := range steam.Glob(home, "homebrew/logs/*/*.log") {
		add("decky/"+filepath.Base(filepath.Dir(path)), "the latest run of that plugin", path)
	}
	return append(logs,
		journalLog("gamescope", "Gaming Mode's session and compositor", "--user", "--unit=gamescope-session*"),
		journalLog("decky", "Decky's loader", "--unit=plugin_loader.service"))
}

const previousSuffix = ".previous.txt"

// shorten lets a log be named by its file too.
func shorten(name string) string {
	for _, suffix := range []string{".txt", ".log", "_log"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

// List gives the logs that exist.
func List(ctx context.Context, home string, private api.Private) (list []api.SteamLog) {
	redactor := redactorFor(private)
	for _, l := range allLogs(home) {
		if l.journal == nil || l.hasEntries(ctx) {
			l.Path = redactor.Text(l.Path)
			list = append(list, l.SteamLog)
		}
	}
	return list
}

// choose takes "proton" for every log under that name. No names is all.
func choose(home string, names []string) (chosen []log, err error) {
	all := allLogs(home)
	if len(names) == 0 {
		return all, nil
	}
	for _, name := range names {
		wanted := strings.ToLower(shorten(strings.TrimSpace(name)))
		found := false
		for _, l := range all {
			if own := strings.ToLower(shorten(l.Name)); own == wanted || strings.HasPrefix(own, wanted+"/") {
				found = true
				if !slices.ContainsFunc(chosen, func(other log) bool { return other.Name == l.Name }) {
					chosen = append(chosen, l)
				}
			}
		}
		if !found {
			return nil, errNoLog(wanted, all)
		}
	}
	return chosen, nil
}

func errNoLog(name string, all []log) error {
	var names []string
	for _, l := range all {
		names = append(names, l.Name)
	}
	group, _, _ := strings.Cut(name, "/")
	remedy := map[string]string{
		"proton":  "Proton writes one only with PROTON_LOG=1 %command% in the game's launch options.",
		"runtime": "A container writes one only with STEAM_LINUX_RUNTIME_LOG=1 %command% in the game's launch options.",
	}[group]
	if holds[name] != "" {
		remedy = "Steam writes it once it has something to say of " + holds[name] + "."
	}
	if nearest, likely := spelling.Nearest(name, names); likely {
		remedy = cmp.Or(remedy, "Did you mean "+nearest+"?")
	}
	return fault.New(fault.NoLog, "the Deck has no log called %.100q", name).
		Fix("%s", strings.TrimSpace(remedy+" `deckhand steam logs` lists those that it has."))
}
