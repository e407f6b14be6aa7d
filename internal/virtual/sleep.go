//go:build linux

package virtual

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"deckhand/internal/device/x11"
	"deckhand/internal/durable"
	"deckhand/internal/pause"
	"deckhand/internal/proc"
	"deckhand/internal/virtual/gamescope"
)

// AsleepFile exists while the virtual Deck with this home sleeps. Deleting it wakes the Deck.
func AsleepFile(home string) string { return filepath.Join(home, stateFolder, "asleep") }

// idleTimer is Steam's. It runs out when gamescope's count of input has not changed for a while.
type idleTimer struct {
	limit   time.Duration
	display x11.Display
	ticks   <-chan time.Time // nil if the Deck never sleeps

	count   []uint32
	changed time.Time
}

// startIdleTimer also puts the limit in Steam's settings, which hold whole seconds.
func startIdleTimer(home string, display x11.Display, limit time.Duration) (idleTimer, error) {
	timer := idleTimer{limit: limit, display: display, changed: time.Now()}
	if limit > 0 {
		timer.ticks = time.Tick(min(limit/10, 10*time.Second))
	}
	const settings = `"InstallConfigStore"
{
	"IdleSuspendACSeconds"		"%[1]d"
	"IdleSuspendBatterySeconds"		"%[1]d"
}
`
	text := fmt.Appendf(nil, settings, int(math.Ceil(limit.Seconds())))
	return timer, durable.WriteFile(filepath.Join(home, ".local/share/Steam/config/config.vdf"), text, 0o600)
}

func (t *idleTimer) ranOut() bool {
	if conn, err := t.display.Open(); err == nil {
		defer conn.Close()
		if count := gamescope.InputCount(conn); !slices.Equal(count, t.count) {
			t.count, t.changed = count, time.Now()
		}
	}
	return time.Since(t.changed) >= t.limit
}

// sleep stops everything inside the Deck until it is woken or shut down, so that its connections fall silent.
func (m *machine) sleep(ctx context.Context) error {
	stopped := stopDescendants()
	defer func() {
		// Children are continued first, so that no shell finds its job stopped.
		for _, pid := range slices.Backward(stopped) {
			_ = syscall.Kill(pid, syscall.SIGCONT)
		}
		m.idle.changed = time.Now()
	}()
	marker := AsleepFile(m.Home)
	if err := os.WriteFile(marker, []byte("Delete this file to wake the virtual Deck.\n"), 0o600); err != nil {
		return err
	}
	defer os.Remove(marker)
	for pause.For(ctx, 100*time.Millisecond) == nil {
		if _, err := os.Stat(marker); err != nil {
			break
		}
	}
	return nil
}

// stopDescendants stops parents before their children. It leaves out what is stopped already, such as a frozen game.
func stopDescendants() (stopped []int) {
	inside := map[int]bool{os.Getpid(): true}
	for found := true; found; {
		found = false
		for _, pid := range proc.All() {
			stat, err := proc.Of(pid).Stat()
			if err != nil || inside[pid] || !inside[stat.PPID] {
				continue
			}
			inside[pid] = true
			found = true
			if stat.State != "T" && syscall.Kill(pid, syscall.SIGSTOP) == nil {
				stopped = append(stopped, pid)
			}
		}
	}
	return stopped
}
