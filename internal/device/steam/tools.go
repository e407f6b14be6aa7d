//go:build linux

package steam

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"deckhand/internal/api"
)

// tools gives the title of each installed Proton and custom tool, by the name that Steam's settings know it by.
func (c Client) tools(games []api.Installed) map[string]string {
	titles := map[string]string{}
	for _, game := range games {
		// "Proton 9.0 (Beta)" is proton_9, "Proton 6.3" proton_63, and "Proton - Experimental" proton_experimental.
		words := strings.Fields(strings.ToLower(strings.ReplaceAll(game.Name, "-", " ")))
		if len(words) > 1 && words[0] == "proton" && !slices.Contains(words, "runtime") &&
			game.State&stateFullyInstalled != 0 {
			titles["proton_"+strings.ReplaceAll(strings.TrimSuffix(words[1], ".0"), ".", "")] = game.Name
		}
	}
	for _, folder := range []string{c.path(), "/usr/share/steam", "/usr/local/share/steam"} {
		for _, path := range Glob(folder+"/compatibilitytools.d", "*/compatibilitytool.vdf", "*.vdf") {
			for _, tool := range textVDF(path).Get("compatibilitytools", "compat_tools").Children {
				titles[strings.ToLower(tool.Key)] = cmp.Or(tool.Get("display_name").Value, tool.Key)
			}
		}
	}
	return titles
}

// Names gives those of the installed games and of the shortcuts, by app id.
func (c Client) Names(games []api.Installed) map[uint32]string {
	names := map[uint32]string{}
	for _, game := range games {
		names[game.AppID] = game.Name
	}
	_, shortcuts, _ := c.savedShortcuts()
	for _, entry := range shortcuts {
		names[uint32(number(entry.Get("appid")))] = entry.Get("AppName").Value
	}
	return names
}

// ToolChoices lists the tools that are set for the games that are here, in Steam's settings or by a devkit.
func (c Client) ToolChoices(games []api.Installed) (choices []api.ToolChoice) {
	tools, known, names := c.tools(games), c.knownTools(), c.Names(games)
	names[0] = "every Windows game, by default"
	add := func(game, tool string, exists bool, missing []compatTool) {
		choices = append(choices, api.ToolChoice{
			Game: game, Tool: tool, Installed: exists && len(missing) == 0, Missing: describe(missing),
		})
	}
	for _, mapping := range c.settings().Get("CompatToolMapping").Children {
		appID, _ := strconv.ParseUint(mapping.Key, 10, 32)
		tool := mapping.Get("name").Value
		// A choice outlives its game. Steam fetches its Linux runtimes by itself.
		game, here := names[uint32(appID)]
		if here && tool != "" && !strings.HasPrefix(strings.ToLower(tool), "steamlinuxruntime") {
			missing, listed := c.missingTools(known, tool)
			// Only Steam's list could say which Proton the alias means.
			add(game, tool, listed || tool == "proton-stable" || tools[strings.ToLower(tool)] != "", missing)
		}
	}
	for _, path := range Glob(c.gamesDir(), "*-settings.json") {
		var settings struct {
			Tool string `json:"compat_tool"`
		}
		text, _ := os.ReadFile(path)
		_ = json.Unmarshal(text, &settings)
		folder := strings.TrimSuffix(path, "-settings.json")
		if missing, listed := c.missingTools(known, settings.Tool); listed && isDir(folder) {
			add(filepath.Base(folder), settings.Tool, true, missing)
		}
	}
	return choices
}

// Caches measures the prefixes and shader caches in Steam's own library, where they lie even for games on a card.
// When the context ends, it gives what it has.
func (c Client) Caches(ctx context.Context, games []api.Installed) (caches []api.Cache) {
	sizeOf := func(folder string) (bytes int64) {
		_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil {
				if info, err := entry.Info(); err == nil {
					bytes += info.Sys().(*syscall.Stat_t).Blocks * 512
				}
			}
			return ctx.Err()
		})
		return bytes
	}
	var ids []string
	for _, folder := range Glob(c.path("steamapps"), "compatdata/*", "shadercache/*") {
		ids = append(ids, filepath.Base(folder))
	}
	slices.Sort(ids)
	names := c.Names(games)
	for _, id := range slices.Compact(ids) {
		if appID, err := strconv.ParseUint(id, 10, 32); err == nil && ctx.Err() == nil {
			caches = append(caches, api.Cache{
				App:     api.App{AppID: uint32(appID), Name: names[uint32(appID)]},
				Prefix:  sizeOf(c.path("steamapps", "compatdata", id)),
				Shaders: sizeOf(c.path("steamapps", "shadercache", id)),
			})
		}
	}
	slices.SortFunc(caches, func(a, b api.Cache) int { return cmp.Compare(b.Prefix+b.Shaders, a.Prefix+a.Shaders) })
	return caches
}
