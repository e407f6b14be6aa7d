//go:build linux

package steam

import (
	"encoding/binary"
	"fmt"
	"maps"
	"strings"
	"testing"

	"deckhand/internal/fault"
)

func appManifest(name string, state int) string {
	return fmt.Sprintf(`"AppState" { "name" %q "StateFlags" "%d" "installdir" %[1]q }`, name, state)
}

// steamPlayList is an appinfo.vdf of version 28 in which proton-stable is Proton 11.0.
func steamPlayList() string {
	tool := func(name, title, appID, runtime, aliases string) string {
		return fmt.Sprintf("\x00%s\x00\x01display_name\x00%s\x00\x01appid\x00%s\x00"+
			"\x01require_tool_appid\x00%s\x00\x01aliases\x00%s\x00\x08", name, title, appID, runtime, aliases)
	}
	entry := strings.Repeat("s", 60) + "\x00appinfo\x00\x00extended\x00\x00compat_tools\x00" +
		tool("proton_11", "Proton 11.0-2", "4628710", "4183110", "proton-9,proton-stable,proton_10") +
		tool("proton_10", "Proton 10.0-4", "3658110", "1628350", "proton-10") + "\x08\x08\x08\x08"
	head := binary.LittleEndian.AppendUint32([]byte("(DV\x07\x01\x00\x00\x00"), steamPlayApp)
	return string(binary.LittleEndian.AppendUint32(head, uint32(len(entry)))) + entry + "\x00\x00\x00\x00"
}

func TestCheckCompatTool(t *testing.T) {
	const (
		list     = "appcache/appinfo.vdf"
		proton   = "steamapps/appmanifest_4628710.acf"
		older    = "steamapps/appmanifest_3658110.acf"
		runtime  = "steamapps/appmanifest_4183110.acf"
		manifest = "steamapps/common/Proton 11.0/toolmanifest.vdf"
	)
	type files = map[string]string
	requiring := func(appID int) string { return fmt.Sprintf(`manifest { require_tool_appid %d }`, appID) }
	whole := files{
		list: steamPlayList(), manifest: requiring(4183110), runtime: appManifest("Runtime", 4),
		proton: appManifest("Proton 11.0", 6), older: appManifest("Proton 10.0", 4),
	}
	for name, test := range map[string]struct {
		tool    string
		changes files // "" deletes
		needs   string
	}{
		"all there":           {"proton-stable", nil, ""},
		"only an older one":   {"proton-stable", files{proton: ""}, "Proton 11.0-2 (app 4628710), which is"},
		"still downloading":   {"Proton-Stable", files{proton: appManifest("Proton 11.0", 1026)}, "Proton 11.0-2 (app 4628710),"},
		"no runtime":          {"proton-stable", files{runtime: ""}, "Steam Linux Runtime 4.0 (app 4183110), which is"},
		"neither":             {"proton-stable", files{proton: "", runtime: ""}, "Proton 11.0-2 (app 4628710) and Steam Linux Runtime 4.0 (app 4183110), which are"},
		"its own runtime":     {"proton-stable", files{manifest: requiring(55)}, "a Steam Linux Runtime (app 55),"},
		"needs itself":        {"proton-stable", files{manifest: requiring(4628710)}, ""},
		"a name over aliases": {"proton_10", files{older: ""}, "Proton 10.0-4 (app 3658110) and"},
		"no list":             {"proton-stable", files{list: "", proton: ""}, ""},
		"a cut list":          {"proton-stable", files{list: steamPlayList()[:150], proton: ""}, ""},
		"no list, no Proton":  {"proton-stable", files{list: "", proton: "", older: "{ damaged"}, "the newest numbered Proton,"},
		"no list, fixed app":  {"SteamLinuxRuntime_sniper", files{list: ""}, "Steam Linux Runtime 3.0 (sniper) (app 1628350),"},
		"a custom tool":       {"GE-Proton9-20", nil, ""},
		"a native game":       {"", nil, ""},
	} {
		present := maps.Clone(whole)
		maps.Copy(present, test.changes)
		maps.DeleteFunc(present, func(_, content string) bool { return content == "" })
		err := installed(t, present).CheckCompatTool(test.tool)
		if test.needs == "" {
			if err != nil {
				t.Errorf("%s: %v", name, err)
			}
		} else if !fault.Is(err, fault.MissingTool) || !strings.Contains(err.Error(), " needs "+test.needs) {
			t.Errorf("%s: got %v, want it to need %s", name, err, test.needs)
		}
	}
	if err := (Client{Home: t.TempDir()}).CheckCompatTool("proton-stable"); err != nil {
		t.Errorf("without Steam: %v", err)
	}
}
