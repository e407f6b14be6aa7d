//go:build linux

package steam

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// ownersShortcut was added by an older Steam, which wrote its keys in another case.
var ownersShortcut = []field{
	{"appid", uint32(0x9a08_0001)},
	{"appName", "Web Browser"},
	{"exe", `"/usr/bin/flatpak"`},
	{"LastPlayTime", uint32(1700000000)},
	{"Devkit", uint32(0)},
	{"DevkitGameID", ""},
	{"tags", []field{{"0", "favorite"}}},
}

func libraryEntries(f folders, titles map[string]title) [][]field {
	entries := [][]field{ownersShortcut}
	for _, id := range slices.Sorted(maps.Keys(titles)) {
		t := titles[id]
		entries = append(entries, []field{
			{"appid", t.AppID},
			{"AppName", "Devkit Game: " + id},
			{"Exe", `"` + f.program(id, t) + `"`},
			{"StartDir", f.games(id)},
			{"icon", ""},
			{"ShortcutPath", ""},
			{"LaunchOptions", strings.Join(t.Args, " ")},
			{"IsHidden", uint32(0)},
			{"AllowDesktopConfig", uint32(1)},
			{"AllowOverlay", uint32(1)},
			{"OpenVR", uint32(0)},
			{"Devkit", uint32(1)},
			{"DevkitGameID", id},
			{"DevkitOverrideAppID", uint32(0)},
			{"LastPlayTime", uint32(0)},
			{"FlatpakAppID", ""},
			{"sortas", ""},
			{"tags", []field{}},
		})
	}
	return entries
}

func encodeShortcuts(entries [][]field) []byte {
	var numbered []field
	for i, entry := range entries {
		numbered = append(numbered, field{strconv.Itoa(i), entry})
	}
	return appendBinary(nil, []field{{"shortcuts", numbered}}, appendString)
}
