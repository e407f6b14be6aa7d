package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/host/disk"
	"deckhand/internal/progress"
)

type godotTool struct {
	path         string
	major, minor int
}

// findGodot returns a Godot of the project's major version; another would fail, or convert the project.
func (j *job) findGodot(ctx context.Context, major int) (godotTool, error) {
	candidates := godotCandidates(major)
	chosen := chosenProgram(j.game, "binary", "GODOT")
	if chosen != "" { // the user's choice is never passed over for another
		candidates = []string{chosen}
	}
	var rejected string
	for _, candidate := range candidates {
		path, err := findProgram(candidate, "Godot")
		if err != nil {
			if chosen != "" {
				rejected = fmt.Sprintf("; %s is not a program", chosen)
			}
			continue
		}
		tool, err := j.askVersion(ctx, path)
		switch {
		case ctx.Err() != nil:
			return godotTool{}, ctx.Err()
		case err != nil:
			rejected += fmt.Sprintf("; %s does not give its version: %v", path, err)
		case major != 0 && tool.major != major:
			rejected += fmt.Sprintf("; %s is Godot %d.%d", path, tool.major, tool.minor)
		default:
			return tool, nil
		}
	}
	return godotTool{}, fault.New(fault.MissingTool,
		"cannot find Godot %d, which this project needs%s", cmp.Or(major, 4), rejected).
		Fix(`Put it on PATH as godot, or give its path in GODOT or as "godot": {"binary": ...} in %s.`, j.game.File)
}

func godotCandidates(major int) []string {
	candidates := []string{"godot", "godot4"}
	if major == 3 { // Debian's names; the first needs no display
		candidates = []string{"godot3-server", "godot3", "godot"}
	}
	switch hostOS {
	case "darwin":
		candidates = append(candidates,
			"/Applications/Godot.app", "/Applications/Godot_mono.app", disk.InHome("Applications/Godot.app"))
	case "windows":
		candidates = append(candidates, filepath.Join(os.Getenv("ProgramFiles(x86)"),
			`Steam\steamapps\common\Godot Engine\godot.windows.opt.tools.64.exe`))
	default:
		candidates = append(candidates, "org.godotengine.Godot")
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			downloads, _ := filepath.Glob(filepath.Join(dir, "Godot_v*")) // a bad pattern matches nothing
			candidates = append(candidates, downloads...)
		}
	}
	return candidates
}

var godotVersion = regexp.MustCompile(`^(\d+)\.(\d+)\.`)

func (j *job) askVersion(ctx context.Context, path string) (godotTool, error) {
	tool := godotTool{path: path}
	var cause likelyCause
	quiet := job{j.game, progress.Discard, j.log, j.secrets}
	_, err := quiet.run(ctx, exec.Command(path, "--version"), time.Minute, func(line string) {
		cause.consider(line)
		if match := godotVersion.FindStringSubmatch(strings.TrimSpace(line)); match != nil {
			tool.major, _ = strconv.Atoi(match[1])
			tool.minor, _ = strconv.Atoi(match[2])
		}
	})
	if err == nil && tool.major == 0 {
		err = errors.New(cause.String())
	}
	return tool, err
}
