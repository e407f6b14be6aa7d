package faultlog

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/gofrs/flock"
	"github.com/zeebo/xxh3"

	"deckhand/internal/redact"
)

// Go writes a crash as it is, values and all. So each run of the agent has a file of its own for that,
// which it keeps locked, and the next to find it unlocked moves what is safe of it to the log.
const crashPrefix = "crash-"

// runName names a run of the agent by its greeting, without giving away the token in that.
func runName(greeting string) string { return fmt.Sprintf("%016x", xxh3.HashString(greeting)) }

// CatchCrash has a crash of this process recorded. Calling stop, on the way out, leaves nothing behind.
func (l Log) CatchCrash(greeting string) (stop func()) {
	stop = func() {}
	l.locked(func() {
		l.collectCrashes()
		path := l.path(crashPrefix + runName(greeting))
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return
		}
		defer file.Close()
		alive := flock.New(path)
		if alive.Lock() != nil || debug.SetCrashOutput(file, debug.CrashOptions{}) != nil {
			return
		}
		stop = func() {
			_ = os.Remove(path)
			_ = alive.Close()
		}
	})
	return stop
}

func (l Log) collectCrashes() {
	entries, _ := os.ReadDir(l.path(""))
	for _, entry := range entries {
		if run, found := strings.CutPrefix(entry.Name(), crashPrefix); found {
			l.collectCrash(run)
		}
	}
}

func (l Log) collectCrash(run string) {
	path := l.path(crashPrefix + run)
	alive := flock.New(path)
	if ended, _ := alive.TryLock(); !ended {
		return
	}
	defer alive.Close()
	trace, _ := os.ReadFile(path)
	if info, err := os.Stat(path); err == nil && len(trace) > 0 {
		l.add(info.ModTime(), "run "+run+": the agent crashed", string(trace))
	}
	_ = os.Remove(path)
}

// CrashScript is a line of sh, without single quotes, that prints the crash of the agent that gave this greeting.
// It needs no agent, and looks in the log too, as another may have started meanwhile.
func CrashScript(greeting string) string {
	return fmt.Sprintf(`PATH="$PATH:/usr/bin:/bin"; cd "$HOME/%s" && { head -n 60 %s%[3]s || grep -A 60 %[3]s %[4]s; }; true`,
		folder, crashPrefix, runName(greeting), logFile)
}

// CrashReason says in a line why the agent crashed, from the output of CrashScript. It is empty if it did not.
func CrashReason(output string) string {
	reason, stack := splitTrace(output)
	if len(stack) == 0 {
		return ""
	}
	if reason == "" {
		reason = "a fatal error"
	}
	reason = fmt.Sprintf("%.300s", redact.Credentials().Text(reason))
	if strings.HasPrefix(reason, "SIG") { // it came from outside, to whichever goroutine was there
		return reason
	}
	for _, line := range stack {
		if call := callLine().FindStringSubmatch(line); call != nil && !runtimeCall().MatchString(call[1]) {
			return reason + ", in " + call[1]
		}
	}
	return reason
}
