//go:build linux

package cli_test

import (
	"bytes"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/host/runs"
	"deckhand/internal/lab"
)

func (u *user) wantNothingSaved() {
	u.t.Helper()
	if saved, _ := filepath.Glob(u.Project + "/.deckhand/runs/*/*/*.json"); saved != nil {
		u.t.Errorf("saved: %q", saved)
	}
}

func TestAMeasuredGameThatStallsOrHangsAtTheEndFails(t *testing.T) {
	u := onVirtualDeck(t)
	u.script(`exec ` + lab.StallerProgram(t) + ` "$@"`)
	u.send()
	// The game stalls when it is told to, so that no load can move the stall out of the measurement.
	stallOnCue := func(length string) []string {
		return []string{"--seconds=3", "--", "sleep", "1e9", "1e9", length}
	}
	cue := func() {
		time.Sleep(time.Second)
		lab.WriteFiles(t, u.onDeck(""), map[string]string{"stall": ""})
	}
	_, _, failure := u.startMeasuring(stallOnCue("1e9")...)
	cue()
	wantText(t, failure(fault.MeasureFailed), "stopped showing frames")
	u.wantNothingSaved()

	command, _, _ := u.startMeasuring(stallOnCue("3000")...)
	cue()
	if _ = command.Wait(); command.ProcessState.ExitCode() != 1 {
		t.Errorf("a stall across the end gave %v", command.ProcessState)
	}
	wantText(t, u.exitsWith(1, "report"), "FAIL: the game stutters")
}

func TestAPauseOfTheXServerOnlyWarns(t *testing.T) {
	u := onVirtualDeck(t)
	u.script(`exec ` + lab.StallerProgram(t))
	u.send()
	server := lab.XServerPID(t, u.display)
	command, _, _ := u.startMeasuring("--seconds=4")
	time.Sleep(time.Second)
	lab.Must(t, syscall.Kill(server, syscall.SIGSTOP))
	time.Sleep(1500 * time.Millisecond)
	lab.Must(t, syscall.Kill(server, syscall.SIGCONT))
	lab.Must(t, command.Wait())
	var run runs.Run
	u.Run(&run, "report")
	if !slices.ContainsFunc(run.Measure.Hitches, func(h runs.Hitch) bool { return h.MS > 1400 && h.Cause == runs.Machine }) {
		t.Errorf("got %+v", run.Measure.Hitches)
	}
}

func TestAMeasurementTellsOfTheGamesErrors(t *testing.T) {
	u := onVirtualDeck(t)
	u.script(`echo 'SCRIPT ERROR: Invalid get index "hp"'
(until rm fatal 2>/dev/null; do sleep 0.1; done; printf 'Error: main.lua:1: no kite\nstack traceback:\n\t[love "boot.lua"]:345: in function <[love "boot.lua"]:341>\n') &
exec ` + lab.StallerProgram(t))
	u.send()
	_, _, failure := u.startMeasuring("--save=baseline")
	lab.WriteFiles(t, u.onDeck(""), map[string]string{"fatal": ""})
	wantText(t, failure(fault.MeasureFailed), "into the measurement", "fatal error", "no kite")
	u.wantNothingSaved()

	u.says("launch")
	if errors := u.measure(0, "--attach").Run.ScriptErrors; errors.Count != 1 {
		t.Errorf("got %+v", errors)
	}
	lab.WriteFiles(t, u.onDeck(""), map[string]string{"fatal": ""})
	lab.Eventually(t, "the error is printed", func() bool {
		out, _ := u.Try("logs")
		return bytes.Contains(out, []byte("boot.lua"))
	})
	wantText(t, u.fails(fault.MeasureFailed, "measure", "--attach"), "before the measurement", "no kite")
}
