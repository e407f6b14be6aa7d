//go:build linux

// Package game keeps the games of a Deck: their builds, library entries, processes and logs.
//
//	~/devkit-game/ID/                      the build, with our .deckhand/ inside
//	~/devkit-game/ID-{argv,settings,env}.json   what Steam reads
//	~/.local/share/deckhand/games/ID/      logs, the last exit status, and what Steam was told
//	~/.local/share/deckhand/{stage,trash}/ builds on their way in and out
//	~/.local/share/deckhand/twins/ID/      links to a build's small files, for the next send
//	~/.local/share/deckhand/{loans,lent}/ID/    the saves and the builds of a loan
//	~/.local/share/deckhand/kept/ID/TIME/  files that were in the way and are not ours to delete
package game

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/lock"
	"deckhand/internal/device/session"
	"deckhand/internal/device/steam"
	"deckhand/internal/fault"
	"deckhand/internal/transfer/receiver"
)

// Library is the games of the user with one home folder.
type Library struct {
	home  string
	steam steam.Client
	lock  *lock.Lock

	keptSizes  keptSizes
	watched    atomic.Pointer[watchedGame]
	lending    atomic.Pointer[loan]
	recovery   recovery
	latest     atomic.Pointer[startedRun]
	trackers   sync.Map // a *tracker for each game's entry
	logWatches sync.Map // the latest *LogWatch of each game
}

// NewLibrary touches nothing.
func NewLibrary(home string) *Library {
	return &Library{home: home, steam: steam.Client{Home: home}, lock: lock.New(home)}
}

func (l *Library) gamesFolder() string { return filepath.Join(l.home, "devkit-game") }

func (l *Library) dataFolder() string { return filepath.Join(l.home, api.DataFolder) }

// game is one title, which need not be on the Deck yet.
type game struct {
	*Library
	id     string
	entry  string // Steam's id for it, which differs for a stand-in
	folder string // as Steam knows it
	real   string // with links followed, as when games are kept on a card

	app  *steam.App // if Steam installed it
	loan *loan      // if it is a stand-in
}

func (l *Library) game(id string) (game, error) {
	if !filepath.IsLocal(id) || strings.HasPrefix(id, ".") || strings.Contains(id, "/") {
		return game{}, fault.New(fault.Usage, "%q is not a game's id", id).
			Fix("`deckhand status` lists the games on the Deck.")
	}
	folder := filepath.Join(l.gamesFolder(), id)
	return game{Library: l, id: id, entry: id, folder: folder, real: realPath(folder)}, nil
}

// state names one of our files about the game.
func (g game) state(name string) string { return filepath.Join(g.dataFolder(), "games", g.entry, name) }

func (g game) mustBeSent() error {
	if _, err := os.Stat(g.folder); errors.Is(err, fs.ErrNotExist) && g.app == nil {
		return fault.New(fault.NotSent, "%s is not on the Deck", g.id).Fix("Run `deckhand send` first.")
	}
	return nil
}

// workFolder is ours, outside devkit-game where Steam takes every folder for a title, and on the game's filesystem.
func (g game) workFolder() string {
	for _, candidate := range []string{g.dataFolder(), workBeside(realPath(g.gamesFolder()))} {
		if deviceOf(candidate) == deviceOf(g.real) {
			return candidate
		}
	}
	return workBeside(g.real)
}

// workFolders lists every one that a game may have.
func (l *Library) workFolders() []string {
	works := []string{l.dataFolder(), workBeside(realPath(l.gamesFolder()))}
	games, _ := os.ReadDir(l.gamesFolder())
	for _, entry := range games {
		works = append(works, workBeside(realPath(filepath.Join(l.gamesFolder(), entry.Name()))))
	}
	slices.Sort(works)
	return slices.Compact(works)
}

func workBeside(folder string) string { return filepath.Join(filepath.Dir(folder), ".deckhand-work") }

func (g game) destination() receiver.Destination { return g.destinationIn(g.workFolder()) }

func (g game) destinationIn(work string) receiver.Destination {
	return receiver.Destination{
		Live:      g.real,
		Stage:     filepath.Join(work, "stage", g.id),
		Aside:     filepath.Join(work, "kept", g.id, time.Now().Format(keptTime)),
		Trash:     filepath.Join(work, "trash"),
		LinkCache: filepath.Join(receiver.LinkCachesIn(work), g.id),
		Inherited: g.sentByGlitchless(),
	}
}

const keptTime = "2006-01-02T15.04.05.000"

// realPath follows the links in as much of path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

// deviceOf is the filesystem that path is on, or would be.
func deviceOf(path string) uint64 {
	var stat syscall.Stat_t
	if syscall.Stat(path, &stat) != nil {
		return deviceOf(filepath.Dir(path))
	}
	return stat.Dev
}

// Status looks at the games and at Steam.
func (l *Library) Status(ctx context.Context) (status api.DeckStatus, err error) {
	l.EndAbandonedLoans(ctx)
	status.SteamInstalled, status.Steam = l.steam.Installed(), l.steam.Running()
	status.Kept = l.Kept()
	entries, _ := os.ReadDir(l.gamesFolder())
	processes := session.Processes()
	loan := l.lending.Load()
	addLaunch := func(g game) {
		own := g.among(processes, nil)
		if len(own) > 0 {
			status.Running = append(status.Running, g.id)
		}
		if record := (Run{g}).recordAmong(own); record.State != "" {
			status.Launches = append(status.Launches, record)
		}
	}
	for _, entry := range entries {
		g, err := l.game(entry.Name())
		if info, missing := os.Stat(g.folder); err != nil || missing != nil || !info.IsDir() || g.isAlias() {
			continue
		}
		if loan == nil || g.id != loan.standIn.entry {
			status.OnDeck = append(status.OnDeck, g.id)
		}
		if loan == nil || g.id != loan.standIn.entry && g.id != loan.ID {
			addLaunch(g)
		}
	}
	if loan != nil {
		addLaunch(loan.standIn)
	}
	for _, id := range l.appIDs() {
		if g, err := l.gameOrApp(id); err == nil {
			addLaunch(g)
		}
	}
	if status.Steam {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		status.Registered, _ = l.steam.ListShortcuts(ctx)
	}
	for _, id := range status.OnDeck {
		if _, saved, _ := l.steam.Shortcut(id); saved && !slices.Contains(status.Registered, id) {
			status.Registered = append(status.Registered, id)
		}
	}
	if status.FreeBytes, err = receiver.FreeSpace(l.gamesFolder()); err != nil {
		status.FreeBytes, err = receiver.FreeSpace(l.home)
	}
	return status, err
}
