//go:build linux

package steam

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strconv"
	"time"

	"deckhand/internal/device/steam/vdf"
	"deckhand/internal/fault"
	"deckhand/internal/pause"
)

// Steam saves shortcuts.vdf some time after it answers a request, and sometimes never.
const (
	savePoll  = 10 * time.Millisecond
	saveLag   = 3 * time.Second
	saveLimit = 15 * time.Second
)

// Shortcut is a title's entry in the library.
type Shortcut struct {
	AppID uint32
	Exe   string // the program that Steam starts, in quotes; unknown until it has saved its library
	Grid  string // the account's artwork folder, which may not exist yet
}

// GameID is the 64-bit form of the app id.
func (s Shortcut) GameID() uint64 { return uint64(s.AppID)<<32 | 0x02000000 }

var artSuffixes = map[string]string{"capsule": "p", "wide": "", "hero": "_hero", "logo": "_logo", "icon": "_icon"}

// ArtPath is where Steam looks for the capsule, wide, hero, logo or icon image,
// less the extension. Any other kind gives "".
func (s Shortcut) ArtPath(kind string) string {
	suffix, known := artSuffixes[kind]
	if !known {
		return ""
	}
	return filepath.Join(s.Grid, decimal(s.AppID)+suffix)
}

// Shortcut finds the title in the saved library of the signed-in account.
func (c Client) Shortcut(id string) (shortcut Shortcut, found bool, err error) {
	config, entries, err := c.savedShortcuts()
	for _, entry := range entries {
		if appID := uint32(number(entry.Get("appid"))); appID != 0 && entry.Get("DevkitGameID").Value == id {
			return Shortcut{AppID: appID, Exe: entry.Get("Exe").Value, Grid: filepath.Join(config, "grid")}, true, nil
		}
	}
	return Shortcut{}, false, err
}

// savedShortcuts gives the signed-in account's config folder, and its games from outside Steam.
func (c Client) savedShortcuts() (config string, entries []vdf.Node, err error) {
	config, err = c.accountConfig()
	if config == "" {
		return "", nil, err
	}
	library, err := readVDF(filepath.Join(config, "shortcuts.vdf"), vdf.ParseBinary)
	return config, library.Get("shortcuts").Children, unreadable(err)
}

// AwaitShortcut waits for the entry that CreateShortcut asked for. Steam's log may
// name an entry that has since gone, so it counts only once the saved library is overdue.
func (c Client) AwaitShortcut(ctx context.Context, id string) (Shortcut, error) {
	var shortcut Shortcut
	var readErr error // a file caught half written reads well the next time
	overdue := time.Now().Add(saveLag)
	found, _ := pause.Until(ctx, savePoll, saveLimit, func() (found bool) {
		shortcut, found, readErr = c.Shortcut(id)
		if !found && time.Now().After(overdue) {
			shortcut, found = c.loggedShortcut(id)
		}
		return found
	})
	switch {
	case found:
		return shortcut, nil
	case errors.Is(ctx.Err(), context.Canceled):
		return Shortcut{}, ctx.Err()
	case readErr != nil:
		return Shortcut{}, readErr
	}
	return Shortcut{}, fault.New(fault.SteamSilent, "%s did not appear in Steam's library", id).
		Fix("Check that Steam is signed in on the Deck, then send the game again.")
}

func (c Client) loggedShortcut(id string) (Shortcut, bool) {
	config, _ := c.accountConfig()
	appID := c.loggedAppID(id)
	if config == "" || appID == 0 {
		return Shortcut{}, false
	}
	return Shortcut{AppID: appID, Grid: filepath.Join(config, "grid")}, true
}

// accountConfig is the config folder of the account marked most recent, or else
// of the last to sign in. It is "" if nobody has.
func (c Client) accountConfig() (string, error) {
	logins, err := readVDF(c.path("config", "loginusers.vdf"), vdf.ParseText)
	if err != nil {
		return "", unreadable(err)
	}
	var config string
	var latest uint64
	for _, user := range logins.Get("users").Children {
		steamID, _ := strconv.ParseUint(user.Key, 10, 64)
		account := uint32(steamID)
		if account == 0 {
			continue
		}
		folder := c.path("userdata", decimal(account), "config")
		if user.Get("MostRecent").Value == "1" {
			return folder, nil
		}
		if signedIn := number(user.Get("Timestamp")); signedIn >= latest {
			config, latest = folder, signedIn
		}
	}
	return config, nil
}

// unreadable explains an error in reading Steam's library. A file that Steam has not written yet is no error.
func unreadable(err error) error {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return fault.New(fault.BadState, "cannot read Steam's library: %w", err).
		Fix("Restart Steam on the Deck, so that it saves the file afresh, and try again.")
}

func decimal(n uint32) string { return strconv.FormatUint(uint64(n), 10) }
