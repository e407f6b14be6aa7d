//go:build linux

package transfer_test

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"deckhand/internal/fault"
	"deckhand/internal/lab"
	"deckhand/internal/transfer/manifest"
	"deckhand/internal/transfer/receiver"
)

// shellIn sits in the game's folder, wherever that goes.
func (r *rig) shellIn() *os.Root {
	shell, err := os.OpenRoot(r.Live)
	lab.Must(r.t, err)
	r.t.Cleanup(func() { shell.Close() })
	return shell
}

// saved lists the files of the game's folder and of kept, by their content. Those of kept must be the user's.
func (r *rig) saved() map[string]bool {
	found := map[string]bool{}
	for _, root := range []string{r.Live, filepath.Dir(r.Aside)} {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				text, _ := os.ReadFile(path)
				if found[string(text)] = true; root != r.Live && !strings.HasPrefix(string(text), "mine") {
					r.t.Errorf("%s was kept aside, although it is the build's", path)
				}
			}
			return nil
		})
	}
	return found
}

func TestWhatAShellWritesOutlivesEveryFateOfItsFolder(t *testing.T) {
	cut := func(r *rig) {
		r.write(map[string]string{"archive": noise(1, 1<<20), "small": "new"})
		lab.Must(r.t, os.Symlink("small", r.here("link")))
		r.cutAfter = 500 << 10
		if _, err := r.try(); err == nil {
			r.t.Fatal("the send was not cut")
		}
		r.cutAfter = 0
	}
	deleteByHand := func(r *rig) { lab.Must(r.t, os.RemoveAll(r.Live)) }
	send := func(r *rig) { r.mirror(nil) }
	remove := func(r *rig) {
		_, err := r.Remove(r.t.Context())
		lab.Must(r.t, err)
	}
	sweep := func(r *rig) {
		lab.Must(r.t, r.DropStage(r.t.Context()))
		lab.Must(r.t, r.DropLinkCache(r.t.Context()))
	}
	shrink := func(r *rig) { lab.Must(r.t, os.RemoveAll(r.here("many"))) }
	resume := func(r *rig) {
		if sent := r.mirror(nil).Sent; sent > 800<<10 {
			r.t.Errorf("%d bytes travelled, as if none had before", sent)
		}
	}
	for name, c := range map[string]struct{ before, after func(*rig) }{
		"cut, then sent": {cut, resume}, "cut, then removed": {cut, remove}, "cut, then swept": {cut, sweep},
		"deleted, then sent": {deleteByHand, send}, "deleted, then removed": {deleteByHand, remove},
		"deleted, then swept": {deleteByHand, sweep}, "shrunk": {shrink, send},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, nil)
			r.writeMany()
			r.send()
			shell := r.shellIn()
			r.write(map[string]string{"game": "2"})
			r.send()
			c.before(r)
			lab.Must(t, shell.WriteFile("many/note", []byte("mine"), 0o644))
			c.after(r)
			if !r.saved()["mine"] {
				t.Error("the note is lost")
			}
		})
	}
}

func TestNoFileIsLostThatIsWrittenAsTheFolderIsReplaced(t *testing.T) {
	for _, c := range []struct{ many, remove bool }{{false, false}, {true, false}, {false, true}, {true, true}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			r := newRig(t, map[string]string{"game": "1"})
			if c.many {
				r.writeMany()
			}
			r.send()
			shell := r.shellIn()
			var written []string
			var writer sync.WaitGroup
			writer.Go(func() { // until its folder has gone
				for i := 0; t.Context().Err() == nil; i++ {
					text := fmt.Sprint("mine", i)
					if shell.WriteFile(text, []byte(text), 0o644) != nil {
						return
					}
					written = append(written, text)
					time.Sleep(time.Millisecond)
				}
			})
			if !c.remove {
				r.write(map[string]string{"game": "2"})
				r.send()
			}
			_, err := r.Remove(t.Context())
			lab.Must(t, err)
			writer.Wait()
			saved := r.saved()
			for _, text := range written {
				if !saved[text] {
					t.Errorf("%s is lost, of %d", text, len(written))
				}
			}
		})
	}
}

