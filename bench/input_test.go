//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"deckhand/internal/lab"
)

// inputRig is a rig whose target shows an SDL window on Xvfb, with an open connection to its agent.
type inputRig struct {
	*rig
	desktop *lab.Desktop
	window  *lab.Witness
	steps   *os.File     // to `deckhand input --stream`
	answers *lab.Witness // from it
}

func newInputRig(t *testing.T, shape lab.Shape) *inputRig {
	r := &inputRig{rig: newRig(t)}
	r.desktop = lab.StartXvfb(t, lab.Xvfb{Home: r.server.Home})
	r.window = lab.StartWitness(t, r.desktop.Command(lab.WitnessProgram(t)), "ready")
	r.link.Reshape(shape)
	stream := r.Command(t.Context(), "input", "--stream", "--json")
	var err error
	stream.Stdin, r.steps, err = os.Pipe()
	lab.Must(t, err)
	fmt.Fprintln(r.steps, "key tap a 1")
	r.answers = lab.StartWitness(t, stream, "xtest")
	r.arrival("key A 0")
	return r
}

// play sends steps one by one over the open connection.
func (r *inputRig) play(lines ...string) {
	for _, line := range lines {
		fmt.Fprintln(r.steps, line)
		if answer := r.answers.Line(r.t); strings.Contains(answer, `"error"`) {
			r.t.Fatal(answer)
		}
	}
}

// arrival is when the window next got an event that starts so.
func (r *inputRig) arrival(start string) time.Duration {
	for {
		if event, at := r.window.Next(r.t); strings.HasPrefix(event, start) {
			return at
		}
	}
}

func monotonic() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	return time.Duration(now.Nano())
}

// delays times a key from the sender to the window, down and up in turn.
func (r *inputRig) delays(runs int, apart time.Duration, send func(direction string)) []time.Duration {
	delays := make([]time.Duration, runs)
	for i := range delays {
		time.Sleep(apart)
		start := monotonic()
		send([]string{"down", "up"}[i%2])
		delays[i] = r.arrival("key A") - start
	}
	return delays
}

func (r *inputRig) xdotool(options ...string) func(direction string) {
	run := r.ssh(options...)
	return func(direction string) {
		run("DISPLAY=" + r.desktop.Getenv("DISPLAY") + " xdotool key" + direction + " a")
	}
}

// delayAt is a percentile.
func delayAt(values []time.Duration, percent int) time.Duration {
	return slices.Sorted(slices.Values(values))[(len(values)*percent+99)/100-1]
}

func inMillis(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

func TestInputLatency(t *testing.T) {
	shape := networks[0].shape
	results := newTable(t, "From a step to the window",
		fmt.Sprintf("From writing a line to `deckhand input --stream`, or starting the process, until an SDL window on Xvfb has the key, through OpenSSH and a link that delays each way by %v. "+
			"The target on an open connection is 2 ms beyond the link, and 10x `ssh host xdotool`.", shape.RoundTrip/2),
		"Sender", "Runs", "Median", "90th percentile", "Median beyond the link", "Sooner than `ssh host xdotool`", "Result")
	r := newInputRig(t, shape)
	peer := r.delays(10, 0, r.xdotool())
	add := func(sender string, hasTarget bool, delays []time.Duration) {
		typical, result := median(delays), ""
		if hasTarget {
			result = verdict(typical-shape.RoundTrip/2 <= 2*time.Millisecond && 10*typical <= median(peer))
		}
		results.add(sender, fmt.Sprint(len(delays)), inMillis(typical), inMillis(delayAt(delays, 90)),
			inMillis(typical-shape.RoundTrip/2),
			fmt.Sprintf("%.1fx", float64(median(peer))/float64(typical)), result)
	}
	add("`ssh host xdotool`", false, peer)
	shared := r.xdotool("-oControlMaster=auto", "-oControlPath=master", "-oControlPersist=2")
	add("the same, with `ControlMaster`", false, r.delays(22, 0, shared)[2:])
	add("`deckhand input`, a new process", false,
		r.delays(20, 0, func(direction string) { r.Run(nil, "input", "key "+direction+" a") }))
	open := func(direction string) { r.play("key " + direction + " a") }
	add("an open connection, steps 20 ms apart", true, r.delays(200, 20*time.Millisecond, open))
	add("an open connection, steps 1.2 s apart", true, r.delays(14, 1200*time.Millisecond, open))
}

func TestInputTiming(t *testing.T) {
	const length, gap = 60 * time.Second, 25 * time.Millisecond
	results := newTable(t, "A timed sequence",
		"When an SDL window on Xvfb got each key event, against the plan, whose start is fitted to the first second. Drift is the last second's median error less the first's.",
		"Length", "Events", "Median error", "99th percentile", "Worst", "Drift", "Target", "Result")
	r := newInputRig(t, networks[0].shape)
	var lines []string
	errors, sizes := make([]time.Duration, length/gap), make([]time.Duration, length/gap)
	for i := range errors {
		// Keys take turns, or after a stall SDL would take a release and the next press for a repeat.
		lines = append(lines, fmt.Sprintf("key %s %c", []string{"down", "up"}[i%2], 'a'+i/2%26),
			fmt.Sprint("wait ", gap.Milliseconds()))
	}
	r.Run(nil, append([]string{"input"}, lines...)...)
	first := r.arrival("key A")
	for i := 1; i < len(errors); i++ {
		errors[i] = r.arrival("key ") - first - time.Duration(i)*gap
	}
	second := int(time.Second / gap)
	start := median(errors[:second]) // the first event's own error must not be charged to all the others
	for i := range errors {
		sizes[i] = (errors[i] - start).Abs()
	}
	drift := median(errors[len(errors)-second:]) - median(errors[:second])
	results.add(length.String(), fmt.Sprint(len(errors)), inMillis(median(sizes)), inMillis(delayAt(sizes, 99)),
		inMillis(slices.Max(sizes)), inMillis(drift),
		"2 ms, no drift", verdict(delayAt(sizes, 99) <= 2*time.Millisecond && drift.Abs() < time.Millisecond/4))
}

func TestIdleAgent(t *testing.T) {
	const rest, watch = 12 * time.Second, 20 * time.Second
	results := newTable(t, "The idle agent",
		fmt.Sprintf("After keys, text, clicks and ten screenshots of 1280x800, and %v of rest. CPU is the scheduler's count for all threads over %v.", rest, watch),
		"State", "Resident", "CPU", "Target", "Result")
	r := newInputRig(t, lab.Shape{})
	agent, err := procfs.NewProc(r.AgentPID())
	lab.Must(t, err)
	r.play(slices.Concat([]string{`type "café 日本"`, "mouse moveto 5 5", "mouse click left"},
		slices.Repeat([]string{"screenshot a.png", "wait 50"}, 10))...)
	add := func(state, target string, maxCPU float64) {
		before := scheduledTime(t, agent.PID)
		time.Sleep(watch)
		share := 100 * float64(scheduledTime(t, agent.PID)-before) / float64(watch)
		status, err := agent.NewStatus()
		lab.Must(t, err)
		results.add(state, size(int64(status.VmRSS)), fmt.Sprintf("%.3f%%", share), target,
			verdict(status.VmRSS < 30e6 && share < maxCPU))
	}
	time.Sleep(rest)
	add("connected, so with a heartbeat each way each second", "30 MB", 100)
	lab.Must(t, r.steps.Close())
	time.Sleep(time.Second)
	add("idle", "30 MB, no CPU (under 0.01%)", 0.01)
}
