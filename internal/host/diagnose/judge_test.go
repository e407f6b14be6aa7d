package diagnose

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"deckhand/internal/api"
)

// What a virtual Deck cannot be made to show is judged here from its facts.
func TestFindings(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	every := func(gap time.Duration, times int, line string) (text string) {
		for i := times; i > 0; i-- {
			text += now.Add(-time.Duration(i)*gap).Format("[2006-01-02 15:04:05] ") + line + "\n"
		}
		return text
	}
	waiting := []api.Installed{{App: api.App{AppID: 620}, State: 1026, ToDownload: 9, Changed: now.Add(-time.Hour)}}
	for name, c := range map[string]struct {
		check string
		set   func(*facts)
		level Level
		holds string
	}{
		"a full drive": {"space", func(c *facts) {
			c.HomeFree, c.Caches = 3e8, []api.Cache{{App: api.App{AppID: 620, Name: "Portal 2"}, Prefix: 2e9, Shaders: 7e9}}
		}, Problem, "Portal 2 (620): prefix 2.0 GB, shader cache 7.0 GB"},
		"a filling drive": {"space", func(c *facts) { c.HomeFree = 3e9 }, Warning, "can hold saves"},
		"noexec":          {"library_folder", func(c *facts) { c.Machine.Steam.Libraries = []api.SteamLibrary{{Present: true, NoExec: true}} }, Warning, "noexec"},
		"an open debugger": {"debugger_exposed", func(c *facts) {
			c.Debugger = api.Debugger{Enabled: true, Exposed: "port 8081"}
		}, Problem, "port 8081"},
		"a forward to nothing": {"debugger_exposed", func(c *facts) { c.Debugger.Exposed = "port 8081" }, OK, ""},
		"a crash loop": {"restarts", func(c *facts) {
			c.logs["bootstrap"], c.CrashDumps = every(time.Minute, 6, "Startup - updater built"), []time.Time{now, now.AddDate(0, 0, -3)}
		}, Warning, "/tmp/dumps: 1"},
		"a day of sleeps": {"connection", func(c *facts) { c.logs["connection"] = every(time.Hour, 9, "ConnectionDisconnected('x')") }, OK, ""},
		"a download in the queue": {"downloads", func(c *facts) {
			c.Machine.Steam.Games, c.logs["content"] = waiting, every(time.Minute, 1, "Current download rate: 12.5 Mbps")
		}, OK, ""},
		"a rate from long ago": {"downloads", func(c *facts) {
			c.Machine.Steam.Games, c.logs["content"] = waiting, every(time.Hour, 1, "Current download rate: 12.5 Mbps")
		}, Warning, "resume_downloads 620"},
		"a failure since made good": {"downloads", func(c *facts) { c.Machine.Steam.Games = []api.Installed{{State: 4, UpdateResult: 6}} }, OK, ""},
		"a hung gamescope":          {"session", func(c *facts) { c.GamescopeProcesses = []api.Process{{PID: 7}} }, Problem, "pid 7"},
		"gamescope in a window": {"session", func(c *facts) {
			c.Gamescope, c.DesktopProcesses = &api.Gamescope{}, []api.Process{{Name: "kwin_wayland"}}
		}, OK, "Desktop Mode"},
		"a wrong clock": {"clock", func(c *facts) { c.Skew = -time.Hour }, Warning, "1h0m0s"},
	} {
		known := &facts{Examination: api.Examination{Now: now, HomeFree: 1e11}, logs: map[string]string{}}
		known.Machine.Steam = &api.Steam{}
		c.set(known)
		var got Finding
		for _, finding := range known.judge() {
			if finding.Check == c.check {
				got = finding
			}
		}
		if got.Level != c.level || !strings.Contains(fmt.Sprint(got), c.holds) {
			t.Errorf("%s: got %+v, want %s with %q", name, got, c.level, c.holds)
		}
	}
}

func TestNetworks(t *testing.T) {
	own := []netip.Prefix{netip.MustParsePrefix("192.0.2.5/24")}
	for address, want := range map[string]Level{"192.0.2.77": OK, "198.51.100.7": Warning, "steamdeck.local": ""} {
		if got := compareNetworks(own, address); got.Level != want {
			t.Errorf("%s gave %+v", address, got)
		}
	}
}

func TestAMenuOverAGameHasTheInput(t *testing.T) {
	game := api.App{AppID: 620}
	if focus := focusOf(api.Gamescope{Focused: api.App{AppID: steamAppID}, Shown: game}); focus.Beneath == nil || *focus.Beneath != game {
		t.Errorf("%+v", focus)
	}
}
