//go:build bench && linux

package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"deckhand/internal/lab"
)

// TestStream looks at a gamescope whose single captures take 300 ms, with its video stream and without.
func TestStream(t *testing.T) {
	results := newTable(t, "The video stream", "A light game at 1280x800 on the virtual Deck, over 200 Mbit/s with a 4 ms round trip. "+
		"CPU is the agent's and its reader's. Act-and-look is an MCP call that taps a key for 20 ms and answers with the screen, less those 20 ms.",
		"Route", "Live view", "On the link", "CPU", "Key to picture", "Act-and-look")
	for _, route := range [][]string{{"Single captures"}, {"The stream", "--pipewire"}} {
		t.Run(route[0], func(t *testing.T) {
			computer := lab.NewComputer(t)
			deck := computer.StartVirtual(append([]string{"--capture-delay", "300ms"}, route[1:]...)...)
			link := computer.PairThroughLink(deck)
			lab.WriteFiles(t, computer.Build, map[string]string{lab.GameProgram: "#!/bin/sh\nexec " + lab.LanternProgram(t) + "\n"})
			computer.Run(nil, "send", "--launch")
			link.Reshape(lab.Shape{BitsPerSecond: 200e6, RoundTrip: 4 * time.Millisecond})

			m := computer.StartMCP()
			var looks []time.Duration
			for i := range 51 {
				time.Sleep(time.Duration(100+i*7%17) * time.Millisecond)
				start := time.Now()
				m.Await(m.Begin("input", `{"steps":["key tap a 20"]}`))
				looks = append(looks, time.Since(start)-20*time.Millisecond)
			}

			tab := lab.StartChromium(t, lab.Chromium{URL: "about:blank"}).Drive()
			watchLive(tab, computer.StartUI(nil))
			liveRate(tab) // the browser is still starting
			agent := computer.AgentPID()
			start, sent, worked := time.Now(), link.Downstream(), timeWithReader(t, agent)
			rate := liveRate(tab)
			took := time.Since(start).Seconds()
			bits, share := 8*float64(link.Downstream()-sent)/took, (timeWithReader(t, agent)-worked).Seconds()/took
			tab.Click("#control")
			results.add(route[0], fmt.Sprintf("%.0f a second", rate), fmt.Sprintf("%.1f Mbit/s", bits/1e6),
				fmt.Sprintf("%.0f%%", 100*share), inMilliseconds(median(keyToPicture(tab))), inMilliseconds(median(looks)))
		})
	}
	results.add("Target", "55 a second", "40 Mbit/s", "60%", "50 ms", "40 ms")
}

func timeWithReader(t *testing.T, agent int) time.Duration {
	total := scheduledTime(t, agent)
	processes, err := procfs.AllProcs()
	lab.Must(t, err)
	for _, process := range processes {
		stat, _ := process.Stat()
		if argv, _ := process.CmdLine(); stat.PPID == agent && slices.Contains(argv, "pipewiresrc") {
			total += scheduledTime(t, process.PID)
		}
	}
	return total
}