// duringTheExchange has the next send run act at a random moment of its last steps.
func (r *rig) duringTheExchange(random *rand.Rand, act func() error) (await func()) {
	delay, usual := time.Duration(random.Int64N(int64(2*manifest.ClockTick))), r.Prepare
	var actor sync.WaitGroup
	r.Prepare = func(string) error {
		r.Prepare = usual
		actor.Go(func() {
			time.Sleep(delay)
			if act() == nil {
				return
			}
			if err := act(); err != nil { // a call that began in the old folder may be told that it has gone
				r.t.Error(err)
			}
		})
		return nil
	}
	return actor.Wait
}

// A save that lands after the last look at the old folder is found there only as that is deleted.
func TestNoSaveIsLostThatIsRenamedOverAFileOfTheBuild(t *testing.T) {
	for _, many := range []bool{false, true} {
		r := newRig(t, map[string]string{"game": "0", "settings": "the build's"})
		if many {
			r.writeMany()
		}
		r.send()
		random := rand.New(rand.NewPCG(2027, 2))
		var written []string
		for round := range 40 {
			text := fmt.Sprint("mine", round)
			written = append(written, text)
			if round%2 == 1 { // so that it is on its way aside already
				lab.WriteFiles(t, r.Live, map[string]string{"settings": "mine, but older"})
			}
			unfinished := filepath.Join(t.TempDir(), "unfinished")
			lab.Must(t, os.WriteFile(unfinished, []byte(text), 0o644))
			await := r.duringTheExchange(random, func() error { return os.Rename(unfinished, r.there("settings")) })
			r.write(map[string]string{"game": fmt.Sprint(round + 1)})
			_, err := r.try()
			if await(); err != nil && !fault.Is(err, fault.DeckChanged) {
				t.Fatal(err)
			}
			r.send()
		}
		saved := r.saved()
		for _, text := range written {
			if !saved[text] {
				t.Errorf("with many files = %v, %s is lost", many, text)
			}
		}
	}
}

func TestARenameDuringASendIsNotUndone(t *testing.T) {
	for _, many := range []bool{false, true} {
		r := newRig(t, map[string]string{"game": "0"})
		if many {
			r.writeMany()
		}
		r.send()
		random := rand.New(rand.NewPCG(2027, 3))
		for round := range 30 {
			text, slot := fmt.Sprint("mine", round), r.there(fmt.Sprint("slot", round))
			lab.Must(t, os.WriteFile(r.there("save.tmp"), []byte(text), 0o644))
			await := r.duringTheExchange(random, func() error { return os.Rename(r.there("save.tmp"), slot) })
			r.write(map[string]string{"game": fmt.Sprint(round + 1)})
			r.send()
			await()
			if _, err := os.Lstat(r.there("save.tmp")); err == nil {
				t.Errorf("with many files = %v, round %d: the old name is back, for the next save to overwrite", many, round)
			}
			if !r.saved()[text] {
				t.Errorf("with many files = %v, %s is lost", many, text)
			}
		}
	}
}

func TestAFileIsNotSpareForHavingANameThatAProgramGaveIt(t *testing.T) {
	r := newRig(t, map[string]string{"game": "1"})
	r.send()
	shell, unfinished := r.shellIn(), filepath.Join(t.TempDir(), "unfinished")
	r.write(map[string]string{"game": "2"})
	r.untidy = true
	r.send()
	lab.Must(t, shell.WriteFile("slot", []byte("mine"), 0o644))
	old := filepath.Join(filepath.Dir(r.LinkCache), ".G")
	lab.Must(t, os.Link(filepath.Join(old, "slot"), unfinished))
	if r.Tidy(t.Context()); !r.saved()["mine"] {
		t.Error("it is lost")
	}
}

func TestAFileThatIsSwappedInWhileTheBuildIsLinkedFailsTheSend(t *testing.T) {
	r := newRig(t, map[string]string{"a": "first", "b": "second", "game": "1"})
	r.send()
	swap := func() error {
		return unix.Renameat2(unix.AT_FDCWD, r.there("a"), unix.AT_FDCWD, r.there("b"), unix.RENAME_EXCHANGE)
	}
	r.write(map[string]string{"game": "2"})
	r.onBytes = func() { lab.Must(t, swap()) }
	r.Prepare = func(string) error { return swap() } // back, before the old folder is looked at again
	if _, err := r.try(); !fault.Is(err, fault.DeckChanged) {
		t.Errorf("%v, and the Deck has %v", err, snapshot(t, r.Live))
	}
}

