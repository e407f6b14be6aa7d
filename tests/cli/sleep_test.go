//go:build linux

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/lab"
	"deckhand/internal/virtual"
)

// idleLimit leaves a busy machine time to get from one command to the next.
const idleLimit = 6 * time.Second

func onVirtualDeckWith(t *testing.T, flags ...string) *user {
	u := newUser(t)
	address, _ := u.startVirtual(flags...)
	u.Run(nil, "pair", address)
	return u
}

// onScreen runs an X program on the virtual Deck's screen.
func (u *user) onScreen(program string, args ...string) string {
	u.t.Helper()
	command := exec.CommandContext(u.t.Context(), lab.Tool(u.t, program), args...)
	command.Env = []string{"DISPLAY=" + u.display, "XAUTHORITY=" + filepath.Join(u.deckHome, ".Xauthority")}
	out, err := command.Output()
	lab.Must(u.t, err)
	return string(out)
}

func (u *user) asleep() bool {
	_, err := os.Stat(virtual.AsleepFile(u.deckHome))
	return err == nil
}

// onSleepyDeck taps a key until the test is ready for the idle timer to run.
func onSleepyDeck(t *testing.T, prepare func(*user)) *user {
	u := newUser(t)
	address, _ := u.startVirtual("--sleep-after", idleLimit.String())
	person := exec.CommandContext(t.Context(), lab.Tool(t, "xdotool"), "key", "--repeat", "1000", "--repeat-delay", "300", "F7")
	person.Env = []string{"DISPLAY=" + u.display, "XAUTHORITY=" + filepath.Join(u.deckHome, ".Xauthority")}
	lab.Must(t, person.Start())
	u.Run(nil, "pair", address)
	prepare(u)
	_ = person.Process.Kill()
	_ = person.Wait()
	return u
}

func TestAnIdleDeckSleepsAndCanBeWoken(t *testing.T) {
	u := onSleepyDeck(t, func(u *user) {
		u.script("echo started; exec sleep 600")
		u.send()
		u.StartMCP().Must("status", "{}")
		u.background("logs", "-f")
		time.Sleep(idleLimit + time.Second)
		if u.asleep() {
			t.Fatal("it slept while keys were pressed")
		}
	})
	lab.Eventually(t, "the Deck sleeps", u.asleep)
	wantText(t, u.fails(fault.Unreachable, "stop"), "sleep")
	lab.Must(t, os.Remove(virtual.AsleepFile(u.deckHome)))
	u.says("stop")
}

func TestAJobKeepsTheDeckAwake(t *testing.T) {
	const long = idleLimit * 3 / 2
	for name, job := range map[string]func(*user){
		"a measurement": func(u *user) {
			if said := u.says("measure", "--warmup=0", fmt.Sprint("--seconds=", long.Seconds())); strings.Contains(said, "sleep") {
				u.t.Errorf("it warned of sleep: %s", said)
			}
		},
		"a long sequence": func(u *user) { u.says("input", fmt.Sprint("wait ", long.Milliseconds())) },
		"short sequences": func(u *user) {
			for start := time.Now(); time.Since(start) < long; time.Sleep(300 * time.Millisecond) {
				u.says("input", "wait 1")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := onSleepyDeck(t, func(u *user) { u.sendPainter(nil) })
			job(u)
			if u.asleep() {
				t.Fatal("the Deck slept")
			}
			lab.Eventually(t, "the Deck sleeps after the job", u.asleep)
		})
	}
}

func TestSleepIsWarnedOfWhereTheTimerCannotBeReset(t *testing.T) {
	u := onVirtualDeckWith(t, "--sleep-after=10m")
	u.sendPainter(nil)
	u.onScreen("xprop", "-root", "-remove", "GAMESCOPE_XWAYLAND_SERVER_ID")
	command := u.Command(t.Context(), "measure", "--seconds=600")
	stderr, err := command.StderrPipe()
	lab.Must(t, err)
	lab.Must(t, command.Start())
	defer func() { _, _ = command.Process.Kill(), command.Wait() }()
	said := make([]byte, 1000)
	n, _ := stderr.Read(said)
	wantText(t, string(said[:n]), "sleep after 10m0s")
}
