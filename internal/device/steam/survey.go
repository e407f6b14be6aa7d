//go:build linux

package steam

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"deckhand/internal/api"
	"deckhand/internal/device/steam/vdf"
)

const flatpakHome = ".var/app/com.valvesoftware.Steam"

// Locate gives the user's Steam, or else its Flatpak, which can be looked into but has no pipe for us.
func Locate(home string) Client {
	if flatpak := (Client{filepath.Join(home, flatpakHome)}); !(Client{home}).Installed() && flatpak.Installed() {
		return flatpak
	}
	return Client{home}
}

// DebuggerFlag is the file that has Steam open its debugger.
func (c Client) DebuggerFlag() string { return c.path(".cef-enable-remote-debugging") }

// LogFolder holds the client's logs.
func (c Client) LogFolder() string { return c.path("logs") }

// RuntimeLogs are the latest of each of Steam's containers that keeps one.
func (c Client) RuntimeLogs() []string {
	return c.inLibraries("common/SteamLinuxRuntime*/var/slr-latest.log")
}

// Survey reads what Steam keeps of itself and its games. It is nil where there is no Steam.
func (c Client) Survey() *api.Steam {
	if !c.Installed() {
		return nil
	}
	_, shortcuts, _ := c.savedShortcuts()
	s := &api.Steam{
		Folder: c.path(), Flatpak: strings.HasSuffix(c.Home, flatpakHome), Running: c.Running(),
		Version: c.version(), Channel: readText(c.path("package/beta")), Shortcuts: len(shortcuts),
	}
	read := func(path string) vdf.Node {
		node, err := readVDF(path, vdf.ParseText)
		if err != nil && !errors.Is(err, fs.ErrNotExist) || err == nil && len(node.Children) == 0 {
			s.Damaged = append(s.Damaged, path)
		}
		return node
	}
	s.Accounts = len(read(c.path("config", "loginusers.vdf")).Get("users").Children)
	read(c.path("config", "config.vdf")) // only to notice damage

	for _, steamapps := range c.libraries() {
		library := api.SteamLibrary{Path: filepath.Dir(steamapps), Present: true}
		var disk unix.Statfs_t
		if unix.Statfs(steamapps, &disk) == nil {
			library.Free = int64(disk.Bavail) * disk.Bsize
			library.Size = int64(disk.Blocks) * disk.Bsize
			library.NoExec = disk.Flags&unix.ST_NOEXEC != 0
		}
		s.Libraries = append(s.Libraries, library)
		for _, path := range Glob(steamapps, "appmanifest_*.acf") {
			if app := appOf(path, read(path).Get("AppState")); app.AppID != 0 {
				s.Games = append(s.Games, app)
			}
		}
	}
	for _, library := range read(c.path("steamapps", "libraryfolders.vdf")).Get("libraryfolders").Children {
		root := library.Get("path").Value
		// A Flatpak names its own library by a path that exists only inside it.
		if root != "" && !isDir(filepath.Join(root, "steamapps")) && (library.Key != "0" || !s.Flatpak) {
			s.Libraries = append(s.Libraries, api.SteamLibrary{Path: root})
		}
	}
	slices.SortStableFunc(s.Games, func(a, b api.Installed) int { return cmp.Compare(b.Size, a.Size) })
	s.Tools = slices.Sorted(maps.Values(c.tools(s.Games)))
	return s
}

func appOf(path string, manifest vdf.Node) api.Installed {
	value := func(key string) int64 { return int64(number(manifest.Get(key))) }
	app := api.Installed{
		App:     api.App{AppID: uint32(value("appid")), Name: manifest.Get("name").Value},
		Library: filepath.Dir(filepath.Dir(path)), Size: value("SizeOnDisk"),
		State: int(value("StateFlags")), UpdateResult: int(value("UpdateResult")),
		Downloaded: value("BytesDownloaded"), ToDownload: value("BytesToDownload"),
	}
	paths := []string{path}
	if app.State != stateFullyInstalled { // Steam saves a download's progress here, and not in its manifest
		paths = append(paths, Glob(filepath.Dir(path), "downloading/state_"+decimal(app.AppID)+"_*")...)
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.ModTime().After(app.Changed) {
			app.Changed = info.ModTime()
		}
	}
	return app
}

// version is that of the newest package that the client has installed.
func (c Client) version() (version string) {
	for _, path := range Glob(c.path("package"), "steam_client_*.manifest") {
		if manifest := textVDF(path); len(manifest.Children) > 0 {
			version = max(version, manifest.Children[0].Get("version").Value)
		}
	}
	return version
}

// Private gives the names and ids of every account that has signed in, and the pipe's token.
func (c Client) Private() []string {
	words := []string{c.token()}
	account := func(id string) {
		// A short number is far more often something else.
		if n, _ := strconv.ParseUint(id, 10, 64); uint32(n) > 99_999 {
			words = append(words, decimal(uint32(n)))
		}
	}
	// A damaged file, which is when logs are read, still holds the names.
	names := regexp.MustCompile(`(?i)"(?:AccountName|PersonaName|AutoLoginUser|LastGameNameUsed)"\s+` +
		`"((?:[^"\\]|\\.)+)"|"(7656\d{13})"`)
	for _, path := range []string{c.path("config", "loginusers.vdf"), c.sessionFile("registry.vdf")} {
		for _, match := range names.FindAllStringSubmatch(readText(path), -1) {
			words = append(words, strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(match[1]))
			account(match[2])
		}
	}
	for _, known := range c.settings().Get("Accounts").Children {
		words = append(words, known.Key)
	}
	for _, folder := range Glob(c.path("userdata"), "*") {
		account(filepath.Base(folder))
	}
	return words
}

func (c Client) settings() vdf.Node {
	return textVDF(c.path("config/config.vdf")).Get("InstallConfigStore", "Software", "Valve", "Steam")
}
