package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/host/disk"
	"deckhand/internal/lazy"
	"deckhand/internal/progress"
)

type godotTool struct {
	path         string
	major, minor int
	release      string // as its folder of export templates is named: 4.4.1.stable
	dotnet       bool
}

// findGodot returns the editor that suits the project best.
// One of another major version would fail or convert it, and one without .NET would export C# scripts dead.
func (b *godotBuild) findGodot(ctx context.Context) (godotTool, error) {
	needsDotnet := b.wants.dotnet && b.sources.has(".cs")
	editors, rejected := b.editors()
	var usable []godotTool
	for _, path := range editors {
		tool, err := b.askVersion(ctx, path)
		switch {
		case ctx.Err() != nil:
			return godotTool{}, ctx.Err()
		case err != nil:
			rejected += fmt.Sprintf("; %s does not give its version: %v", path, err)
		case b.wants.major != 0 && tool.major != b.wants.major:
			rejected += fmt.Sprintf("; %s is Godot %d.%d", path, tool.major, tool.minor)
		case needsDotnet && !tool.dotnet:
			rejected += fmt.Sprintf("; %s has no .NET", path)
		case b.wants.distance(tool) == 0:
			return tool, nil
		default:
			usable = append(usable, tool)
		}
	}
	if len(usable) > 0 {
		return slices.MinFunc(usable, func(x, y godotTool) int { return b.wants.distance(x) - b.wants.distance(y) }), nil
	}
	needed := fmt.Sprint("Godot ", cmp.Or(b.wants.major, 4))
	if needsDotnet {
		needed += " with .NET"
	}
	return godotTool{}, fault.New(fault.MissingTool, "cannot find %s, which this project needs%s", needed, rejected).
		Fix(`Put it on PATH as godot, or give its path in GODOT or as "godot": {"binary": ...} in %s.`, b.game.File)
}

// distance ranks editors: the project's own version, then the nearest newer one, then the nearest older one.
func (w godotWants) distance(tool godotTool) (distance int) {
	switch {
	case w.minor == 0:
	case tool.minor >= w.minor:
		distance = 2 * (tool.minor - w.minor)
	default:
		distance = 1000 + 2*(w.minor-tool.minor)
	}
	if w.dotnet && !tool.dotnet {
		distance++
	}
	return distance
}

func (b *godotBuild) warnOfEditor() {
	if b.tool.minor < b.wants.minor {
		b.report.Warnf("The project was made with Godot %d.%d, and %s is only %d.%d. What is newer will not work.",
			b.tool.major, b.wants.minor, b.tool.path, b.tool.major, b.tool.minor)
	}
	if b.wants.dotnet && !b.tool.dotnet {
		b.report.Warnf("The project is set up for C#, and %s has no .NET. That will do only while it has no C# script.",
			b.tool.path)
	}
}

// editors lists the programs that may be the editor. The user's choice is never passed over for another.
func (b *godotBuild) editors() (paths []string, problem string) {
	if chosen := chosenProgram(b.game, "binary", "GODOT"); chosen != "" {
		path, err := findProgram(chosen, "Godot")
		if err != nil {
			return nil, fmt.Sprintf("; %s is not a program", chosen)
		}
		return []string{path}, ""
	}
	for _, candidate := range godotCandidates(b.wants.major) {
		if path, err := findProgram(candidate, "Godot"); err == nil && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths, ""
}

func godotCandidates(major int) []string {
	candidates := []string{"godot", "godot4", "godot-mono", "godot4-mono"}
	if major == 3 { // Debian's names; the first needs no display
		candidates = []string{"godot3-server", "godot3", "godot", "godot3-mono"}
	}
	switch hostOS {
	case "darwin":
		for _, dir := range []string{"/Applications", disk.InHome("Applications")} {
			applications, _ := filepath.Glob(filepath.Join(dir, "Godot*.app")) // a bad pattern matches nothing
			candidates = append(candidates, applications...)
		}
	case "windows":
		candidates = append(candidates, filepath.Join(os.Getenv("ProgramFiles(x86)"),
			`Steam\steamapps\common\Godot Engine\godot.windows.opt.tools.64.exe`))
	default:
		candidates = append(candidates, "org.godotengine.Godot", "org.godotengine.GodotSharp")
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			downloads, _ := filepath.Glob(filepath.Join(dir, "Godot_v*"))
			slices.Reverse(downloads) // the latest patch first
			candidates = append(candidates, downloads...)
		}
	}
	return candidates
}

var godotVersion = lazy.Regexp(`^(\d+)\.(\d+)\.(?:\d+\.)?\w+(\.mono)?`)

func (j *job) askVersion(ctx context.Context, path string) (godotTool, error) {
	tool := godotTool{path: path}
	var cause likelyCause
	_, err := j.quiet().run(ctx, exec.Command(path, "--version"), time.Minute, func(line string) {
		cause.consider(line)
		if match := godotVersion().FindStringSubmatch(strings.TrimSpace(line)); match != nil {
			tool.major, _ = strconv.Atoi(match[1])
			tool.minor, _ = strconv.Atoi(match[2])
			tool.release, tool.dotnet = match[0], match[3] != ""
		}
	})
	if err == nil && tool.major == 0 {
		err = errors.New(cause.String())
	}
	return tool, err
}

// quiet is the job for a program whose output belongs only in the log.
func (j job) quiet() *job {
	j.report = progress.Discard
	return &j
}

// templateFolders are where an editor may keep export templates, in a folder for each release.
func templateFolders(editor string) (folders []string) {
	if resolved, err := filepath.EvalSymlinks(editor); err == nil {
		editor = resolved
	}
	for _, data := range []string{
		filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), disk.InHome(".local/share")), "godot"),
		disk.InHome("Library/Application Support/Godot"),
		filepath.Join(cmp.Or(os.Getenv("APPDATA"), disk.InHome("AppData/Roaming")), "Godot"),
		disk.InHome(".var/app", filepath.Base(editor), "data/godot"), // Flatpak
		filepath.Join(filepath.Dir(editor), "editor_data"),           // self-contained, as from Steam
	} {
		folders = append(folders, filepath.Join(data, "export_templates"), filepath.Join(data, "templates"))
	}
	return folders
}

// packagedTemplates are the programs beside the editor that Debian has in place of export templates: release and debug.
func packagedTemplates(editor string, major int) []string {
	dir := filepath.Dir(editor)
	if major == 3 {
		return []string{filepath.Join(dir, "godot3-runner"), filepath.Join(dir, "godot3-runner")}
	}
	return []string{filepath.Join(dir, "godot-template-release"), filepath.Join(dir, "godot-template-debug")}
}
