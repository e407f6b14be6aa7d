package engine

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"deckhand/internal/fault"
	"deckhand/internal/host/project"
)

func godotProject(dir string) (map[string]map[string]string, error) {
	return readConfig(filepath.Join(dir, "project.godot"))
}

// godotMajor returns the version of Godot that the project is for, or 0 if it does not say.
func godotMajor(game project.Game) (int, error) {
	config, err := godotProject(game.Root)
	if err != nil {
		return 0, fault.New(fault.BadProject, "cannot read the Godot project: %w", err).
			Fix(`Set "root" in %s to the folder that has project.godot.`, game.File)
	}
	return map[string]int{"3": 3, "4": 3, "5": 4}[config[""]["config_version"]], nil
}

type preset struct {
	name       string
	embedsPack bool
}

// choosePreset returns the preset that the game names, or else the first that the Deck can run.
func choosePreset(game project.Game) (preset, error) {
	file := filepath.Join(game.Root, "export_presets.cfg")
	deckTarget := "Linux x86_64"
	if game.Proton() {
		deckTarget = "Windows Desktop x86_64"
	}
	add := "In Godot, open Project > Export and add a preset for " + deckTarget + "."
	config, err := readConfig(file)
	if err != nil {
		return preset{}, fault.New(fault.BadProject, "the project has no export presets: %w", err).
			Fix("%s", add+" If you have one, check that git does not ignore the file.")
	}
	wanted := game.Options["preset"]
	var others []string
	for i := 0; config[fmt.Sprint("preset.", i)] != nil; i++ {
		section, options := config[fmt.Sprint("preset.", i)], config[fmt.Sprint("preset.", i, ".options")]
		name, target := section["name"], presetTarget(section["platform"], options)
		if target == deckTarget && (wanted == "" || wanted == name) {
			return preset{name, options["binary_format/embed_pck"] == "true"}, nil
		}
		others = append(others, fmt.Sprintf("%q is for %s", name, target))
	}
	var found string
	if len(others) > 0 {
		found = ": " + strings.Join(others, ", ")
	}
	if wanted != "" {
		return preset{}, fault.New(fault.BadProject, "%s has no preset %q for %s%s", file, wanted, deckTarget, found).
			Fix(`Correct "godot": {"preset": ...} in %s, or set "build" to export for another system.`, game.File)
	}
	return preset{}, fault.New(fault.BadProject, "%s has no preset for %s%s", file, deckTarget, found).Fix("%s", add)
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
