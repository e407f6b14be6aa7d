//go:build linux

package steam

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

// installed is a Steam where Debian puts it.
func installed(t *testing.T, files map[string]string) Client {
	c := Client{Home: t.TempDir()}
	lab.WriteFiles(t, c.sessionFile("debian-installation"), files)
	lab.Must(t, os.Symlink("debian-installation", c.sessionFile("steam")))
	return c
}

// library holds an owner's shortcut, then the title Game with the app id's four bytes.
func library(appID string) string {
	return "\x00Shortcuts\x00" +
		"\x000\x00\x02appid\x00\x01\x02\x03\x84\x01exe\x00Game\x00\x07Novel\x0012345678\x08" +
		"\x001\x00\x00tags\x00\x08\x01devkitgameid\x00Game\x00\x02AppID\x00" + appID + "\x08\x08\x08"
}

func login(account int64, fields string) string {
	return fmt.Sprintf(`"%d" { %s }`, 76561197960265728+account, fields)
}

var signedIn = "users {" + login(7, "MostRecent 1") + "}"

func TestShortcutIsReadFromTheSignedInAccount(t *testing.T) {
	for logins, account := range map[string]string{
		login(5, "MostRecent 0 Timestamp 9") + login(7, "mostrecent 1 Timestamp 1"): "7",
		login(5, "Timestamp 9") + login(7, "Timestamp 1"):                           "5",
		login(0, "MostRecent 1") + login(7, ""):                                     "7",
	} {
		c := installed(t, map[string]string{
			"config/loginusers.vdf":           "users {" + logins + "}",
			"userdata/0/config/shortcuts.vdf": library("\x01\x00\x00\x80"),
			"userdata/5/config/shortcuts.vdf": library("\x05\x00\x00\x80"),
			"userdata/7/config/shortcuts.vdf": library("\x07\x00\x00\x80"),
		})
		want := Shortcut{AppID: 1<<31 + uint32(account[0]-'0'), Grid: c.path("userdata", account, "config/grid")}
		if got, found, err := c.Shortcut("Game"); got != want || !found || !c.Installed() {
			t.Errorf("%s: got %v, %v, want %v", logins, got, err, want)
		}
		if _, found, err := c.Shortcut("game"); found || err != nil {
			t.Errorf("another id: found %v, %v", found, err)
		}
	}
}

func TestShortcutInAMissingOrDamagedLibrary(t *testing.T) {
	c := installed(t, map[string]string{"config/loginusers.vdf": signedIn})
	for _, c := range []Client{c, {Home: t.TempDir()}} {
		if _, found, err := c.Shortcut("Game"); found || err != nil {
			t.Errorf("found %v, %v", found, err)
		}
	}
	lab.WriteFiles(t, c.path(), map[string]string{"userdata/7/config/shortcuts.vdf": library("1234")[:30]})
	_, _, err := c.Shortcut("Game")
	wantFault(t, err, fault.BadState)
}

func TestAwaitShortcut(t *testing.T) {
	const logged = `sanitize shortcut app id "/home/deck/devkit-game/%s/run.sh": replacing 0 with %d` + "\n"
	log := fmt.Sprintf(logged+logged+logged, "Game", 1, "Game", uint32(4000000000), "Game2", 3)
	synctest.Test(t, func(t *testing.T) {
		c := installed(t, map[string]string{"config/loginusers.vdf": signedIn, "logs/console_log.txt": log})
		if got, err := c.AwaitShortcut(t.Context(), "Game"); got.AppID != 4000000000 || got.Grid != c.path("userdata/7/config/grid") {
			t.Errorf("never saved: got %v, %v", got, err)
		}
		_, err := c.AwaitShortcut(t.Context(), "Other")
		wantFault(t, err, fault.SteamSilent)

		save := func(content string) {
			lab.WriteFiles(t, c.path(), map[string]string{"userdata/7/config/shortcuts.vdf": content})
		}
		save(library("1234")[:30])
		time.AfterFunc(time.Second, func() { save(library("\x09\x00\x00\x00")) })
		if got, err := c.AwaitShortcut(t.Context(), "Game"); got.AppID != 9 {
			t.Errorf("saved late: got %v, %v", got, err)
		}
	})
}

func TestArtPath(t *testing.T) {
	for kind, want := range map[string]string{
		"capsule": "/grid/4000000000p", "wide": "/grid/4000000000", "hero": "/grid/4000000000_hero",
		"logo": "/grid/4000000000_logo", "icon": "/grid/4000000000_icon", "poster": "",
	} {
		if got := (Shortcut{AppID: 4000000000, Grid: "/grid"}).ArtPath(kind); got != want {
			t.Errorf("%s: got %q, want %q", kind, got, want)
		}
	}
}

func TestLibrariesOnOtherDrives(t *testing.T) {
	card := t.TempDir()
	lab.WriteFiles(t, card, map[string]string{
		"steamapps/appmanifest_1493710.acf": appManifest("Proton Experimental", 6),
		"steamapps/compatdata/77/config":    "",
	})
	c := installed(t, map[string]string{"steamapps/compatdata/77/config": ""})
	wantFault(t, c.CheckCompatTool("proton-experimental"), fault.MissingTool) // Steam does not list the card yet
	lab.WriteFiles(t, c.path(), map[string]string{"steamapps/libraryfolders.vdf": fmt.Sprintf(
		`libraryfolders { 0 { path %q } 1 { path %q } 2 { path %q } }`, c.sessionFile("steam"), card, card+"/ejected")})

	lab.Must(t, c.CheckCompatTool("proton-experimental"))
	want := []string{c.path("steamapps/compatdata/77"), filepath.Join(card, "steamapps/compatdata/77")}
	if got := c.Prefixes(77); !slices.Equal(got, want) || c.Prefixes(78) != nil {
		t.Errorf("got %v, want %v", got, want)
	}
}
