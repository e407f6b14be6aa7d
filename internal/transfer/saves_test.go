//go:build linux

package transfer_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"deckhand/internal/fault"
	"deckhand/internal/lab"
	"deckhand/internal/transfer/manifest"
	"deckhand/internal/transfer/receiver"
)

// mapped maps a live file as a game would. Writes to the result change no stamp, as every page is
// dirty already, and the manifest vouches for the file as if a send had read it since.
func (r *rig) mapped(name string) (memory []byte, exit func()) {
	file, err := os.OpenFile(r.there(name), os.O_RDWR, 0)
	lab.Must(r.t, err)
	defer file.Close()
	content := r.read(r.there(name))
	memory, err = syscall.Mmap(int(file.Fd()), 0, len(content), syscall.PROT_WRITE, syscall.MAP_SHARED)
	lab.Must(r.t, err)
	copy(memory, content)
	r.vouchFor(name)
	return memory, func() { lab.Must(r.t, syscall.Munmap(memory)) }
}

func (r *rig) vouchFor(name string) {
	sent, err := receiver.Sent(r.Live)
	lab.Must(r.t, err)
	live, err := manifest.Walk(r.t.Context(), r.Live, "", nil)
	lab.Must(r.t, err)
	sent.Find(name).Stamp, sent.Find(name).Settled = live.Find(name).Stamp, true
	lab.Must(r.t, sent.Save(r.there(".deckhand/manifest")))
}

// saveUnseen is a game that wrote through a mapping and has exited. It returns the file's content.
func (r *rig) saveUnseen(name string, offsets ...int) string {
	memory, exit := r.mapped(name)
	for _, offset := range offsets {
		copy(memory[offset:], "progress")
	}
	exit()
	r.vouchFor(name) // another test's sync may have cleaned the pages
	return r.read(r.there(name))
}

func (r *rig) read(path string) string {
	r.t.Helper()
	data, err := os.ReadFile(path)
	lab.Must(r.t, err)
	return string(data)
}

func (r *rig) wantKept(name, content string) {
	r.t.Helper()
	if r.read(filepath.Join(r.Aside, name)) != content {
		r.t.Errorf("%s was kept with another content", name)
	}
}

func (r *rig) kept() string { return filepath.Dir(r.Aside) }

const tooLargeToReadAtOnce = 17 << 20

func TestASaveThatNoStampShowsIsKept(t *testing.T) {
	for name, change := range map[string]func(r *rig){
		"replaced": func(r *rig) { r.write(map[string]string{"save": "new"}) },
		"dropped":  func(r *rig) { lab.Must(t, os.Remove(r.here("save"))) },
		"edited":   func(r *rig) { r.write(map[string]string{"save": r.read(r.here("save")) + "more"}) },
	} {
		for _, cached := range []bool{false, true} {
			t.Run(fmt.Sprint(name, cached), func(t *testing.T) {
				r := newRig(t, map[string]string{"game": "1", "save": noise(1, 200<<10)})
				if cached {
					r.writeMany()
				}
				r.send()
				save := r.saveUnseen("save", 10)
				change(r)
				if aside := r.mirror(nil).Aside; !slices.Equal(aside, []string{"save"}) {
					t.Errorf("reported %q", aside)
				}
				r.wantKept("save", save)
			})
		}
	}
}

func TestRemoveReadsWhatItDeletes(t *testing.T) {
	r := newRig(t, map[string]string{"game": "1", "save": "no save yet"})
	r.send()
	save := r.saveUnseen("save", 0)
	_, err := r.Remove(t.Context())
	lab.Must(t, err)
	r.holds(r.Aside, map[string]string{"save": save})
}

func TestALargeSaveWrittenAsTheGameClosesIsReported(t *testing.T) {
	r := newRig(t, map[string]string{"save": noise(1, tooLargeToReadAtOnce)})
	r.send()
	memory, exit := r.mapped("save")
	var save string
	r.Prepare = func(string) error {
		copy(memory, "progress")
		save = string(memory)
		exit()
		return nil
	}
	r.write(map[string]string{"save": "new"})
	if aside := r.mirror(nil).Aside; len(aside) != 1 {
		t.Errorf("reported %q", aside)
	}
	r.wantKept("save", save)
}

func TestALargeSaveOutlivesACrashBeforeItIsRead(t *testing.T) {
	r := newRig(t, map[string]string{"deep/save": noise(1, tooLargeToReadAtOnce),
		"archive": noise(2, tooLargeToReadAtOnce)})
	r.send()
	save := r.saveUnseen("deep/save", 5<<20)
	r.write(map[string]string{"deep/save": "new", "archive": "new"})
	r.untidy = true
	r.mirror(nil)
	receiver.EmptyTrash(r.Trash)

	work := filepath.Dir(r.Trash)
	receiver.CheckOutgoing(t.Context(), work)
	r.wantKept("deep/save", save)
	if size := receiver.KeptSize(r.kept()); size != tooLargeToReadAtOnce {
		t.Errorf("%d bytes are kept", size)
	}
	r.holds(work+"/outgoing", map[string]string{})
	path := r.Aside + "/deep/save"
	r.send()
	r.send()
	if len(r.warnings) != 1 || !strings.Contains(r.warnings[0], path) {
		t.Errorf("the next sends said %q", r.warnings)
	}
}

