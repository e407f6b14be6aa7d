//go:build linux

package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deckhand/internal/host/disk"
	"deckhand/internal/host/project"
	"deckhand/internal/lab"
	"deckhand/internal/progress"
)

// buildKeeps builds, and wants exactly these files kept, in the folder that a warning names.
func buildKeeps(t *testing.T, game project.Game, want map[string]string) {
	t.Helper()
	var folder string
	lab.Must(t, Build(t.Context(), game, func(event progress.Event) {
		if event.Kind == progress.Warning {
			_, folder, _ = strings.Cut(event.Text, " now in ")
		}
	}))
	if (folder == "") != (len(want) == 0) {
		t.Fatalf("kept files in %q, want %q", folder, want)
	}
	for name, content := range want {
		if got := read(t, folder, name); got != content {
			t.Errorf("%s was kept as %q", name, got)
		}
	}
	if folder != "" {
		if kept := snapshot(t, project.Game{Folder: folder}); strings.Count(kept, "\n") != len(want) {
			t.Errorf("kept\n%s", kept)
		}
	}
}

func TestGodotOverwritesNothingOfTheUsers(t *testing.T) {
	game := godot4(t)
	t.Setenv("MISBEHAVE", "extras")
	theirs := map[string]string{"Sky.x86_64": "a", "Sky.pck": "b", "Sky.sh": "c", "libextension.so": "d"}
	lab.WriteFiles(t, game.Folder, theirs)
	lab.WriteFiles(t, game.Folder, map[string]string{".Sky.pck.previous": "e"})
	buildKeeps(t, game, theirs)
	if read(t, game.Folder, "Sky.pck") != "pack\n" || read(t, game.Folder, ".Sky.pck.previous") != "e" {
		t.Error(snapshot(t, game))
	}
	game.Options["preset"] = "One file" // which changes the program
	buildKeeps(t, game, nil)

	lab.Must(t, os.Remove(ownFile(game, ".json")))
	buildKeeps(t, game, nil) // the same bytes are not worth keeping
}

func TestUnityOverwritesNothingOfTheUsers(t *testing.T) {
	game := unityProject(t, "")
	t.Setenv("UNITY", install(t, "unity", disk.InHome("editor")))
	theirs := map[string]string{"Sky.x86_64": "a launcher", "Sky_Data": "a file where a folder goes"}
	lab.WriteFiles(t, game.Folder, theirs)
	buildKeeps(t, game, theirs)

	edited := map[string]string{"Sky_Data/level0": "changed by hand"}
	lab.WriteFiles(t, game.Folder, edited)
	buildKeeps(t, game, edited)
}

func TestALedgerThatNamesItsFolderStillCounts(t *testing.T) {
	game := unityProject(t, "")
	t.Setenv("UNITY", install(t, "unity", disk.InHome("editor")))
	lab.WriteFiles(t, game.Folder, map[string]string{"Sky.x86_64": "old"})
	info, err := os.Stat(filepath.Join(game.Folder, "Sky.x86_64"))
	lab.Must(t, err)
	lab.WriteFiles(t, game.Root, map[string]string{".deckhand/Sky-build.json": fmt.Sprintf(
		`{"version":1,"folder":%q,"outputs":[{"path":"Sky.x86_64","size":3,"modified":%d}]}`, game.Folder, info.ModTime().UnixNano())})
	buildKeeps(t, game, nil)
}

func TestWhatAPackagerDeletesIsKept(t *testing.T) {
	lab.Tool(t, "npx")
	game := described(t, `"engine": "web", "web": {"mode": "electron"}`, map[string]string{
		"package.json": `{"name": "sky", "devDependencies": {"electron-builder": "1"}}`, "bundle.js": "1",
	})
	install(t, "packager", game.Root, "node_modules/.bin/electron-builder")
	theirs := map[string]string{"steam_appid.txt": "480", "resources/app.asar": "patched"}
	lab.WriteFiles(t, game.Folder, theirs)
	lab.WriteFiles(t, game.Folder, map[string]string{"libffmpeg.so": "\x7fELF"}) // which comes back the same
	buildKeeps(t, game, theirs)
	lab.WriteFiles(t, game.Root, map[string]string{"bundle.js": "2"})
	buildKeeps(t, game, nil)
}
