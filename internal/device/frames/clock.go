//go:build linux

package frames

import (
	"time"

	"golang.org/x/sys/unix"
)

var origin = time.Now()

// now is the monotonic clock, which stands still while the machine sleeps.
func now() time.Duration { return time.Since(origin) }

// timeAsleep is how long the machine has slept since it started.
func timeAsleep() time.Duration {
	for {
		var before, boot, after unix.Timespec
		_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &before)
		_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &boot)
		_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &after)
		if time.Duration(after.Nano()-before.Nano()) < time.Millisecond { // or we lost the CPU between them
			return time.Duration(boot.Nano() - before.Nano())
		}
	}
}
