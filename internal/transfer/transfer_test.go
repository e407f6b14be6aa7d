//go:build linux

package transfer_test

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

func TestRandomTreesThroughRandomEdits(t *testing.T) {
	lab.Must(t, flag.Set("rapid.seed", "20270101"))
	lab.Must(t, flag.Set("rapid.checks", "40"))
	lab.Must(t, flag.Set("rapid.nofailfile", "true"))
	names := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "A", "a.b", "b c", "é", "\xff\n"}), 1, 3),
		func(parts []string) string { return strings.Join(parts, "/") })
	contents := rapid.Custom(func(rt *rapid.T) string {
		size := rapid.SampledFrom([]int{0, 1, 16 << 10, 16<<10 + 1, 300 << 10, 1<<20 + 5}).Draw(rt, "size")
		if seed := rapid.IntRange(0, 3).Draw(rt, "seed"); seed > 0 {
			return noise(seed, size)
		}
		return strings.Repeat("\x00", size)
	})
	rapid.Check(t, func(rt *rapid.T) {
		r := newRig(t, map[string]string{"game": "#!/bin/sh"})
		if rapid.IntRange(0, 2).Draw(rt, "cached") == 0 {
			r.writeMany()
		}
		makeRoom := func(path string) string {
			for dir := filepath.Dir(path); dir != r.Folder; dir = filepath.Dir(dir) {
				if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
					_ = os.Remove(dir)
				}
			}
			lab.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
			lab.Must(t, os.RemoveAll(path))
			return path
		}
		for range 4 {
			for range rapid.IntRange(1, 6).Draw(rt, "edits") {
				existing := rapid.SampledFrom(slices.DeleteFunc(slices.Sorted(maps.Keys(snapshot(t, r.Folder))),
					isOfMany)).Draw(rt, "existing")
				info, _ := os.Lstat(r.here(existing))
				old, _ := os.ReadFile(r.here(existing))
				switch edit := rapid.SampledFrom([]string{"write", "write", "folder", "link", "delete", "splice",
					"move"}).Draw(rt, "edit"); {
				case edit == "folder":
					lab.Must(t, os.Mkdir(makeRoom(r.here(names.Draw(rt, "name"))), 0o755))
				case edit == "link":
					lab.Must(t, os.Symlink("nowhere", makeRoom(r.here(names.Draw(rt, "name")))))
				case edit == "delete" && existing != "game":
					lab.Must(t, os.RemoveAll(r.here(existing)))
				case edit == "splice" && info.Mode().IsRegular():
					at := rapid.IntRange(0, len(old)).Draw(rt, "at")
					r.write(map[string]string{existing: string(old[:at]) + contents.Draw(rt,
						"content") + string(old[at/2:])})
				case edit == "move" && info.Mode().IsRegular() && existing != "game":
					lab.Must(t, os.Remove(r.here(existing)))
					lab.Must(t, os.WriteFile(makeRoom(r.here(names.Draw(rt, "name"))), old, 0o644))
				default:
					lab.Must(t, os.WriteFile(makeRoom(r.here(names.Draw(rt, "name"))),
						[]byte(contents.Draw(rt, "content")), 0o644))
				}
			}
			r.untidy = rapid.IntRange(0, 3).Draw(rt, "untidy") == 3
			if r.cutAfter = rapid.IntRange(-300<<10, 600<<10).Draw(rt, "cut"); r.cutAfter > 0 {
				_, _ = r.try()
			}
			r.cutAfter = 0
			if summary := r.mirror(nil); len(summary.Aside)+summary.Carried > 0 {
				rt.Fatalf("took our own files for the game's: %+v", summary)
			}
			if again := r.send(); again.Replaced {
				rt.Fatalf("a second send was not empty: %+v", again)
			}
		}
		lab.Must(t, os.RemoveAll(filepath.Dir(r.Folder)))
	})
}

func TestOnlyWhatTheDeckLacksTravels(t *testing.T) {
	archive, other := noise(1, 40<<20+123), noise(2, 1<<20)
	r := newRig(t, map[string]string{"archive": archive, "other": other, "twin": other})
	step := func(what string, most int64, change func()) {
		t.Helper()
		change()
		if sent := r.mirror(nil).Sent; sent > most {
			t.Errorf("%s: %d bytes travelled, want at most %d", what, sent, most)
		}
	}
	step("identical files", int64(len(archive)+len(other)), func() {})
	step("new times", 0, func() { r.write(map[string]string{"archive": archive}) })
	step("a shift, and a run of zeros", 1<<20, func() {
		archive = "x" + archive[:9<<20] + strings.Repeat("\x00", 3<<20) + archive[9<<20:]
		r.write(map[string]string{"archive": archive})
	})
	step("swapped files", 0, func() { r.write(map[string]string{"archive": other, "other": archive}) })
	step("no cache, files joined", 512<<10, func() {
		r.cache = nil
		r.write(map[string]string{"deep/joined": other + archive})
	})
}

