//go:build linux

package steam

import (
	"fmt"
	"maps"
	"os"
	"slices"
)

const protonFolder = "steamapps/common/Proton 11.0"

// The Linux runtimes, whose folders have these names too.
const (
	scout    = "SteamLinuxRuntime"
	soldier  = "SteamLinuxRuntime_soldier"
	sniper   = "SteamLinuxRuntime_sniper"
	runtime4 = "SteamLinuxRuntime_4"
)

type compatTool struct {
	appID     uint32
	name      string // in Steam's list, where what a devkit calls the tool may be only an alias
	title     string
	folder    string // none if it is not installed to begin with
	runsUnder string // another of compatTools
}

// compatTools are by the name that a devkit gives. The Linux runtimes are in name
// only: a game that asks for one runs on this machine's own libraries.
var compatTools = map[string]compatTool{
	"proton-stable":       {4628710, "proton_11", "Proton 11.0", "Proton 11.0", runtime4},
	"proton-experimental": {1493710, "proton_experimental", "Proton Experimental", "", runtime4},
	"proton-10":           {3658110, "proton_10", "Proton 10.0", "Proton 10.0", sniper},

	scout:    {1070560, "steamlinuxruntime", "Steam Linux Runtime 1.0 (scout)", scout, soldier},
	soldier:  {1391110, "steamlinuxruntime_soldier", "Steam Linux Runtime 2.0 (soldier)", soldier, ""},
	sniper:   {1628350, "steamlinuxruntime_sniper", "Steam Linux Runtime 3.0 (sniper)", sniper, ""},
	runtime4: {4183110, "steamlinuxruntime_4", "Steam Linux Runtime 4.0", runtime4, ""},
}

func (t compatTool) manifest() string { return fmt.Sprintf("steamapps/appmanifest_%d.acf", t.appID) }

func (f folders) has(tool compatTool) bool {
	_, err := os.Stat(f.steam(tool.manifest()))
	return err == nil
}

// missingTool is nil if a compat_tool and its runtime are installed. Deleting an app's manifest uninstalls it.
func (f folders) missingTool(name string) error {
	for name != "" {
		tool, known := compatTools[name]
		if !known {
			return fmt.Errorf("compatibility tool %q is not installed", name)
		}
		if !f.has(tool) {
			return fmt.Errorf("compatibility tool %q is not installed (AppID %d)", name, tool.appID)
		}
		name = tool.runsUnder
	}
	return nil
}

func (f folders) installedTools() (count int) {
	for _, tool := range compatTools {
		if f.has(tool) {
			count++
		}
	}
	return count
}

// toolFiles gives Steam's list of tools and the manifests of those that are installed, by their paths.
// An older Proton is among them, as on a Deck that has been used for a while, and is no use to proton-stable.
func toolFiles() map[string]string {
	files := map[string]string{}
	var listed []field
	for _, alias := range slices.Sorted(maps.Keys(compatTools)) {
		tool := compatTools[alias]
		entry := []field{
			{"appid", tool.appID}, {"display_name", tool.title}, {"to_oslist", "linux"}, {"aliases", alias},
		}
		requirement := ""
		if runtime, needed := compatTools[tool.runsUnder]; needed {
			entry = append(entry, field{"require_tool_appid", runtime.appID})
			requirement = fmt.Sprintf("  \"require_tool_appid\" \"%d\"\n", runtime.appID)
		}
		listed = append(listed, field{tool.name, entry})
		if tool.folder != "" {
			files[tool.manifest()] = fmt.Sprintf(appManifest, tool.appID, tool.title, tool.folder)
			files["steamapps/common/"+tool.folder+"/toolmanifest.vdf"] = fmt.Sprintf(toolManifest, requirement)
		}
	}
	files["appcache/appinfo.vdf"] = string(encodeAppInfo(map[uint32][]field{
		7: {{"common", []field{{"name", "Steam Client"}}}},
		891390: {
			{"common", []field{{"name", "SteamPlay 2.0 Manifests"}}},
			{"extended", []field{{"compat_tools", listed}}},
		},
	}))
	return files
}

const appManifest = `"AppState"
{
	"appid"		"%d"
	"name"		%q
	"StateFlags"		"4"
	"installdir"		%q
}
`

const toolManifest = `"manifest"
{
  "version" "2"
%s}
`
