//go:build linux

package game

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"deckhand/internal/device/kiosk"
	"deckhand/internal/durable"
	"deckhand/internal/fault"
	"deckhand/internal/proc"
	"deckhand/internal/progress"
	"deckhand/internal/transfer/receiver"
)

// journal is written before anything else of a loan, and deleted last. Whoever has the loan locks a file beside it.
type journal struct {
	Version int    `json:"version"`
	Boot    string `json:"boot"`
}

const (
	journalVersion = 1
	bootFile       = "/proc/sys/kernel/random/boot_id"
)

func thisBoot() string {
	id, _ := os.ReadFile(bootFile)
	return strings.TrimSpace(string(id))
}

func (g game) journalFile() string { return g.loanFile("") + ".json" }

func (g game) journalLock() *flock.Flock { return flock.New(g.loanFile("") + ".lock") }

// openJournal begins a stand-in's life.
func (g game) openJournal(ctx context.Context) (unlock func(), err error) {
	if g.lending.Load() != nil {
		return nil, fault.New(fault.Busy, "this job has lent a game's place already").Fix("End that loan first.")
	}
	if err := os.MkdirAll(g.loansFolder(), 0o700); err != nil {
		return nil, err
	}
	lock := g.journalLock()
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, err
	}
	if isFile(g.journalFile()) {
		err = g.endAbandoned(ctx)
	} else if g.mustBeSent() == nil {
		err = fault.New(fault.Unsupported, "the Deck has a game called %s, a name that this job needs", g.entry).
			Fix("Give that game another id, and take it off with `deckhand remove %s`.", g.entry)
	}
	if err == nil {
		text, _ := json.Marshal(journal{journalVersion, thisBoot()}) // a number and a string
		err = errors.Join(durable.WriteFile(g.journalFile(), text, 0o600), syncFolder(g.loansFolder()))
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return func() { _ = lock.Close() }, nil
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// recovery keeps callers from seeing a stand-in that is half gone, and from each waiting for a Steam that hangs.
type recovery struct {
	mutex    sync.Mutex
	notUntil time.Time
}

// EndAbandonedLoans clears away the stand-ins of agents that were killed or lost their power.
// What cannot go yet, such as an entry while Steam is not running, waits for the next call.
func (l *Library) EndAbandonedLoans(ctx context.Context) {
	l.recovery.mutex.Lock()
	defer l.recovery.mutex.Unlock()
	if time.Now().Before(l.recovery.notUntil) {
		return
	}
	files, _ := os.ReadDir(l.loansFolder())
	for _, file := range files {
		id, isJournal := strings.CutSuffix(file.Name(), ".json")
		player, err := l.game(id)
		if !isJournal || err != nil {
			continue
		}
		lock := player.journalLock()
		if free, _ := lock.TryLock(); free {
			if fault.Is(player.standIn().endAbandoned(context.WithoutCancel(ctx)), fault.SteamSilent) {
				l.recovery.notUntil = time.Now().Add(time.Minute)
			}
			_ = lock.Close()
		}
	}
}

func (g game) endAbandoned(ctx context.Context) error {
	text, err := os.ReadFile(g.journalFile())
	if err != nil {
		return err
	}
	var left journal
	if json.Unmarshal(text, &left) == nil && left.Version > journalVersion {
		return fault.New(fault.BadState, "a newer deckhand left %s on the Deck", g.entry).
			Fix("Update deckhand on this computer.")
	}
	if err := g.closeForGood(ctx, progress.Discard); err != nil {
		return err
	}
	if left.Boot != thisBoot() {
		if err := g.keepPlayedPrefix(); err != nil {
			return err
		}
	}
	return g.dismantle(ctx)
}

// keepPlayedPrefix is for a Windows stand-in that somebody has played since the Deck restarted: no wrapper could refuse.
func (g game) keepPlayedPrefix() error {
	booted := proc.Booted()
	for _, prefix := range g.steam.Prefixes(g.appID()) {
		if modified(filepath.Join(prefix, "pfx/user.reg")) > booted.UnixNano() ||
			modified(filepath.Join(prefix, "pfx.lock")) > booted.UnixNano() {
			if _, err := moveAside(prefix, g.destination().Aside+"-proton-prefix"); err != nil {
				return err
			}
		}
	}
	return nil
}

// closeForGood also sees out a launch that Steam has yet to carry out.
func (g game) closeForGood(ctx context.Context, report progress.Func) error {
	if _, err := g.stop(ctx, nil, report); err != nil {
		return err
	}
	return g.awaitCancelled(ctx, report)
}

// dismantle deletes a stand-in. Its files go first, so that an entry which has to stay starts nothing.
func (g game) dismantle(ctx context.Context) (err error) {
	trash := g.destination().Trash
	defer func() { go receiver.EmptyTrash(trash) }()
	err = errors.Join(receiver.Discard(g.real, trash), receiver.Discard(g.lentBuilds(), trash))
	own := slices.Concat([]string{g.loanFile(""), g.state("")}, kiosk.Profiles(g.home, g.entry))
	for _, kind := range steamFileKinds {
		own = append(own, g.steamFile(kind))
	}
	for _, path := range own {
		err = errors.Join(err, receiver.RemoveAll(path))
	}
	if known, found := g.trackers.LoadAndDelete(g.entry); found {
		known.(*tracker).close()
	}
	if err = errors.Join(err, g.deleteEntry(ctx)); err != nil {
		return err
	}
	return os.Remove(g.journalFile())
}

// deleteEntry has Steam delete the Proton prefix too.
func (g game) deleteEntry(ctx context.Context) error {
	if !g.steam.Installed() {
		return nil
	}
	listed, err := g.steam.ListShortcuts(ctx)
	if err != nil || !slices.Contains(listed, g.entry) {
		return err
	}
	return g.steam.DeleteShortcut(ctx, g.entry)
}

func (t *tracker) close() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.owner.close()
}
