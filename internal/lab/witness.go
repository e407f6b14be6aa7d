//go:build linux

package lab

import (
	"bufio"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Witness is a running program that tells, a line at a time, what input it gets.
type Witness struct {
	*exec.Cmd
	lines chan string
}

// StartWitness runs a command until the test ends, and waits for the line with which it says that it is ready.
func StartWitness(tb testing.TB, command *exec.Cmd, ready string) *Witness {
	tb.Helper()
	w := &Witness{command, make(chan string, 1<<16)}
	var problems strings.Builder
	command.Stderr, command.SysProcAttr = &problems, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := command.StdoutPipe()
	Must(tb, err)
	Must(tb, command.Start())
	tb.Cleanup(func() {
		_, _ = command.Process.Kill(), command.Wait()
		if tb.Failed() && problems.Len() > 0 {
			tb.Logf("%s said:\n%s", command, &problems)
		}
	})
	go func() {
		defer close(w.lines)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			w.lines <- lines.Text()
		}
	}()
	for line := ""; !strings.Contains(line, ready); {
		line = w.Line(tb)
	}
	return w
}

// Line waits for the next line.
func (w *Witness) Line(tb testing.TB) string {
	tb.Helper()
	select {
	case line, running := <-w.lines:
		if !running {
			tb.Fatalf("%s has ended", w.Cmd)
		}
		return line
	case <-time.After(time.Minute):
		tb.Fatalf("%s got nothing more", w.Cmd)
		return ""
	}
}

// Waiting is the number of lines that have come and not been taken.
func (w *Witness) Waiting() int { return len(w.lines) }

// Next waits for the SDL program's next event, and gives its time on the monotonic clock.
func (w *Witness) Next(tb testing.TB) (event string, at time.Duration) {
	tb.Helper()
	stamp, event, _ := strings.Cut(w.Line(tb), " ")
	nanoseconds, err := strconv.ParseInt(stamp, 10, 64)
	Must(tb, err)
	return event, time.Duration(nanoseconds)
}
