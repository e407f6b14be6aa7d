package engine

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"deckhand/internal/fault"
	"deckhand/internal/host/project"
	"deckhand/internal/lazy"
)

func godotProject(dir string) (map[string]map[string]string, error) {
	return readConfig(filepath.Join(dir, "project.godot"))
}

// godotWants is the editor that a project was made with. A number is 0 where the project does not say.
type godotWants struct {
	major, minor int
	dotnet       bool
}

func readGodotWants(game project.Game) (godotWants, error) {
	config, err := godotProject(game.Root)
	if err != nil {
		return godotWants{}, fault.New(fault.BadProject, "cannot read the Godot project: %w", err).
			Fix(`Set "root" in %s to the folder that has project.godot.`, game.File)
	}
	wants := godotWants{major: map[string]int{"3": 3, "4": 3, "5": 4}[config[""]["config_version"]]}
	features := config["application"]["config/features"]
	if version := regexp.MustCompile(`"\d+\.(\d+)"`).FindStringSubmatch(features); version != nil {
		wants.minor, _ = strconv.Atoi(version[1])
	}
	wants.dotnet = strings.Contains(features, `"C#"`) || usualOrOnly(game.Root, "", isCSharpProject) != ""
	return wants, nil
}

func isCSharpProject(name string) bool { return filepath.Ext(name) == ".csproj" }

type preset struct {
	name             string
	ours             bool // the project has none that suits
	embedsPack       bool
	include, exclude string   // filters
	templates        []string // custom ones
}

func deckTarget(game project.Game) string {
	if game.Proton() {
		return "Windows Desktop x86_64"
	}
	return "Linux x86_64"
}

// choosePreset returns the preset that the game names, else the first that makes a game for players on the Deck,
// else one of ours.
func choosePreset(game project.Game) (preset, error) {
	file := filepath.Join(game.Root, "export_presets.cfg")
	config, _ := readConfig(file) // many projects have none, or keep it out of git
	wanted := game.Options["preset"]
	var fitting, doubtful, desktop []preset
	var others []string
	for i := 0; config[fmt.Sprint("preset.", i)] != nil; i++ {
		section, options := config[fmt.Sprint("preset.", i)], config[fmt.Sprint("preset.", i, ".options")]
		found := preset{
			name: section["name"], embedsPack: options["binary_format/embed_pck"] == "true",
			include: section["include_filter"], exclude: section["exclude_filter"],
			templates: []string{options["custom_template/release"], options["custom_template/debug"]},
		}
		target := presetTarget(section["platform"], options)
		others = append(others, fmt.Sprintf("%q is for %s", found.name, target))
		switch {
		case target == deckTarget(game) && wanted != "" && wanted == found.name:
			return found, nil
		case !forPlayers(section):
		case target == deckTarget(game) && oddPresetName().MatchString(found.name):
			doubtful = append(doubtful, found)
		case target == deckTarget(game):
			fitting = append(fitting, found)
		case strings.HasPrefix(target, "Windows"), strings.HasPrefix(target, "Linux"), strings.HasPrefix(target, "macOS"):
			desktop = append(desktop, found)
		}
	}
	if wanted != "" {
		has := cmp.Or(strings.Join(others, ", "), "there is none at all")
		return preset{}, fault.New(fault.BadProject,
			"%s has no preset %q for %s: %s", file, wanted, deckTarget(game), has).
			Fix(`Correct "godot": {"preset": ...} in %s, or set "build" to export for another system.`, game.File)
	}
	if all := slices.Concat(fitting, doubtful); len(all) > 0 {
		return all[0], nil
	}
	ours := preset{name: "deckhand", ours: true}
	if len(desktop) > 0 { // the developer has said there what players get
		ours.include, ours.exclude = desktop[0].include, desktop[0].exclude
	}
	return ours, nil
}

// oddPresetName only puts a preset last, since the game itself may have such a name.
var oddPresetName = lazy.Regexp(`(?i)(^|[^a-z])(server|headless|dedicated|debug|dev|tests?)($|[^a-z])`)

func forPlayers(preset map[string]string) bool {
	for feature := range strings.SplitSeq(preset["custom_features"], ",") {
		feature = strings.ToLower(strings.TrimSpace(feature))
		if slices.Contains([]string{"dedicated_server", "server", "headless", "debug"}, feature) {
			return false
		}
	}
	return preset["dedicated_server"] != "true"
}

func presetTarget(platform string, options map[string]string) string {
	if strings.HasPrefix(strings.ToLower(platform), "linux") {
		platform = "Linux"
	} else if platform != "Windows Desktop" {
		return platform
	}
	if options["binary_format/64_bits"] == "false" {
		return platform + " x86_32"
	}
	return platform + " " + cmp.Or(options["binary_format/architecture"], "x86_64")
}