func TestEqualFilesDoNotShareAnInode(t *testing.T) {
	r := newRig(t, map[string]string{"a": "same"})
	r.send()
	r.write(map[string]string{"b": "same"})
	r.send()
	lab.WriteFiles(t, r.Live, map[string]string{"a": "changed"})
	r.holds(r.Live, map[string]string{"a": "changed", "b": "same"})
}

func TestACutResumesEvenAfterARebuild(t *testing.T) {
	r := newRig(t, map[string]string{"archive": "old"})
	r.send()
	archive := noise(1, 30<<20)
	r.write(map[string]string{"archive": archive})
	for range 2 {
		r.cutAfter = 12 << 20
		if _, err := r.try(); err == nil {
			t.Fatal("the cut went unnoticed")
		}
		r.holds(r.Live, map[string]string{"archive": "old"})
	}
	r.cutAfter = 0
	r.write(map[string]string{"archive": "shifted" + archive})
	if sent := r.mirror(nil).Sent; sent > 15<<20 {
		t.Errorf("%d bytes travelled again", sent)
	}
	if _, err := os.Stat(r.Stage); err == nil {
		t.Error("the stage was left behind")
	}
}

func TestExecBitsComeFromContent(t *testing.T) {
	r := newRig(t, map[string]string{"game": "\x7fELF...", "tools/helper": "#!/bin/sh", "data": "text"})
	lab.Must(t, os.Chmod(r.here("data"), 0o755))
	r.send()
	lab.Must(t, os.Chmod(r.there("game"), 0o644))
	r.send()
	for name, want := range map[string]bool{"game": true, "tools/helper": true, "data": false} {
		if info, err := os.Stat(r.there(name)); err != nil || (info.Mode()&0o100 != 0) != want {
			t.Errorf("%s: %v %v, want executable = %v", name, info.Mode(), err, want)
		}
	}
}

func TestTheGamesOwnFilesSurvive(t *testing.T) {
	r := newRig(t, map[string]string{"game": "1", "old/data": "1", "config.ini": "shipped"})
	r.send()
	lab.WriteFiles(t, r.Live, map[string]string{"old/save": "progress", "config.ini": "edited", "clash": "mine",
		"dir/deep/file": "mine too"})
	lab.Must(t, os.Mkdir(r.there("empty"), 0o755))
	lab.Must(t, os.RemoveAll(r.here("old")))
	r.write(map[string]string{"game": "2", "clash": "ours", "dir": "now a file"})
	r.Prepare = func(string) error { return os.WriteFile(r.there("at-exit"), []byte("last"), 0o644) }

	summary := r.mirror(map[string]string{"old": folder, "old/save": "progress", "empty": folder, "at-exit": "last"})
	r.holds(r.Aside, map[string]string{"config.ini": "edited", "clash": "mine", "dir": folder, "dir/deep": folder,
		"dir/deep/file": "mine too"})
	if summary.Carried != 2 || summary.Removed != 1 ||
		!slices.Equal(summary.Aside, []string{"clash", "config.ini", "dir/deep/file"}) {
		t.Errorf("%+v", summary)
	}
	if r.send().Replaced {
		t.Error("the game's own files made the build look changed")
	}
	r.Clean = true
	r.mirror(nil)
}

func TestRemoveKeepsWhatWeDidNotWrite(t *testing.T) {
	r := newRig(t, map[string]string{"game": "1", "config.ini": "shipped"})
	r.send()
	lab.WriteFiles(t, r.Live, map[string]string{"saves/1": "progress", "config.ini": "edited"})
	_, err := r.Remove(t.Context())
	lab.Must(t, err)
	r.holds(r.Aside, map[string]string{"saves": folder, "saves/1": "progress", "config.ini": "edited"})
	r.holds(filepath.Dir(r.Live), map[string]string{})
}

func TestChangesOnTheDeckAreRepaired(t *testing.T) {
	content := noise(1, 1<<20)
	for name, damage := range map[string]func(file string){
		"deleted":   func(file string) { lab.Must(t, os.Remove(file)) },
		"truncated": func(file string) { lab.Must(t, os.Truncate(file, 100)) },
		"same size and time": func(file string) {
			before, _ := os.Stat(file)
			lab.Must(t, os.WriteFile(file, []byte("x"+content[1:]), 0o644))
			lab.Must(t, os.Chtimes(file, time.Time{}, before.ModTime()))
		},
		"made a link": func(file string) { lab.Must(t, os.Remove(file)); lab.Must(t, os.Symlink("game", file)) },
		"manifest lost": func(file string) {
			lab.Must(t, os.Truncate(file, 100))
			lab.Must(t, os.Truncate(filepath.Join(filepath.Dir(file), ".deckhand/manifest"), 9))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, map[string]string{"game": "1", "data": content})
			r.send()
			damage(r.there("data"))
			r.mirror(nil)
		})
	}
}

