//go:build linux

package frames

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/lab"
	"deckhand/internal/proc"
)

const ms = time.Millisecond

// shell runs each line that it is given, in a folder, and answers when that is done.
type shell struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Scanner
}

func startShell(t *testing.T, dir string) *shell {
	lab.Needs(t, "a shell")
	s := &shell{Cmd: exec.Command("sh")}
	s.Dir = dir
	var err error
	s.in, err = s.StdinPipe()
	lab.Must(t, err)
	out, err := s.StdoutPipe()
	lab.Must(t, err)
	s.out = bufio.NewScanner(out)
	lab.Must(t, s.Start())
	t.Cleanup(func() { _, _ = s.Process.Kill(), s.Wait() })
	s.do(":")
	return s
}

func (s *shell) do(line string) {
	_, _ = io.WriteString(s.in, line+"\necho\n")
	s.out.Scan()
}

func TestTheTreeCountsEveryChildOnce(t *testing.T) {
	const work = `i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done`
	dir := t.TempDir()
	s := startShell(t, dir)
	game := newTree(s.Process.Pid)
	s.do(work)
	s.do("(" + work + ")") // comes and goes between two updates
	s.do("mkfifo done go; (" + work + "; echo >done; read _ <go) & read _ <done")
	game.update()
	game.readThreads()
	want(t, len(game.members), 2)
	s.do("echo >go; wait")
	game.update()
	want(t, len(game.members), 1)

	main, _ := game.mainThread(s.Process.Pid).times()
	lab.Must(t, s.in.Close())
	lab.Must(t, s.Wait())
	total := s.ProcessState.UserTime() + s.ProcessState.SystemTime()
	if (game.cpu-total).Abs() > 3*clockTick || main > total*2/3 || main < total/10 {
		t.Errorf("the tree has %v and its main thread %v, where the kernel says %v for the three", game.cpu, main,
			total)
	}
	game.update()
	want(t, len(game.members), 0)
}

