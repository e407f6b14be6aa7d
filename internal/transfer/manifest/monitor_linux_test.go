package manifest

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// trusting is a monitor that vouches for files however new, as a test's are.
func trusting(t *testing.T) *Monitor {
	monitor := NewMonitor()
	t.Cleanup(monitor.Close)
	monitor.OwnLinks = true
	return monitor
}

func writeFiles(t *testing.T, root string, names ...string) {
	for _, name := range names {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(name), 0o644))
	}
}

func TestAMonitoredListingIsTheWholeListing(t *testing.T) {
	must(t, flag.Set("rapid.seed", "20270104"))
	must(t, flag.Set("rapid.checks", "150"))
	must(t, flag.Set("rapid.nofailfile", "true"))
	parts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a.b", "a0"}), 0, 3)
	rapid.Check(t, func(rt *rapid.T) {
		dir := t.TempDir()
		path := func() string {
			top := rapid.SampledFrom([]string{"build", "build", "build", "outside"}).Draw(rt, "top")
			return filepath.Join(dir, top, strings.Join(parts.Draw(rt, "name"), "/"))
		}
		writeFiles(t, dir, "build/a/a/a", "build/a/a0/a", "build/a.b", "outside/a/a/a0")
		tree := Tree{Root: dir + "/build", Monitor: trusting(t)}
		defer tree.Monitor.Close()
		var listed Manifest
		for step := range 12 {
			// Many of these fail, as the path is of the wrong kind.
			switch rapid.IntRange(0, 8).Draw(rt, "edit") {
			case 0:
				_ = os.WriteFile(path(), make([]byte, step+20), 0o644)
			case 1:
				_ = os.MkdirAll(path(), 0o755)
			case 2:
				_ = os.RemoveAll(path())
			case 3:
				_ = unix.Rename(path(), path())
			case 4:
				_ = unix.Renameat2(unix.AT_FDCWD, path(), unix.AT_FDCWD, path(), unix.RENAME_EXCHANGE)
			case 5:
				_ = os.Symlink(path(), path())
			case 6:
				_ = os.Truncate(path(), int64(step))
			}
			if rapid.Bool().Draw(rt, "more first") {
				continue
			}
			silent, before := tree.Monitor.Silent(tree.Root), listed
			want, wantErr := Walk(t.Context(), tree.Root, "", nil)
			var err error
			listed, err = tree.List(t.Context(), listed)
			if diff := cmp.Diff(want, listed, cmpopts.EquateEmpty()); diff != "" || (err == nil) != (wantErr == nil) {
				rt.Fatalf("%v, want %v (-want +got):\n%s", err, wantErr, diff)
			}
			if diff := cmp.Diff(before, want, cmpopts.EquateEmpty()); silent && diff != "" {
				rt.Fatalf("silent about:\n%s", diff)
			}
		}
	})
}

// looked lists twice, with a change between, and names what the second listing looked at.
func looked(t *testing.T, tree Tree, change func()) map[string]bool {
	listed, err := tree.List(t.Context(), nil)
	must(t, err)
	change()
	var mutex sync.Mutex
	names := map[string]bool{}
	tree.Skip = func(name string, _ bool) bool {
		mutex.Lock()
		defer mutex.Unlock()
		names[name] = true
		return false
	}
	_, err = tree.List(t.Context(), listed)
	must(t, err)
	return names
}

func TestOnlyFoldersWhereSomethingHappenedAreListedAgain(t *testing.T) {
	root := t.TempDir()
	writeFiles(t, root, "quiet/1", "busy/1", "busy/below/1", "mapped/1")
	file, err := os.OpenFile(root+"/mapped/1", os.O_RDWR, 0)
	must(t, err)
	mapping, err := unix.Mmap(int(file.Fd()), 0, 1, unix.PROT_WRITE, unix.MAP_SHARED)
	must(t, err)
	must(t, file.Close())
	got := looked(t, Tree{Root: root, Monitor: trusting(t)}, func() {
		writeFiles(t, root, "busy/2")
		mapping[0]++
		must(t, unix.Munmap(mapping))
	})
	if diff := cmp.Diff(map[string]bool{"busy/1": true, "busy/2": true, "busy/below": true, "mapped/1": true}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAFolderThatCouldChangeUnheardIsAlwaysListed(t *testing.T) {
	root := t.TempDir()
	writeFiles(t, root, "new/1", "shared/1", "plain/1")
	must(t, os.Link(root+"/shared/1", t.TempDir()+"/other"))
	must(t, os.Mkdir(root+"/links", 0o755))
	must(t, os.Symlink("elsewhere", root+"/links/1"))
	monitor := NewMonitor()
	defer monitor.Close()
	if got := looked(t, Tree{Root: root, Monitor: monitor}, func() {}); !got["new/1"] || monitor.Silent(root) {
		t.Errorf("a file that was just written is trusted: %v", got)
	}
	for name, want := range map[string]bool{"plain/1": true, "shared/1": false, "links/1": false} {
		info, err := os.Lstat(filepath.Join(root, name))
		must(t, err)
		if got := monitor.hearsOfAll([]os.FileInfo{info}, info.ModTime().Add(10*lately)); got != want {
			t.Errorf("%s is vouched for: %v", name, got)
		}
	}
	if reportsChanges("/proc") {
		t.Error("an unknown filesystem is trusted")
	}
}

func TestAWriteThroughANewHardLinkIsSeenUnderBothNames(t *testing.T) {
	root := t.TempDir()
	writeFiles(t, root, "first/1", "second/1")
	tree := Tree{Root: root, Monitor: trusting(t)}
	listed, err := tree.List(t.Context(), nil)
	must(t, err)
	tree.Monitor.OwnLinks = false
	must(t, os.Link(root+"/first/1", root+"/second/2"))
	must(t, os.Truncate(root+"/second/2", 99))
	if listed, err = tree.List(t.Context(), listed); err != nil || listed.Find("first/1").Size != 99 {
		t.Errorf("%+v, %v", listed.Find("first/1"), err)
	}
}
