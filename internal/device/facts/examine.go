//go:build linux

package facts

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/frames"
	"deckhand/internal/device/game"
	"deckhand/internal/device/kiosk"
	"deckhand/internal/device/steam"
	"deckhand/internal/device/steam/debugger"
	"deckhand/internal/device/wifi"
	"deckhand/internal/transfer/receiver"
)

// Examine gathers all that doctor judges. With Steam or the display down, it has what files can tell.
func Examine(ctx context.Context, home string) api.Examination {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	client, meter := steam.Locate(home), frames.New(home, nil)
	e := api.Examination{Now: time.Now(), AgentUnit: unitOf(os.Getpid()), Private: Private(home)}
	e.CrashDumps = crashDumps("/tmp/dumps")
	var probes sync.WaitGroup
	probes.Go(func() { e.Frames = api.CapabilityOf(meter.Probe(ctx)) })
	probes.Go(func() { e.Debugger = debugger.Debugger{Home: home}.State() })
	probes.Go(func() { e.WiFiPowerSave = wifi.PowerSave(ctx).PowerSave })
	probes.Go(func() {
		e.Library.Backend = "none"
		if (steam.Client{Home: home}).Installed() {
			_, err := client.ListShortcuts(ctx) // only Developer Mode answers
			e.Library = api.CapabilityOf("steam", err)
		}
	})
	probes.Go(func() { e.Kept = game.NewLibrary(home).Kept() })
	browser, err := kiosk.Find(home, "")
	e.Browser = api.CapabilityOf(browser.String(), err)
	_, _, e.Sensors = meter.Hardware()
	e.HomeFree, _ = receiver.FreeSpace(home)
	e.Surroundings = Look(ctx, home, 0)
	if s := e.Machine.Steam; s != nil {
		e.Choices = client.ToolChoices(s.Games)
		if e.HomeFree < api.ShortOfSpace {
			e.Caches = client.Caches(ctx, s.Games)
		}
	}
	probes.Wait()
	return e
}

// crashDumps gives when each of the user's dumps was written.
func crashDumps(folder string) (times []time.Time) {
	dumps, _ := filepath.Glob(folder + "/crash_*.dmp")
	for _, dump := range dumps {
		if info, err := os.Lstat(dump); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid() {
			times = append(times, info.ModTime())
		}
	}
	return times
}