func TestFilesThatAreNoLongerExcludedAreKeptAsideOnlyIfTheyDiffer(t *testing.T) {
	r := newRig(t, map[string]string{"game": "1", "data/same": "ours", "data/other": "ours"})
	r.send()
	r.Exclude = []string{"data/"}
	r.send()
	lab.WriteFiles(t, r.Live, map[string]string{"data/other": "mine"})
	r.Exclude = nil
	if aside := r.mirror(nil).Aside; len(aside) != 1 || !r.saved()["mine"] {
		t.Errorf("kept %q", aside)
	}
}

func TestWhatIsPutInOurOwnFolderIsKept(t *testing.T) {
	for _, c := range []struct{ many, remove bool }{{false, false}, {true, false}, {false, true}, {true, true}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			r := newRig(t, map[string]string{"game": "0"})
			if c.many {
				r.writeMany()
			}
			var written []string
			for round := range 4 { // each of the two folders that take turns is the game's twice
				r.write(map[string]string{"game": fmt.Sprint(round)})
				r.mirror(nil)
				run, note := fmt.Sprint("mine: run ", round), fmt.Sprint("mine: note ", round)
				written = append(written, run, note)
				lab.WriteFiles(t, r.there(".deckhand"), map[string]string{
					"runs/baseline.json": run, ".run.sh.swp": note,
					"run.sh": "ours", "sent.json": "ours", ".manifest.123": "ours, from a cut write",
				})
			}
			if c.remove {
				_, err := r.Remove(t.Context())
				lab.Must(t, err)
			} else {
				r.write(map[string]string{"game": "last"})
				r.mirror(nil)
			}
			saved := r.saved()
			for _, text := range written {
				if !saved[text] {
					t.Errorf("%q is lost", text)
				}
			}
			if len(r.warnings) == 0 {
				t.Error("nobody was told")
			}
		})
	}
}

func TestAFileInPlaceOfOurOwnFolderIsKept(t *testing.T) {
	r := newRig(t, map[string]string{"game": "1"})
	r.send()
	lab.Must(t, os.RemoveAll(r.there(".deckhand")))
	lab.WriteFiles(t, r.Live, map[string]string{".deckhand": "mine"})
	if r.mirror(nil); !r.saved()["mine"] {
		t.Error("it is lost")
	}
}

func TestALinkInPlaceOfOurOwnFolderIsNotFollowed(t *testing.T) {
	r := newRig(t, map[string]string{"game": "1"})
	elsewhere := t.TempDir()
	lab.WriteFiles(t, elsewhere, map[string]string{"run.sh": "mine", "note": "mine too"})
	lab.Must(t, os.MkdirAll(r.Live, 0o755))
	lab.Must(t, os.Symlink(elsewhere, r.there(".deckhand")))
	r.mirror(nil)
	r.holds(elsewhere, map[string]string{"run.sh": "mine", "note": "mine too"})
}

func TestASendThatStopsAtTheExchangeIsNotSentAgain(t *testing.T) {
	for _, many := range []bool{false, true} {
		r := newRig(t, map[string]string{"game": "1"})
		if many {
			r.writeMany()
		}
		r.send()
		r.write(map[string]string{"archive": noise(1, 1<<20)})
		proceed := r.Prepare
		r.Prepare = func(string) error { return io.ErrClosedPipe }
		if _, err := r.try(); err == nil {
			t.Fatal("the send went through")
		}
		r.Prepare = proceed
		if sent := r.mirror(nil).Sent; sent != 0 {
			t.Errorf("with many files = %v, %d bytes travelled again", many, sent)
		}
		r.saved()
	}
}