func TestVerifyFindsWhatNoStampShows(t *testing.T) {
	r := newRig(t, map[string]string{"data": "right"})
	r.send()
	// Writes through a mapping move no time once the page is dirty.
	file, err := os.OpenFile(r.there("data"), os.O_RDWR, 0)
	lab.Must(t, err)
	defer file.Close()
	mapped, err := syscall.Mmap(int(file.Fd()), 0, 5, syscall.PROT_WRITE, syscall.MAP_SHARED)
	lab.Must(t, err)
	copy(mapped, "right")
	time.Sleep(50 * time.Millisecond)
	r.send()
	copy(mapped, "wrong")
	lab.Must(t, syscall.Munmap(mapped))
	r.Verify = true
	r.mirror(nil)
}

func TestAFileThatTheGameRewritesAsItClosesIsNoticed(t *testing.T) {
	r := newRig(t, map[string]string{"game": "1", "config.ini": "shipped"})
	r.send()
	r.write(map[string]string{"game": "2"})
	r.Prepare = func(string) error { return os.WriteFile(r.there("config.ini"), []byte("at exit"), 0o644) }
	if _, err := r.try(); !fault.Is(err, fault.DeckChanged) {
		t.Fatalf("got %v", err)
	}
	r.holds(r.Live, map[string]string{"game": "1", "config.ini": "at exit"})
	r.Prepare = func(string) error { return nil }
	r.mirror(nil)
	r.holds(r.Aside, map[string]string{"config.ini": "at exit"})
}

func TestABuildThatChangesMidSendIsRefused(t *testing.T) {
	for name, change := range map[string]func(r *rig){
		"a file that travels":  func(r *rig) { r.write(map[string]string{"game": "3"}) },
		"a file that does not": func(r *rig) { r.write(map[string]string{"data": "22"}) },
		"a new file":           func(r *rig) { r.write(map[string]string{"more": ""}) },
		"a deleted file":       func(r *rig) { lab.Must(t, os.Remove(r.here("data"))) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, map[string]string{"game": "1", "data": "1"})
			r.send()
			r.write(map[string]string{"game": "2"})
			r.afterScan = func() { change(r) }
			if _, err := r.try(); !fault.Is(err, fault.BuildChanged) {
				t.Fatalf("got %v", err)
			}
			r.holds(r.Live, map[string]string{"game": "1", "data": "1"})
			r.afterScan = nil
			r.mirror(nil)
		})
	}
}

func TestExclude(t *testing.T) {
	r := newRig(t, map[string]string{"game": "", "a.pdb": "", "x/b.pdb": "", "x/logs/1": "", "logs": "", "top": "",
		"x/top": "", "docs/a/b.md": ""})
	r.Exclude = []string{"*.pdb", "logs/", "/top", "docs/**/*.md"}
	r.send()
	r.holds(r.Live, map[string]string{"game": "", "x": folder, "logs": "", "x/top": "", "docs": folder,
		"docs/a": folder})
}

func TestLinks(t *testing.T) {
	r := newRig(t, map[string]string{"lib/libx.so.1": "x", "../Content/level": "1"})
	link := func(target, name string) { lab.Must(t, os.Symlink(target, r.here(name))) }
	refused := func(want string) {
		t.Helper()
		if _, err := r.try(); !fault.Is(err, fault.BadBuild) || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want %q", err, want)
		}
	}
	link("libx.so.1", "lib/libx.so")
	link("libx.so", "lib/chain.so")
	link(r.here("lib"), "absolute")
	link("../build/lib", "roundabout")
	link("../Content", "Content")
	refused("Content links to ../Content, outside the build")

	r.FollowLinks = true
	r.send()
	r.holds(r.Live, map[string]string{"lib": folder, "lib/libx.so.1": "x", "lib/libx.so": "-> libx.so.1",
		"lib/chain.so": "-> libx.so",
		"absolute":     "-> lib", "roundabout": "-> lib", "Content": folder, "Content/level": "1"})

	link(".", "Content/loop")
	refused("Content/loop links to .")
	lab.Must(t, os.Remove(r.here("Content/loop")))
	lab.Must(t, syscall.Mkfifo(r.here("pipe"), 0o644))
	refused("pipe in the build")
}
