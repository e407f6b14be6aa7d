//go:build linux

package steam

// containerFolders names the download that holds each Linux runtime's libraries. Scout runs inside soldier.
var containerFolders = map[string]string{
	"SteamLinuxRuntime":        "SteamLinuxRuntime_soldier",
	"SteamLinuxRuntime_sniper": "SteamLinuxRuntime_sniper",
	"SteamLinuxRuntime_4":      "SteamLinuxRuntime_4",
}

// LibraryFolders gives the folders of shared libraries that Steam adds to the system's
// for a game with this compat_tool, and those of the container that it runs the game in.
func (c Client) LibraryFolders(tool string) (added, container []string) {
	scout := []string{
		c.path("ubuntu12_32/steam-runtime/lib/x86_64-linux-gnu"),
		c.path("ubuntu12_32/steam-runtime/usr/lib/x86_64-linux-gnu"),
	}
	download, contained := containerFolders[tool]
	if !contained {
		return scout, nil
	}
	container = c.inLibraries("common/" + download + "/*_platform_*/files/lib/x86_64-linux-gnu")
	if tool == "SteamLinuxRuntime" && len(container) > 0 {
		container = append(container, scout...)
	}
	return nil, container
}

// GameOutput is the file in which Steam collects what every game prints.
func (c Client) GameOutput() string { return c.path("logs", "console-linux.txt") }