func TestAnOldFolderThatCannotLeaveTheStageIsKept(t *testing.T) {
	for _, many := range []bool{false, true} {
		r := newRig(t, map[string]string{"game": "1"})
		if many {
			r.writeMany()
		}
		r.send()
		shell, caches := r.shellIn(), filepath.Dir(r.LinkCache)
		r.write(map[string]string{"game": "2", "note": "the build's"})
		r.untidy, r.Prepare = true, func(string) error { return os.Remove(caches) }
		if summary, err := r.try(); err == nil || !summary.Replaced {
			t.Fatalf("%+v, %v", summary, err)
		}
		lab.Must(t, shell.WriteFile("note", []byte("mine"), 0o644))
		r.mirror(nil)
		r.Tidy(t.Context())
		if !r.saved()["mine"] {
			t.Errorf("with many files = %v, the note is lost", many)
		}
	}
}

func TestALinkCacheThatNoManifestDescribesIsKept(t *testing.T) {
	r := newRig(t, map[string]string{"game": "1"})
	files := map[string]string{}
	for i := range 30 {
		files[fmt.Sprint(i%3, "/", i)] = fmt.Sprint("mine", i)
	}
	lab.WriteFiles(t, r.LinkCache, files)
	r.mirror(nil)
	saved := r.saved()
	for name, text := range files {
		if !saved[text] {
			t.Errorf("%s is lost", name)
		}
	}
	if r.mirror(nil); len(r.warnings) != 1 {
		t.Errorf("%q", r.warnings)
	}
}

func TestTheBuildIsNotKeptAsideWhenItsFolderIsDeletedAfterACut(t *testing.T) {
	r := newRig(t, nil)
	r.writeMany()
	r.send()
	r.write(map[string]string{"archive": noise(1, 1<<20)})
	r.cutAfter = 500 << 10
	if _, err := r.try(); err == nil {
		t.Fatal("the send was not cut")
	}
	r.cutAfter = 0
	lab.Must(t, os.RemoveAll(r.Live))
	r.mirror(nil)
	if size := receiver.KeptSize(r.kept()); size != 0 || r.warnings != nil {
		t.Errorf("%d bytes were kept: %q", size, r.warnings)
	}
}

func TestWhatAFailedSendKeptIsReportedOnce(t *testing.T) {
	r := newRig(t, map[string]string{"game": "1"})
	r.send()
	lab.WriteFiles(t, r.Live, map[string]string{"game": "mine"})
	r.write(map[string]string{"game": "2"})
	r.Prepare = func(string) error { return os.Remove(filepath.Dir(r.LinkCache)) } // the send fails after the exchange
	if _, err := r.try(); err == nil {
		t.Fatal("the send went through")
	}
	aside := r.Aside
	r.mirror(nil)
	r.mirror(nil)
	r.holds(aside, map[string]string{"game": "mine"})
	if len(r.warnings) != 1 || !strings.HasSuffix(r.warnings[0], aside) {
		t.Errorf("%q", r.warnings)
	}
}

func TestAProgramThatSavesByRenamingFailsNoSend(t *testing.T) {
	r := newRig(t, map[string]string{"game": "1"})
	r.send()
	saving, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	writer.Go(func() {
		for i := 0; saving.Err() == nil; i++ {
			folder := r.there(fmt.Sprint("unfinished", i%8))
			_ = os.Mkdir(folder, 0o755)
			_ = os.WriteFile(folder+"/save", []byte("mine"), 0o644)
			time.Sleep(100 * time.Microsecond)
			_ = os.Rename(folder+"/save", r.there("save"))
			_ = os.Remove(folder)
		}
	})
	for i := range 40 {
		r.write(map[string]string{"game": fmt.Sprint(i)})
		r.send()
	}
	_, err := r.Remove(t.Context())
	lab.Must(t, err)
}

func TestAReadOnlyGameFolderIsReplacedAndRemoved(t *testing.T) {
	r := newRig(t, map[string]string{"game": "1"})
	r.send()
	lab.Run(t, "", "chmod", "-R", "a-w", r.Live)
	r.mirror(nil)
	if own, err := os.Stat(r.there(".deckhand")); err != nil || own.Mode()&0o200 == 0 { // root would not notice
		t.Errorf("the manifest cannot be saved: %v", err)
	}
	r.write(map[string]string{"game": "2"})
	r.mirror(nil)
	lab.Must(t, os.Chmod(r.Live, 0o555))
	_, err := r.Remove(t.Context())
	lab.Must(t, err)
}
