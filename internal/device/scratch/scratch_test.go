//go:build linux

package scratch

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"deckhand/internal/lab"
)

func TestOnlyTheFoldersOfTheDeadGo(t *testing.T) {
	lab.Needs(t, "coreutils")
	gone, parent := exec.Command("true"), t.TempDir()
	lab.Must(t, gone.Run())
	stays := map[string]bool{fmt.Sprintf(prefix+"1", gone.Process.Pid): false, fmt.Sprintf(prefix+"1", os.Getppid()): true, "deckhand-notes": true}
	for name := range stays {
		lab.WriteFiles(t, parent, map[string]string{name + "/file": ""})
	}
	_, err := Folder(parent)
	lab.Must(t, err)
	for name, want := range stays {
		if _, err := os.Stat(parent + "/" + name); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}
