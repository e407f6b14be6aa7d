//go:build linux

package cli_test

import (
	"os"
	"strings"
	"testing"

	"deckhand/internal/device/session"
	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

func (u *user) limiterFile() string {
	for _, process := range session.Processes() {
		if file := process.Env.Get("GAMESCOPE_LIMITER_FILE"); file != "" && process.Env.Get("HOME") == u.deckHome {
			return file
		}
	}
	u.t.Fatal("Steam's environment names no limiter file")
	return ""
}

func TestTheFrameCapIsReadFromTheLimiterFile(t *testing.T) {
	u := onVirtualDeckWith(t, "--frame-limiter")
	u.sendPainter(nil)
	file := u.limiterFile()
	wantCap := func(limiter string, args ...string) {
		t.Helper()
		c := u.measure(0, append(args, "--seconds=0.5")...).Run.Conditions
		if off := limiter == "off"; string(c.FrameLimiter) != limiter || (c.FPSCap != nil) != off || off && *c.FPSCap != 0 {
			t.Errorf("want the limiter %q, and a rate only if it is off: %+v", limiter, c)
		}
	}
	wantCap("on", "--save=capped")
	wantText(t, u.says("context", "--json"), `"frame_limiter":"on"`)

	// The property is stale from here on.
	u.onScreen("xprop", "-root", "-f", "GAMESCOPE_FPS_LIMIT", "32c", "-set", "GAMESCOPE_FPS_LIMIT", "40")
	wantCap("on")
	_, said, failure := u.startMeasuring("--seconds=4")
	wantText(t, said, "source: gamescope")
	lab.Must(t, os.WriteFile(file, []byte{0, 0, 0, 0}, 0o600))
	wantText(t, failure(fault.MeasureFailed), "frame limit changed from on to off")
	wantCap("off", "--save=free")
	out, _ := u.Try("compare", "capped", "free")
	wantText(t, string(out), "frame cap changed from on to off")

	lab.Must(t, os.Remove(file))
	wantCap("")
}

func TestTheSourceIsNamedByWhatGamescopeCanDo(t *testing.T) {
	for steamOS, source := range map[string]string{
		"3.7-early": "x11", "3.7": "gamescope-app", "3.8-early": "gamescope-app", "3.8": "gamescope-displayed",
	} {
		t.Run(steamOS, func(t *testing.T) {
			u := onVirtualDeckWith(t, "--steamos", steamOS)
			u.sendPainter(nil)
			wantSource(t, u.measure(0, "--seconds=0.5"), source)
			published := strings.Contains(u.onScreen("xprop", "-root", "GAMESCOPE_PID"), "=")
			if published != strings.HasPrefix(steamOS, "3.8") {
				t.Errorf("GAMESCOPE_PID is published: %v", published)
			}
		})
	}
}
