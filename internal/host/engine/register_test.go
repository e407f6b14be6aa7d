package engine

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"deckhand/internal/host/disk"
	"deckhand/internal/host/preflight"
	"deckhand/internal/host/project"
	"deckhand/internal/host/watch"
	"deckhand/internal/lab"
	"deckhand/internal/progress"
	"deckhand/internal/transfer/sender"
)

// tiny is a whole engine. Its project is a tiny.ini, and its build is a script.
var tiny = project.EngineSpec{
	Name: "tiny",
	Detect: func(dir string) (string, bool) {
		config, err := readConfig(filepath.Join(dir, "tiny.ini"))
		return config[""]["title"], err == nil
	},
	Options: map[string]project.Option{"mood": {Choices: []string{"glad", "sad"}}},
	Defaults: func(game *project.Game) (project.Defaults, error) {
		game.Options["mood"] = cmp.Or(game.Options["mood"], "glad")
		return project.Defaults{Folder: "made"}, nil
	},
	Start:       func(project.Game) []string { return []string{"./play.sh"} },
	UserFolder:  func(game project.Game) string { return ".tiny/" + game.ID },
	Generated:   []string{"/cache/"},
	SourceMarks: []string{"tiny.ini"},
	Check: func(_ project.Game, _ string, has func(string) bool) (problem, remedy string) {
		if has("play.sh") && !has("tiny.icon") {
			return "the build has no icon", "Draw one."
		}
		return "", ""
	},
}

func buildTiny(ctx context.Context, j *job) error {
	return j.staged(ctx, func(stage string) error {
		return os.WriteFile(filepath.Join(stage, "play.sh"), []byte("#!/bin/sh\necho "+j.game.Options["mood"]), 0o755)
	})
}

func init() { register(tiny, buildTiny) }

func TestANewEngineNeedsOnlyItsSpecAndOneLine(t *testing.T) {
	lab.EmptyHome(t)
	root := t.TempDir()
	lab.WriteFiles(t, root, map[string]string{"tiny.ini": "title=Tiny Tale"})
	expect := func(what, got, want string) {
		t.Helper()
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", what, got, want)
		}
	}
	expect("names", strings.Join(project.EngineNames(), " "), "web tiny")

	_, err := project.Init(project.InitRequest{Dir: root})
	lab.Must(t, err)
	ignored, err := disk.ReadText(filepath.Join(root, ".gitignore"))
	lab.Must(t, err)
	expect(".gitignore", string(ignored), "/made/")

	builds := func(want string) project.Game {
		t.Helper()
		game, err := project.Find(root, "Tiny Tale")
		lab.Must(t, err)
		lab.Must(t, Build(t.Context(), game, progress.Discard))
		script, err := disk.ReadText(filepath.Join(root, "made", game.Argv[0]))
		lab.Must(t, err)
		expect("the build", string(script), want)
		return game
	}
	builds("echo glad")
	lab.WriteFiles(t, root, map[string]string{
		"deckhand.json": `{"games": [{"id": "Tale", "name": "Tiny Tale", "tiny": {"mood": "Sad"}, "engine": "tiny"}]}`,
	})
	game := builds("echo sad")
	expect("user folder", game.UserFolder(), ".tiny/Tale")

	_, err = preflight.Check(game)
	lab.Must(t, err)
	made, err := sender.Source{Folder: game.Folder}.Scan(t.Context(), nil)
	lab.Must(t, err)
	inspection, err := preflight.Inspect(t.Context(), game, made.Manifest, filepath.Join(t.TempDir(), "cache"))
	lab.Must(t, err)
	want := preflight.Findings{{Problem: "the build has no icon", Remedy: "Draw one."}}
	if got := inspection.Content(); !slices.Equal(got, want) {
		t.Errorf("findings: %v", got)
	}

	files := watch.New(game, false, progress.Discard)
	files.During(func() {})
	lab.WriteFiles(t, root, map[string]string{"cache/a": "", "made/tiny.ini": "", "story.txt": "Once"})
	_, err = files.Await(t.Context(), 0)
	lab.Must(t, err)
	if got := files.Changed(); !slices.Equal(got, []string{"story.txt"}) {
		t.Errorf("changed: %q", got)
	}

	if _, err = preflight.Check(game); err == nil {
		t.Fatal("a folder of sources passed as a build")
	}
	expect("sources as a build", err.Error(), "it holds tiny.ini")
}

func TestUserFolders(t *testing.T) {
	const custom = "[application]\nconfig/use_custom_user_dir=true\nconfig/custom_user_dir_name=\"us/sky\""
	for _, c := range []struct {
		engine           project.Engine
		file, text, want string
	}{
		{"", "main.c", "", ".local/share/godot/app_userdata/Sky"},
		{"godot", "project.godot", "[application]\nconfig/name=\"A/B: C\"", ".local/share/godot/app_userdata/A-B- C"},
		{"godot", "project.godot", custom, ".local/share/us/sky"},
		{"web", "package.json", `{"build": "another tool's", "name": "racer"}`, ".config/racer"},
	} {
		game := project.Game{Name: "Sky", Engine: c.engine, Root: t.TempDir()}
		lab.WriteFiles(t, game.Root, map[string]string{c.file: c.text})
		if got := game.UserFolder(); got != c.want {
			t.Errorf("%q: got %s, want %s", c.engine, got, c.want)
		}
	}
}
