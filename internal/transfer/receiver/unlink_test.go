//go:build linux

package receiver

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"deckhand/internal/lab"
)

func TestAFileSavedOverOneThatWasJudgedStays(t *testing.T) {
	folder := t.TempDir()
	lab.WriteFiles(t, folder, map[string]string{"save": "ours", "unfinished": "mine"})
	save := filepath.Join(folder, "save")
	judged, err := os.Lstat(save)
	lab.Must(t, err)
	lab.Must(t, os.Rename(filepath.Join(folder, "unfinished"), save))
	err = unlinkJudged(save, judged)
	if text, _ := os.ReadFile(save); string(text) != "mine" || !errors.Is(err, errReplaced) {
		t.Errorf("%q, %v", text, err)
	}
}

func TestOnlyTheFileThatWasJudgedIsSpareAfterACrash(t *testing.T) {
	old := former{root: t.TempDir(), aside: t.TempDir()}
	lab.WriteFiles(t, old.root, map[string]string{"spare": "ours", "replaced": "ours", "unfinished": "mine"})
	for judge, move := range map[string]string{"spare": "spare", "replaced": "unfinished"} {
		judged, err := os.Lstat(filepath.Join(old.root, judge))
		lab.Must(t, err)
		lab.Must(t, os.Rename(filepath.Join(old.root, move), filepath.Join(old.root, spareName(judged))))
	}
	lab.Must(t, os.Remove(filepath.Join(old.root, "replaced")))
	lab.Must(t, old.deleteWhole(t.Context()))
	if len(old.kept) != 1 {
		t.Fatalf("kept %q", old.kept)
	}
	if text, _ := os.ReadFile(filepath.Join(old.aside, old.kept[0])); string(text) != "mine" {
		t.Errorf("kept %q", text)
	}
}