func TestWhatVoidsARun(t *testing.T) {
	write := func(file, text string) func(*testing.T, *recorder, *shell) {
		return func(t *testing.T, r *recorder, _ *shell) {
			lab.WriteFiles(t, r.machine.root, map[string]string{file: text})
		}
	}
	signal := func(signal syscall.Signal, state string) func(*testing.T, *recorder, *shell) {
		return func(t *testing.T, _ *recorder, s *shell) {
			lab.Must(t, s.Process.Signal(signal))
			lab.Eventually(t, "the signal has arrived",
				func() bool { stat, _ := proc.Of(s.Process.Pid).Stat(); return stat.State == state })
		}
	}
	for message, happen := range map[string]func(*testing.T, *recorder, *shell){
		"":                                     func(*testing.T, *recorder, *shell) {},
		"the Deck slept for 30s":               func(_ *testing.T, r *recorder, _ *shell) { r.slept -= 30 * time.Second },
		"power limit changed from 15 W to 7 W": write("sys/class/hwmon/hwmon12/power1_cap", "7000000"),
		"power supply changed from battery to mains": write("sys/class/power_supply/ACAD/online", "1"),
		"Game was frozen": signal(syscall.SIGSTOP, "T"),
		"Game ended":      signal(syscall.SIGKILL, "Z"),
	} {
		s := startShell(t, "")
		r := &recorder{
			subject: &subject{name: "Game", tree: newTree(s.Process.Pid), screen: &screen{}},
			machine: findMachine(fakeDeck(t)), slept: timeAsleep(),
		}
		lab.Must(t, r.begin())
		happen(t, r, s)
		stop := make(chan struct{})
		close(stop)
		err := r.monitor(t.Context(), now()+time.Hour, stop)
		if err == nil {
			err = r.checkConditions()
		}
		if message == "" {
			lab.Must(t, err)
			want(t, len(r.samples), 2)
			want(t, r.samples[1].Sensors["watts"], 12)
		} else if !fault.Is(err, fault.MeasureFailed) || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}

func TestOnlyTheFramesOfTheSectionCount(t *testing.T) {
	r := &recorder{subject: &subject{name: "Game"}, start: 10 * time.Second}
	kept := func(end, elapsed time.Duration, times ...time.Duration) (kept []time.Duration) {
		for _, f := range r.framesWithin(endingAt(r.start+end, times), elapsed) {
			kept = append(kept, f.took)
		}
		return kept
	}
	// The end of loading is warm-up, but a stall that begins with the section is part of it.
	want(t, kept(45*ms, 42*ms, 900*ms, 20*ms, 20*ms), []time.Duration{20 * ms, 20 * ms})
	want(t, kept(935*ms, 910*ms, 20*ms, 900*ms, 20*ms, 20*ms), []time.Duration{900 * ms, 20 * ms})
	// So is one that has only just begun at the end.
	want(t, kept(2420*ms, 410*ms, 200*ms, 200*ms, 2000*ms, 20*ms), []time.Duration{200 * ms, 200 * ms, 2000 * ms})

	err := r.checkFrames(endingAt(r.start+time.Second, []time.Duration{500 * ms, 500 * ms}), false, api.Recording{})
	if !fault.Is(err, fault.MeasureFailed) || !strings.Contains(err.Error(), "stopped showing frames 1.0 s into") {
		t.Errorf("a hang gave %v", err)
	}
	if err := r.checkFrames(nil, false, api.Recording{}); !fault.Is(err, fault.NoFrames) {
		t.Errorf("no frames gave %v", err)
	}
}

func TestOnlyAFrameAfterTheEndShowsThatTheGameStillDraws(t *testing.T) {
	for name, c := range map[string]struct {
		reports []time.Duration // after the end
		want    bool
	}{
		"drawing":                {[]time.Duration{15 * ms, 32 * ms}, true},
		"in a stall":             {[]time.Duration{15 * ms, 4500 * ms}, true},
		"hung":                   {nil, false},
		"hung at the last frame": {[]time.Duration{45 * ms}, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			var count atomic.Int64
			for _, after := range c.reports {
				time.AfterFunc(after, func() { count.Add(1) })
			}
			if got := (&feed{progress: count.Load}).stillDraws(t.Context()); got != c.want {
				t.Errorf("%s: got %v", name, got)
			}
		})
	}
}

func TestTheQueueGivesFreshAppTimes(t *testing.T) {
	gamescope := startShell(t, t.TempDir())
	lab.MangoappQueue(t, gamescope.Dir)
	q, err := queueOf(gamescope.Process.Pid)
	lab.Must(t, err)
	send := func(size int, app, displayed uint64) {
		message := make([]byte, typeSize+size)
		message[0], message[8] = frameMessage, 1
		binary.LittleEndian.PutUint64(message[16:], app)
		binary.LittleEndian.PutUint64(message[26:], displayed)
		lab.Must(t, q.send(message))
	}
	send(85, 999, math.MaxUint64)
	lab.Must(t, q.setLogging(true))
	source, err := q.open(t.Context())
	lab.Must(t, err)
	for i, size := range []int{42, 45, 85, 200} { // SteamOS 3.5, 3.6 and 3.7, and one to come
		send(size, uint64(i+1), math.MaxUint64)
		send(size, math.MaxUint64, 16_666_667)
	}
	frames, err := source.finish()
	lab.Must(t, err)
	var times []time.Duration
	for _, f := range frames {
		times = append(times, f.took)
	}
	want(t, times, []time.Duration{1, 2, 3, 4})
	if command, _ := q.receive(controlMessage); len(command) != 83 {
		t.Errorf("a command for mangoapp was taken: %v", command)
	}
}

func TestTheBusiestPageIsTheOneAtWorkNow(t *testing.T) {
	loaded, working := startShell(t, t.TempDir()), startShell(t, t.TempDir())
	_, _ = io.WriteString(working.in, "while :; do :; done\n")
	pages := []*thread{
		{pid: loaded.Process.Pid, id: loaded.Process.Pid, total: time.Hour},
		{pid: working.Process.Pid, id: working.Process.Pid},
	}
	want(t, busiestNow(pages).pid, working.Process.Pid)
}
