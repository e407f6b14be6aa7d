//go:build linux

package proc_test

import (
	"os"
	"os/exec"
	"slices"
	"testing"

	"deckhand/internal/proc"

	"deckhand/internal/lab"
)

func TestAChildIsNewOnceAndDescendsFromUs(t *testing.T) {
	lab.Needs(t, "coreutils")
	var scanner proc.Scanner
	if !slices.Contains(scanner.New(), os.Getpid()) {
		t.Error("the first scan lacks this process")
	}
	child := exec.CommandContext(t.Context(), "sleep", "60")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = child.Wait() })
	pid := child.Process.Pid
	if found := scanner.New(); !slices.Contains(found, pid) || slices.Contains(found, os.Getpid()) {
		t.Errorf("the second scan found %v, and the child is %d", found, pid)
	}
	if slices.Contains(scanner.New(), pid) {
		t.Error("the child was new twice")
	}
	if line := slices.Collect(proc.Lineage(pid)); len(line) < 2 || line[0].PID != pid || line[1].PID != os.Getpid() {
		t.Errorf("its lineage is %+v", line)
	}
	if files := proc.OpenFiles(pid); files[0] != os.DevNull {
		t.Errorf("it has %v open", files)
	}
	if _, err := proc.Of(0).Stat(); err == nil {
		t.Error("a process that does not exist was read")
	}
}
