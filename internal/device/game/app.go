//go:build linux

package game

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/session"
	"deckhand/internal/device/steam"
	"deckhand/internal/fault"
)

// An app is a game that Steam installed. Its folder and Steam's files are only read, and nothing of ours surrounds it.
const (
	// Steam may sync saves, run an install script and process shaders first.
	appStartLimit = 3 * time.Minute
	// It also "waits for the user" on its way through every launch, but only for a moment.
	questionLimit = 8 * time.Second
)

// gameOrApp is for the calls that run a game. Those that change its files use game, which never gives an app's folder.
func (l *Library) gameOrApp(id string) (game, error) {
	number := api.AppOf(id)
	if loan := l.lent(id); loan != nil {
		return loan.standIn, nil
	} else if number == 0 {
		return l.game(id)
	}
	app, err := l.steam.FindApp(number)
	if err != nil {
		return game{}, err
	}
	return game{Library: l, id: id, entry: id, folder: app.Folder, real: realPath(app.Folder), app: &app}, nil
}

// ids lists the games that were sent, and the apps that somebody has asked about.
func (l *Library) ids() (ids []string) {
	entries, _ := os.ReadDir(l.gamesFolder())
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			ids = append(ids, entry.Name())
		}
	}
	if loan := l.lending.Load(); loan != nil {
		ids = slices.DeleteFunc(ids, func(id string) bool { return id == loan.ID || id == loan.standIn.entry })
		ids = append(ids, loan.ID)
	}
	return append(ids, l.appIDs()...)
}

func (l *Library) appIDs() (ids []string) {
	entries, _ := os.ReadDir(game{Library: l}.state(""))
	for _, entry := range entries {
		if api.AppOf(entry.Name()) != 0 {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

// appID is Steam's number for any game, or 0 for a sent one that is not in its library.
func (g game) appID() uint32 {
	if g.app != nil {
		return g.app.ID
	}
	shortcut, _, _ := g.steam.Shortcut(g.entry)
	return shortcut.AppID
}

// unwrapped reports whether the game starts without our wrapper.
func (g game) unwrapped() bool {
	record, _ := g.readRecord()
	return g.app != nil || record.Proton
}

// startsApp knows the app's reaper, and a program of its that has outlived that. Apps may share a folder.
func (g game) startsApp(p session.Process, inFolder bool) bool {
	number := strconv.FormatUint(uint64(g.app.ID), 10)
	if !isReaper(p) {
		return inFolder && p.Env.Get("SteamAppId") == number
	}
	argv, _ := p.CmdLine()
	own := argv[:max(0, slices.Index(argv, "--"))]
	return slices.Contains(own, "AppId="+number) && !slices.Contains(own, "Install=1") && p.Env.Get("HOME") == g.home
}

func (g game) canLaunchApp(request api.LaunchRequest) error {
	return cmp.Or(steam.CheckAppArgs(request.Args), g.app.CheckReady())
}

// adoptApp is install for an app: it notes only what the project says of it.
func (g game) adoptApp(title api.Title) error {
	record, err := g.readRecord()
	if err != nil {
		return err
	}
	record.UserFolder, record.QuitTime = title.UserFolder, title.QuitTime
	return g.writeRecord(record)
}

// appBuild has a hash too, as that is what runs are told apart by.
func (g game) appBuild() api.SentBuild {
	return api.SentBuild{Hash: "steam-" + g.app.Build.ID, Steam: g.app.Build}
}

// appHeldUp fails if the launch waits for a download or for a person, which may take any time.
func (l *launching) appHeldUp(state steam.LaunchState) error {
	if app, err := l.steam.FindApp(l.app.ID); err == nil { // or else Steam is writing its manifest
		if err := app.CheckReady(); err != nil {
			return err
		}
	}
	if state.Question != l.question {
		l.question, l.asked = state.Question, time.Now()
	}
	if state.Question == "" || time.Since(l.asked) < questionLimit {
		return nil
	}
	return fault.New(fault.AppNotReady, "Steam asks something before it starts %s (%s)", l.app.Name, state.Question).
		Fix("Answer on the Deck's screen, which `deckhand screenshot` shows. Then launch it again.")
}

// underProton can be told of an app only once it runs, as Steam chooses.
func underProton(processes []session.Process) bool {
	return slices.ContainsFunc(processes, func(p session.Process) bool {
		argv, _ := p.CmdLine()
		return slices.ContainsFunc(argv, func(word string) bool { return strings.HasSuffix(word, "/proton") })
	})
}
