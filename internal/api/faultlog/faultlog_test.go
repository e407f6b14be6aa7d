//go:build unix

package faultlog

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
)

const (
	greeting = "deckhand agent TOKEN /socket\n"
	typed    = "hunter2"
)

// TestMain plays an agent that crashes, when it is asked to.
func TestMain(m *testing.M) {
	how := os.Getenv("CRASH")
	if how == "" {
		os.Exit(m.Run())
	}
	stop := Log{Home: os.Getenv("HOME")}.CatchCrash(greeting)
	var done sync.WaitGroup
	done.Go(func() { typeKey(how, 0x68756e74) })
	done.Wait()
	stop()
}

//go:noinline
func typeKey(how string, key int) {
	switch how {
	case "panic":
		panic("cannot type " + typed + "\n" + typed + "()\n" + typed + ":1")
	case "index":
		_ = how[key]
	case "fatal":
		new(sync.Mutex).Unlock()
	}
}

func TestACrashIsExplainedAndLoggedWithoutItsValues(t *testing.T) {
	for how, want := range map[string]struct{ told, logged string }{
		"panic": {"panic: cannot type " + typed, "panic: (its message is left out)"},
		"index": {"index out of range", "index out of range [...] with length 5"},
		"fatal": {"fatal error", "sync.fatal"},
		"none":  {},
	} {
		log := Log{Home: t.TempDir()}
		run := func(argv ...string) string {
			command := exec.Command(argv[0], argv[1:]...)
			command.Env = []string{"HOME=" + log.Home, "CRASH=" + how}
			output, _ := command.Output()
			return string(output)
		}
		run(os.Args[0])
		ask := func() string { return CrashReason(run("/bin/sh", "-c", "echo chatter; "+CrashScript(greeting))) }
		told := ask()
		text := log.Read()
		toldLater := ask()
		if how == "none" {
			if told+text+toldLater != "" {
				t.Errorf("a clean exit gave %q, %q and %q", told, text, toldLater)
			}
			continue
		}
		if !strings.Contains(told, want.told) || !strings.Contains(told, ", in ") || !strings.Contains(toldLater, ", in ") {
			t.Errorf("%s: told %q, and from the log %q", how, told, toldLater)
		}
		if !strings.Contains(text, want.logged) || !strings.Contains(text, "faultlog_test.go:") || log.Read() != text {
			t.Errorf("%s: logged\n%s", how, log.Read())
		}
		for _, value := range []string{typed, "68756e74", fmt.Sprint(0x68756e74), "TOKEN"} {
			if strings.Contains(text, value) {
				t.Errorf("%s: the log gives away %s:\n%s", how, value, text)
			}
		}
		if _, err := os.Stat(log.path(crashPrefix + runName(greeting))); err == nil {
			t.Errorf("%s: the crash is still there as Go wrote it", how)
		}
	}
}

func TestARunningAgentKeepsItsCrashFile(t *testing.T) {
	log := Log{Home: t.TempDir()}
	defer log.CatchCrash(greeting)()
	log.Read()
	if _, err := os.Stat(log.path(crashPrefix + runName(greeting))); err != nil {
		t.Error(err)
	}
}

func TestTheLogKeepsTheNewestWithinItsCap(t *testing.T) {
	log := Log{Home: t.TempDir()}
	const faults = 20
	for i := range faults {
		log.Add(fmt.Sprintf("fault %d.", i), "goroutine 1 [running]:\n"+strings.Repeat("main.recurse()\n", 2000))
	}
	text := log.Read()
	newest, oldest := strings.Contains(text, fmt.Sprintf("fault %d.", faults-1)), strings.Contains(text, "fault 0.")
	if len(text) > maxLog || len(text) < maxLog/2 || !strings.HasPrefix(text, heading+"20") || !newest || oldest {
		t.Errorf("%d bytes, newest %v, oldest %v, beginning %.80q", len(text), newest, oldest, text)
	}
}
