package engine

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"deckhand/internal/fault"
	"deckhand/internal/host/project"
	"deckhand/internal/transfer/manifest"
)

func (j *job) nodeTool(name string) tool {
	t := tool{
		name: name,
		failures: []sign{
			{regexp.MustCompile(`npx canceled due to missing packages|could not determine executable to run`), "Add the packager to devDependencies, and run `npm install`."},
			{regexp.MustCompile(`^⨯ `), "Correct that and try again."},
			{regexp.MustCompile(`\berror TS\d+:|^ERROR in |error during build|✘ \[ERROR\]|^An unhandled (rejection|exception|error) has occurred`), ""},
		},
		remedy: "Correct that and try again.",
	}
	if !exists(filepath.Join(j.game.Root, "node_modules")) {
		t.remedy = "The project has no node_modules: run `npm install` if it needs any."
	}
	return t
}

func buildWeb(ctx context.Context, j *job) error {
	pkg := project.ReadPackage(j.game.Root)
	electron := j.game.Web.Mode == "electron"
	script := pkg.Scripts["build"]
	switch {
	case pkg.Err != nil && (electron || !errors.Is(pkg.Err, fs.ErrNotExist)):
		return fault.New(fault.BadProject, "cannot read the package.json in %s: %w", j.game.Root, pkg.Err).Fix(`Correct it, or "root" in %s.`, j.game.File)
	case !electron && script == "": // pages that are written by hand
		return nil
	case !electron:
		return j.fresh(ctx, func() (*reading, error) { return j.runNode(ctx, scriptRunner(j.game.Root), "run", "build") })
	case strings.Contains(script, "electron-builder") || strings.Contains(script, "electron-forge"): // it would package for this computer
		if err := j.runBeforePackager(ctx, script); err != nil {
			return err
		}
	case script != "":
		if _, err := j.runNode(ctx, scriptRunner(j.game.Root), "run", "build"); err != nil {
			return err
		}
	}
	packager := []string{"electron-builder", "--linux", "dir", "--x64"}
	if pkg.Forge() {
		packager = []string{"electron-forge", "package", "--platform=linux", "--arch=x64"}
	}
	return j.guarded(ctx, func() error {
		return j.fresh(ctx, func() (*reading, error) { return j.runNode(ctx, "npx", packager...) })
	})
}

// runBeforePackager runs the start of a script such as "tsc && vite build && electron-builder", as npm would.
func (j *job) runBeforePackager(ctx context.Context, script string) error {
	before := script[:regexp.MustCompile(`electron-(builder|forge)`).FindStringIndex(script)[0]]
	end := max(strings.LastIndex(before, "&&"), strings.LastIndex(before, ";"))
	if end < 0 {
		return nil
	}
	line := strings.TrimSpace(before[:end])
	j.report.Stepf("Building %s: %s", j.game.ID, line)
	cmd := shellCommand(line)
	cmd.Env = append(cmd.Environ(), "PATH="+filepath.Join(j.game.Root, "node_modules", ".bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	_, err := j.runTool(ctx, cmd, j.nodeTool("`"+line+"`"))
	return err
}

// scriptRunner is the package manager that wrote the project's lock file, if it is installed.
func scriptRunner(root string) string {
	for _, manager := range [][2]string{{"pnpm", "pnpm-lock.yaml"}, {"yarn", "yarn.lock"}, {"bun", "bun.lock"}, {"bun", "bun.lockb"}} {
		if _, err := exec.LookPath(manager[0]); err == nil && exists(filepath.Join(root, manager[1])) {
			return manager[0]
		}
	}
	return "npm"
}

func (j *job) runNode(ctx context.Context, program string, args ...string) (*reading, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return nil, fault.New(fault.MissingTool, "cannot find %s, which builds this game", program).Fix("Install Node.js, and open a new terminal.")
	}
	line := program + " " + strings.Join(args, " ")
	j.report.Stepf("Building %s: %s", j.game.ID, line)
	cmd := scriptCommand(path, args...)
	// With no terminal, npx would fetch and run a package that the project never chose.
	cmd.Env = append(cmd.Environ(), "npm_config_yes=false", "npm_config_update_notifier=false")
	return j.runTool(ctx, cmd, j.nodeTool("`"+line+"`"))
}

// fresh fails a build that wrote nothing in the folder. These tools choose their own output, so it cannot be staged.
func (j *job) fresh(ctx context.Context, build func() (*reading, error)) error {
	before, _ := manifest.Walk(ctx, j.game.Folder, "", nil) // there may be none yet
	log, err := build()
	if err != nil {
		return err
	}
	after, _ := manifest.Walk(ctx, j.game.Folder, "", nil)
	written := slices.ContainsFunc(after, func(e manifest.Entry) bool {
		old := before.Find(e.Path)
		return e.Kind == manifest.File && (old == nil || old.Stamp != e.Stamp)
	})
	// Some bundlers rightly leave alone an output that would not change, and say so.
	text, _ := os.ReadFile(j.log.Name())
	if written || len(after) > 0 && regexp.MustCompile(`\[(compared for emit|cached)\]|cache hit|output from the cache|✨ Built in`).Match(text) {
		return ctx.Err()
	}
	return j.failed(`Set "folder" to where it writes; or set "build" to the command, which is then judged by its exit status.`,
		"%s wrote nothing in %s: %s", log.name, j.game.Folder, log.cause)
}