func TestNoWrongChunkIsCopiedIntoABuild(t *testing.T) {
	archive := noise(1, 33<<20)
	r := newRig(t, map[string]string{"archive": archive})
	r.send()
	save := r.saveUnseen("archive", 0, 1<<20-4, 2<<20+100<<10, len(archive)-8) // also where two blocks meet
	r.write(map[string]string{"archive": archive + "more", "part": archive[:3<<20]})
	if summary := r.mirror(nil); summary.Sent > 2<<20 || len(summary.Aside) != 1 {
		t.Errorf("%+v", summary)
	}
	r.wantKept("archive", save)
}

func TestAWrongFileIsNotLinkedIntoABuild(t *testing.T) {
	names := []string{"a", "b", "c", "d"}
	for kind, change := range map[string]func(r *rig, name string){
		"renamed": func(r *rig, name string) { lab.Must(t, os.Rename(r.here(name), r.here(name+"2"))) },
		"copied":  func(r *rig, name string) { r.write(map[string]string{name + "2": r.read(r.here(name))}) },
	} {
		t.Run(kind, func(t *testing.T) {
			r, saves := newRig(t, nil), map[string]string{}
			for _, name := range names {
				r.write(map[string]string{name: "no save yet in " + name})
			}
			r.send()
			for _, name := range names {
				saves[name] = r.saveUnseen(name, 0)
				change(r, name)
			}
			if _, err := r.try(); !fault.Is(err, fault.DeckChanged) {
				t.Fatalf("got %v", err)
			}
			r.mirror(nil) // one more try is enough for them all
			r.holds(r.Aside, saves)
		})
	}
}

func TestWhatAnotherToolSeemsToHaveSentIsKept(t *testing.T) {
	r := newRig(t, map[string]string{"game": "2", "same": "1"})
	lab.WriteFiles(t, r.Live, map[string]string{"game": "old", "same": "1", "old save": "progress"})
	r.Inherited = func(*manifest.Entry) bool { return true }
	r.mirror(nil)
	r.holds(r.Aside, map[string]string{"game": "old", "old save": "progress"})
}

func TestAnExcludedFileIsThePlayers(t *testing.T) {
	for _, cached := range []bool{false, true} {
		r := newRig(t, map[string]string{"game": "1", "changed.sav": "shipped", "same.sav": "same", "slots/1": "slot"})
		if cached {
			r.writeMany()
		}
		r.send()
		lab.WriteFiles(t, r.Live, map[string]string{"changed.sav": "progress"})
		r.Exclude = []string{"*.sav", "slots/"}
		r.write(map[string]string{"copy": "same"}) // which must not take the excluded file's inode
		players := map[string]string{"changed.sav": "progress", "same.sav": "same", "slots": folder, "slots/1": "slot"}
		if summary := r.mirror(players); summary.Carried != 3 || summary.Removed+len(summary.Aside) > 0 {
			t.Errorf("%+v", summary)
		}
		lab.WriteFiles(t, r.Live, map[string]string{"copy": "edited"})
		r.mirror(players)
		if r.send().Replaced {
			t.Error("the excluded files made the build look changed")
		}
		_, err := r.Remove(t.Context())
		lab.Must(t, err)
		r.holds(r.Aside, players)
	}
}

func TestCleanDeletesExcludedFilesToo(t *testing.T) {
	r := newRig(t, map[string]string{"game": "1", "game.pdb": "symbols"})
	r.send()
	r.Exclude, r.Clean = []string{"*.pdb"}, true
	r.send()
	r.holds(r.Live, map[string]string{"game": "1"})
}

func TestKeptHoldsTheSameContentOnce(t *testing.T) {
	save := noise(1, 10000)
	other := save[:9999] + "!"
	r := newRig(t, map[string]string{"save": "shipped"})
	r.writeMany()
	r.send()
	for _, content := range []string{save, other, save, save} {
		lab.WriteFiles(t, r.Live, map[string]string{"save": content})
		r.send()
		r.wantKept("save", content)
	}
	lab.WriteFiles(t, r.Live, map[string]string{"slot1": save, "slot2": other, "../picture": save})
	r.Aside = r.kept() + "/removed"
	_, err := r.Remove(t.Context())
	lab.Must(t, err)
	r.wantKept("slot2", other)
	r.Aside = r.kept() + "/another game"
	lab.Must(t, receiver.KeepFile(t.Context(), r.kept(), filepath.Dir(r.Live)+"/picture", r.Aside+"/picture"))
	r.wantKept("picture", save)
	if size := receiver.KeptSize(r.kept()); size != 20000 {
		t.Errorf("%d bytes are kept", size)
	}
}

func TestAKeptFileThatMayStillBeWrittenSharesNothing(t *testing.T) {
	dir := t.TempDir()
	files := map[string]string{"a": "same", "linked": "same", "open": "same", "z": "same"}
	lab.WriteFiles(t, dir+"/kept", maps.Clone(files))
	lab.Must(t, os.Link(dir+"/kept/linked", dir+"/live"))
	open, err := os.OpenFile(dir+"/kept/open", os.O_WRONLY, 0)
	lab.Must(t, err)
	defer open.Close()

	receiver.MergeKept(t.Context(), dir+"/kept", "")
	lab.WriteFiles(t, dir, map[string]string{"live": "live"})
	_, err = open.WriteString("open")
	lab.Must(t, err)
	files["linked"], files["open"] = "live", "open"
	(&rig{t: t}).holds(dir+"/kept", files)
	if size := receiver.KeptSize(dir + "/kept"); size != 12 {
		t.Errorf("%d bytes are kept", size)
	}
}
