//go:build linux

package frames

import (
	"cmp"
	"errors"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"deckhand/internal/api"
	"deckhand/internal/device/x11"
)

const (
	watchPeriod    = 50 * time.Millisecond
	watchedWorkers = 6 // threads besides the main one
)

// delay is time that the machine took from the game, somewhere between two moments.
type delay struct{ from, to, length time.Duration }

// delayWatch notes when the machine holds a game up: its threads wait for a CPU, a hypervisor takes a CPU away,
// or the X server or the whole machine pauses.
type delayWatch struct {
	main    *thread
	workers []*thread  // a frame may wait for any of them
	server  *x11.Probe // nil without an X server
	virtual bool       // the machine has a hypervisor

	stopped atomic.Bool
	done    chan []delay
}

// watchDelays starts watching. The caller must finish it.
func (r *recorder) watchDelays() *delayWatch {
	w := &delayWatch{main: r.main, done: make(chan []delay, 1)}
	threads := slices.SortedFunc(maps.Values(r.tree.threads), func(a, b *thread) int {
		return cmp.Compare(b.total, a.total)
	})
	threads = slices.DeleteFunc(threads, func(th *thread) bool { return th.id == r.main.id })
	w.workers = threads[:min(len(threads), watchedWorkers)]
	w.virtual = slices.ContainsFunc(stolenTimes(), func(stolen time.Duration) bool { return stolen > 0 })
	if display, _, err := r.screen.windowOf(r.tree); err == nil {
		if conn, err := display.Open(); err == nil {
			w.server, _ = conn.Probe()
		}
	}
	go func() { w.done <- w.watch() }()
	return w
}

// finish gives the delays up to now, in order.
func (w *delayWatch) finish() []delay {
	w.stopped.Store(true)
	return <-w.done
}

func (w *delayWatch) watch() (delays []delay) {
	runtime.LockOSThread() // so that our own wait for a CPU is one thread's
	defer runtime.UnlockOSThread()
	if w.server != nil {
		defer w.server.Close()
	}
	self := &thread{pid: unix.Getpid(), id: unix.Gettid()}
	before := w.read(self)
	for last := false; !last; {
		last = w.stopped.Load()
		if !last {
			sleepThread(watchPeriod)
		}
		if w.server != nil {
			w.server.Ping(hangLimit)
		}
		after := w.read(self)
		if d := delayBetween(before, after); d.length >= time.Millisecond {
			delays = append(delays, d)
		}
		before = after
	}
	return delays
}

// sleepThread sleeps in the kernel. Go's timers fire on other threads, whose waits would look like pauses.
func sleepThread(length time.Duration) {
	left := unix.NsecToTimespec(length.Nanoseconds())
	for {
		if err := unix.Nanosleep(&left, &left); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

// waits are counters of the time spent without a CPU.
type waits struct {
	at         time.Duration
	self, main time.Duration
	workers    []time.Duration
	stolen     []time.Duration // from each CPU
}

func (w *delayWatch) read(self *thread) (counters waits) {
	_, counters.self = self.times()
	counters.at = now()
	_, counters.main = w.main.times()
	for _, worker := range w.workers {
		_, waiting := worker.times()
		counters.workers = append(counters.workers, waiting)
	}
	if w.virtual {
		counters.stolen = stolenTimes()
	}
	return counters
}

// delayBetween takes two readings that were meant to be watchPeriod apart.
func delayBetween(before, after waits) delay {
	// What made us late, other than our own wait for a CPU, was a pause. It may have begun while we slept.
	late := max(0, after.at-before.at-watchPeriod-(after.self-before.self))
	paused := late + min(late, watchPeriod)
	waited := max(0, after.main-before.main) + largestGrowth(before.workers, after.workers)
	stolen := largestGrowth(before.stolen, after.stolen)
	// The kernel counts a wait only when it is over, so it may have begun before the first reading.
	return delay{from: before.at - waited - stolen, to: after.at, length: waited + max(paused, stolen)}
}

// largestGrowth is for counters of things that happen side by side, whose times do not add up.
func largestGrowth(before, after []time.Duration) (largest time.Duration) {
	for i := range min(len(before), len(after)) {
		largest = max(largest, after[i]-before[i])
	}
	return largest
}

// stolenTimes is how long a hypervisor has kept each CPU from running.
func stolenTimes() (stolen []time.Duration) {
	const steal = 7 // a column
	for line := range strings.Lines(textIn("/proc/stat")) {
		name, columns, _ := strings.Cut(line, " ")
		if !strings.HasPrefix(name, "cpu") {
			break
		}
		if ticks := numbers(columns); name != "cpu" && len(ticks) > steal {
			stolen = append(stolen, time.Duration(ticks[steal])*clockTick)
		}
	}
	return stolen
}

// machineTimes gives, for each frame long enough to be a stall, how much of it the delays can account for.
func machineTimes(frames []frame, delays []delay) map[int]time.Duration {
	times := map[int]time.Duration{}
	for i, f := range frames {
		if f.took < api.StallFloor {
			continue
		}
		start := f.end - f.took
		for len(delays) > 0 && delays[0].to <= start {
			delays = delays[1:]
		}
		var total time.Duration
		for _, d := range delays {
			if d.to > f.end+hangLimit {
				break
			}
			overlap := min(d.to, f.end) - max(d.from, start)
			total += min(d.length, max(0, overlap))
		}
		times[i] = min(total, f.took)
	}
	return times
}
