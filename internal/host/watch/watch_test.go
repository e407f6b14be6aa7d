package watch_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"deckhand/internal/host/project"
	"deckhand/internal/host/session/sessiontest"
	"deckhand/internal/host/watch"
	"deckhand/internal/lab"
	"deckhand/internal/progress"
)

func TestABuildCountsOnceItsLastFileIsWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		game := sessiontest.Project(t)
		files := watch.New(game, false, progress.Discard)
		files.During(func() {})
		if changed, err := files.Await(t.Context(), time.Second); changed || err != nil {
			t.Fatalf("with nothing written: %v, %v", changed, err)
		}

		written := []string{"a", "b", "c", "d"}
		go func() {
			for _, name := range written {
				lab.WriteFiles(t, game.Folder, map[string]string{name: name})
				time.Sleep(110 * time.Millisecond)
			}
		}()
		if changed, err := files.Await(t.Context(), time.Minute); !changed || !slices.Equal(files.Changed(), written) {
			t.Errorf("%q changed: %v", files.Changed(), err)
		}
	})
}

func builtGame(t *testing.T) project.Game {
	game := sessiontest.Project(t)
	game.Build.Command = "make"
	return game
}

func TestOnlyAnEditOfTheSourcesDuringABuildCallsForAnother(t *testing.T) {
	game := builtGame(t)
	files := watch.New(game, false, progress.Discard)
	if files.During(func() { lab.WriteFiles(t, game.Folder, map[string]string{"sky.pck": "built"}) }) {
		t.Errorf("the build itself counted: %q", files.Changed())
	}
	again := files.During(func() { lab.WriteFiles(t, game.Root, map[string]string{"main.c": "edited"}) })
	if !again || !slices.Equal(files.Changed(), []string{"main.c"}) {
		t.Errorf("the edit gave %v, %q", again, files.Changed())
	}
}

func TestABuildThatWritesAmongItsSourcesDoesNotRunForEver(t *testing.T) {
	game := builtGame(t)
	var reports sessiontest.Reports
	files := watch.New(game, false, reports.Add)
	builds := 0
	build := func() {
		builds++
		lab.WriteFiles(t, game.Root, map[string]string{"version.h": strings.Repeat(strconv.Itoa(builds), builds)})
	}
	for files.During(build) {
		if builds > 5 {
			t.Fatal("it goes on building")
		}
	}
	if !strings.Contains(reports.Warnings(), "version.h") {
		t.Errorf("the warnings are %q", reports.Warnings())
	}
}

func TestWhateverASendWouldCarryStartsARound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		game := sessiontest.Project(t)
		lab.WriteFiles(t, game.Folder, map[string]string{"v1/data": "1"})
		files := watch.New(game, false, progress.Discard)
		files.During(func() {})
		for name, create := range map[string]func(path string) error{
			"current": func(path string) error { return os.Symlink("v1", path) },
			"mods":    func(path string) error { return os.Mkdir(path, 0o755) },
		} {
			lab.Must(t, create(filepath.Join(game.Folder, name)))
			if changed, err := files.Await(t.Context(), time.Minute); !changed || !slices.Equal(files.Changed(), []string{name}) {
				t.Errorf("for %s, %q changed: %v", name, files.Changed(), err)
			}
		}
	})
}
