//go:build linux

package steam

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"deckhand/internal/device/steam/vdf"
	"deckhand/internal/fault"
	"deckhand/internal/lazy"
)

const (
	stateFullyInstalled = 4
	// steamPlayApp is the app whose entry in appinfo.vdf lists Valve's compatibility tools.
	steamPlayApp = 891390
)

// compatTool is a Proton or a Linux runtime, which Steam installs as an app.
type compatTool struct {
	appID   uint32
	title   string
	name    string
	aliases []string
	runtime uint32 // the app that it runs inside, if any
}

func (t compatTool) String() string {
	if t.appID == 0 {
		return t.title
	}
	return fmt.Sprintf("%s (app %d)", t.title, t.appID)
}

// fixedTools never change their app, so they are known without Steam's list.
var fixedTools = toolList{
	{appID: 1493710, title: "Proton Experimental", name: "proton-experimental"},
	{appID: 1070560, title: "Steam Linux Runtime 1.0 (scout)", name: "SteamLinuxRuntime"},
	{appID: 1391110, title: "Steam Linux Runtime 2.0 (soldier)", name: "SteamLinuxRuntime_soldier"},
	{appID: 1628350, title: "Steam Linux Runtime 3.0 (sniper)", name: "SteamLinuxRuntime_sniper"},
	{appID: 4183110, title: "Steam Linux Runtime 4.0", name: "SteamLinuxRuntime_4"},
}

type toolList []compatTool

// named prefers a tool's own name to another's alias, and ignores case, as Steam does.
func (l toolList) named(name string) (compatTool, bool) {
	same := func(other string) bool { return strings.EqualFold(other, name) }
	i := slices.IndexFunc(l, func(t compatTool) bool { return same(t.name) })
	if i < 0 {
		i = slices.IndexFunc(l, func(t compatTool) bool { return slices.ContainsFunc(t.aliases, same) })
	}
	if i < 0 || name == "" {
		return compatTool{}, false
	}
	return l[i], true
}

func (l toolList) withID(appID uint32) compatTool {
	if i := slices.IndexFunc(l, func(t compatTool) bool { return t.appID == appID }); i >= 0 {
		return l[i]
	}
	return compatTool{appID: appID, title: "a Steam Linux Runtime"}
}

// knownTools gives Steam's list, where it can be read, and then the fixed tools.
func (c Client) knownTools() (tools toolList) {
	for _, entry := range c.appInfo(steamPlayApp).Get("extended", "compat_tools").Children {
		tool := compatTool{
			appID:   uint32(number(entry.Get("appid"))),
			title:   cmp.Or(entry.Get("display_name").Value, entry.Key),
			name:    entry.Key,
			aliases: strings.Fields(strings.ReplaceAll(entry.Get("aliases").Value, ",", " ")),
			runtime: uint32(number(entry.Get("require_tool_appid"))),
		}
		if tool.appID != 0 {
			tools = append(tools, tool)
		}
	}
	return append(tools, fixedTools...)
}

// appInfo is empty if the file is missing, half written or of a later format.
func (c Client) appInfo(appID uint32) vdf.Node {
	file, err := os.Open(c.path("appcache", "appinfo.vdf"))
	if err != nil {
		return vdf.Node{}
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return vdf.Node{}
	}
	app, _ := vdf.ReadAppInfo(file, info.Size(), appID)
	return app
}

// CheckCompatTool says what must be installed before Steam can run a title with this compat_tool.
// It passes a name that is not known, which Steam may well have, and a machine without Steam.
func (c Client) CheckCompatTool(name string) error {
	if name == "" || !c.Installed() {
		return nil
	}
	missing, _ := c.missingTools(c.knownTools(), name)
	if len(missing) == 0 {
		return nil
	}
	var links []string
	for _, tool := range missing {
		if tool.appID != 0 {
			links = append(links, fmt.Sprintf("`steam steam://install/%d`", tool.appID))
		}
	}
	how := "from Library > Tools"
	if len(links) > 0 {
		how += ", or with " + strings.Join(links, " and ")
	}
	needed := strings.Join(describe(missing), " and ")
	verb := english.PluralWord(len(missing), "is", "are")
	return fault.New(fault.MissingTool, "%s needs %s, which %s not installed on the Deck", name, needed, verb).
		Fix("Install %s on the Deck %s. Or choose another tool in the project file.", needed, how)
}

func describe(tools []compatTool) (names []string) {
	for _, tool := range tools {
		names = append(names, tool.String())
	}
	return names
}

// missingTools gives those of a tool and the runtimes under it that no library holds.
func (c Client) missingTools(tools toolList, name string) (missing []compatTool, known bool) {
	tool, known := tools.named(name)
	if !known {
		// Without Steam's list, any numbered Proton may be the stable one.
		if name == "proton-stable" && !c.hasNumberedProton() {
			return []compatTool{{title: "the newest numbered Proton"}}, true
		}
		return nil, false
	}
	seen := map[uint32]bool{}
	for ; tool.appID != 0 && !seen[tool.appID]; tool = tools.withID(tool.runtime) {
		seen[tool.appID] = true
		folder, installed := c.installFolder(tool.appID)
		if !installed {
			missing = append(missing, tool)
			continue
		}
		// The installed version may need another runtime than the latest, which the list describes.
		manifest := textVDF(filepath.Join(folder, "toolmanifest.vdf"))
		tool.runtime = uint32(number(manifest.Get("manifest", "require_tool_appid")))
	}
	return missing, true
}

func (c Client) installFolder(appID uint32) (folder string, installed bool) {
	for _, manifest := range c.inLibraries("appmanifest_" + decimal(appID) + ".acf") {
		if app, installed := installedApp(manifest); installed {
			return filepath.Join(filepath.Dir(manifest), "common", app.Get("installdir").Value), true
		}
	}
	return "", false
}

var numberedProton = lazy.Regexp(`^Proton \d`)

func (c Client) hasNumberedProton() bool {
	return slices.ContainsFunc(c.inLibraries("appmanifest_*.acf"), func(manifest string) bool {
		app, installed := installedApp(manifest)
		return installed && numberedProton().MatchString(app.Get("name").Value)
	})
}

func installedApp(manifest string) (app vdf.Node, installed bool) {
	app = textVDF(manifest).Get("AppState")
	return app, number(app.Get("StateFlags"))&stateFullyInstalled != 0
}

// Prefixes gives the app's compatdata folders, where Proton keeps its saves.
func (c Client) Prefixes(appID uint32) []string {
	paths := c.inLibraries("compatdata/" + decimal(appID))
	return slices.DeleteFunc(paths, func(path string) bool { return !isDir(path) })
}

// inLibraries matches a pattern below the steamapps folder of every library.
func (c Client) inLibraries(pattern string) (paths []string) {
	for _, steamapps := range c.libraries() {
		paths = append(paths, Glob(steamapps, pattern)...)
	}
	return paths
}

// libraries gives each steamapps folder once, Steam's own first, less those on a card that is not inserted.
func (c Client) libraries() (folders []string) {
	roots := []string{c.path()}
	for _, library := range textVDF(c.path("steamapps/libraryfolders.vdf")).Get("libraryfolders").Children {
		if root := library.Get("path").Value; filepath.IsAbs(root) {
			roots = append(roots, root)
		}
	}
	for _, root := range roots {
		folder, err := filepath.EvalSymlinks(filepath.Join(root, "steamapps"))
		if err == nil && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}
