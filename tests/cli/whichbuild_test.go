//go:build linux

package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

func (u *user) commit() string {
	lab.Run(u.t, u.Project, "git", "init", "-q")
	lab.Run(u.t, u.Project, "git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "-q", "--allow-empty", "-m", "x")
	return strings.TrimSpace(lab.Run(u.t, u.Project, "git", "rev-parse", "HEAD"))
}

func TestAVerdictIsAboutTheBuildThatWeSent(t *testing.T) {
	mine := newUser(t)
	address, _ := mine.startVirtual()
	theirs := &user{Computer: lab.NewComputer(t), t: t}
	sent := mine.commit()
	for _, u := range []*user{mine, theirs} {
		u.Run(nil, "pair", address)
		lab.WriteFiles(t, u.Build, map[string]string{"from": u.Project})
		u.sendPainter(nil)
	}
	mine.Run(nil, "pair", address, "--name", "oled")
	wantText(t, mine.fails(fault.OtherBuild, "measure"), theirs.Project, "--send")
	if answer := mine.StartMCP().Call("measure", `{}`); !answer.IsError || !strings.Contains(answer.Text, `"send"`) {
		t.Errorf("MCP answered %s", answer.Text)
	}
	mine.fails(fault.Usage, "measure", "--send", "--attach")

	// Their send waits from ours until the verdict.
	measuring, _, _ := mine.startMeasuring("--send")
	theirs.Exports = []string{"DECKHAND_LOCK_WAIT=0"}
	wantText(t, theirs.fails(fault.Busy, "send"), "a measurement of Bench")
	lab.Must(t, measuring.Process.Signal(os.Interrupt))
	_ = measuring.Wait()
	if from := read(t, mine.onDeck("from")); from != mine.Project {
		t.Errorf("the Deck has the build of %s", from)
	}

	checkedOut := mine.commit()
	run := mine.measure(0).Run
	if run.Git == nil || run.Git.SHA != sent {
		t.Errorf("the run has %+v, want %s", run.Git, sent)
	}
	wantText(t, strings.Join(run.Notes, "\n"), sent[:7], checkedOut[:7])
}

func TestATemporaryVirtualDeckKeepsItsBaselineFromJobToJob(t *testing.T) {
	u := newUser(t)
	job := func() (stop func()) {
		lab.Must(t, os.RemoveAll(u.State))
		address, stop := u.startVirtual()
		u.Run(nil, "pair", address)
		u.sendPainter(nil)
		return stop
	}
	stop := job()
	saved := u.measure(0, "--save", "baseline").Files["baseline"]
	stop()
	job()
	if latest := u.measure(0, "--save", "baseline").Files["latest"]; filepath.Dir(latest) != filepath.Dir(saved) {
		t.Errorf("the second job saved %s, and the first %s", latest, saved)
	}
}
