//go:build linux

package transfer_test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"syscall"
	"testing"

	"deckhand/internal/lab"
	"deckhand/internal/transfer/manifest"
	"deckhand/internal/transfer/receiver"
)

// writeMany adds enough files for the build to get a link cache.
func (r *rig) writeMany() {
	files := map[string]string{}
	for i := range 500 {
		files[fmt.Sprint("many/", i%5, "/", i)] = fmt.Sprint(i)
	}
	r.write(files)
}

func isOfMany(name string) bool { return strings.HasPrefix(name, "many") }

func (r *rig) changeTime(name string) syscall.Timespec {
	var stat syscall.Stat_t
	lab.Must(r.t, syscall.Stat(r.there(name), &stat))
	return stat.Ctim
}

func TestALinkCacheSparesTheLinksAndKeepsNothingOld(t *testing.T) {
	r := newRig(t, map[string]string{"large": noise(1, 1<<20), "gone": "1", "edited": "1"})
	r.writeMany()
	r.send()
	before := r.changeTime("many/0/0")
	lab.Must(t, os.Remove(r.here("gone")))
	lab.WriteFiles(t, r.Live, map[string]string{"save": "progress"})
	for _, version := range []string{"2", "3"} {
		r.write(map[string]string{"edited": version})
		if wire := r.mirror(map[string]string{"save": "progress"}).Wire; wire > 6000 {
			t.Errorf("%d bytes travelled, as if the whole listing had", wire)
		}
		want := snapshot(t, r.Folder)
		delete(want, "large")
		r.holds(r.LinkCache, want)
	}
	if r.changeTime("many/0/0") != before {
		t.Error("an unchanged file was linked again")
	}
	sent, err := receiver.Sent(r.Live)
	lab.Must(t, err)
	live, err := manifest.Walk(t.Context(), r.Live, "", func(name string, _ bool) bool { return name == "save" })
	lab.Must(t, err)
	if read, err := live.Hash(t.Context(), r.Live, sent, nil); read > 0 || err != nil {
		t.Errorf("the next send would read %d files again (%v)", read, err)
	}

	_, err = r.Remove(t.Context())
	if _, gone := os.Stat(r.LinkCache); err != nil || gone == nil {
		t.Errorf("the link cache outlived its game (%v)", err)
	}
}

func TestNothingInALinkCacheIsTrusted(t *testing.T) {
	r := newRig(t, map[string]string{"replaced": "ours", "rewritten": "ours", "swapped": "ours"})
	r.writeMany()
	r.send()
	lab.Must(t, os.Remove(r.there("replaced")))
	lab.Must(t, os.Remove(r.LinkCache+"/swapped"))
	lab.Must(t, os.RemoveAll(r.LinkCache+"/many/1"))
	theirs := map[string]string{"replaced": "the game's", "rewritten": "the game's"}
	lab.WriteFiles(t, r.Live, maps.Clone(theirs))
	lab.WriteFiles(t, r.LinkCache, map[string]string{"swapped": "junk", "extra/file": "junk", "many/1": "junk"})
	lab.Must(t, os.Chmod(r.LinkCache+"/many/2", 0o500))
	r.write(map[string]string{"many/2/new": ""})
	r.mirror(nil)
	maps.Copy(theirs, map[string]string{"swapped": "junk", "extra": folder, "extra/file": "junk", "many": folder,
		"many/1": "junk"})
	aside := snapshot(t, r.Aside)
	maps.Copy(aside, snapshot(t, r.Aside+"/.deckhand"))
	if !maps.Equal(aside, theirs) {
		t.Errorf("kept aside %q", aside)
	}
}

func TestWhatAShellWritesInTheOldFolderIsKept(t *testing.T) {
	r := newRig(t, nil)
	r.writeMany()
	r.send()
	shell, err := os.OpenRoot(r.Live)
	lab.Must(t, err)
	defer shell.Close()
	r.write(map[string]string{"game": "2"})
	r.send()
	lab.Must(t, shell.WriteFile("note", []byte("mine"), 0o644))
	aside, err := r.Remove(t.Context())
	if lab.Must(t, err); len(aside) != 1 {
		t.Errorf("kept %q", aside)
	}
	r.holds(r.Aside+"/.deckhand", map[string]string{"note": "mine"})
}

func TestAGameThatWasDeletedByHandIsSentAgain(t *testing.T) {
	r := newRig(t, nil)
	r.writeMany()
	r.send()
	lab.Must(t, os.RemoveAll(r.Live))
	if summary := r.mirror(nil); len(summary.Aside) > 0 {
		t.Errorf("kept %q", summary.Aside)
	}
}

func TestAFileThatTheGameRenamedIsNoStray(t *testing.T) {
	r := newRig(t, map[string]string{"template": "ours"})
	r.writeMany()
	r.send()
	lab.Must(t, os.Rename(r.there("template"), r.there("save")))
	save := map[string]string{"save": "progress"}
	lab.WriteFiles(t, r.Live, save)
	if summary := r.mirror(save); len(summary.Aside) > 0 {
		t.Errorf("kept %q", summary.Aside)
	}
}
