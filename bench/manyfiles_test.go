//go:build bench && linux

package bench

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"deckhand/internal/lab"
)

func TestManyFiles(t *testing.T) {
	results := newTable(t, "One change among 200,000 files of 2 kB",
		"At 200 Mbit/s with a 4 ms round trip, against `rsync -a --delete` with ControlMaster. Medians of 7. A round is timed from "+
			"when `--watch` takes the build for finished until the Deck has it, which includes closing the running game.",
		"Case", "rsync", "deckhand", "Slowest", "Faster by", "Target")
	r, random, build := newRig(t), rand.New(rand.NewPCG(5, 6)), buildSize{200_000, 2000}
	lab.WriteFiles(t, r.Build, map[string]string{lab.GameProgram: "#!/bin/sh\nexec sleep 1000\n"})
	r.writeAssets(build, random)
	ours, peer := r.deckhand(), r.rsync(rsyncVariants[0])
	r.Run(nil, "send")
	lab.Run(t, "", "cp", "--archive", r.Build, peer.folder)
	r.link.Reshape(networks[0].shape)
	change := func() { rewrite(t, r.asset(random.Int64N(build.files)), 1, random) }
	timed := func(s sender) time.Duration {
		command := s.command()
		r.settle()
		return medianTime(1, func() { lab.Must(t, command.Run()) })
	}

	var sends, peers []time.Duration
	for range 7 {
		change()
		sends, peers = append(sends, timed(ours)), append(peers, timed(peer))
	}
	lab.Must(t, lab.CompareBuilds(t, r.Build, ours.folder))
	row := func(title string, times []time.Duration, target string) {
		results.add(title, seconds(median(peers)), seconds(median(times)), seconds(slices.Max(times)),
			fmt.Sprintf("%.2fx", median(peers).Seconds()/median(times).Seconds()), target)
	}
	row("`send`", sends, "1x")

	await := r.startWatching()
	await("Watching")
	var rounds, waits []time.Duration
	for range 7 {
		r.settle()
		change()
		written := time.Now()
		noticed, sent := await("Changed"), await("Launching")
		rounds, waits = append(rounds, sent.Sub(noticed)), append(waits, sent.Sub(written))
		await("Watching")
	}
	lab.Must(t, lab.CompareBuilds(t, r.Build, ours.folder))
	row("A round of `send --watch`", rounds, "5x")
	row("The same from the write, with the wait for the build to be finished", waits, "")
	r.Run(nil, "stop")
}

// startWatching runs `send --watch` until the test ends. Await says when it next printed a line with some start.
func (r *rig) startWatching() (await func(start string) time.Time) {
	watch := r.Command(r.t.Context(), "send", "--watch", "--no-build")
	stderr, err := watch.StderrPipe()
	lab.Must(r.t, err)
	lab.Must(r.t, watch.Start())
	r.t.Cleanup(func() { _, _ = watch.Process.Signal(os.Interrupt), watch.Wait() })
	lines := bufio.NewScanner(stderr)
	return func(start string) time.Time {
		for lines.Scan() && !strings.HasPrefix(lines.Text(), "Error") {
			if strings.HasPrefix(lines.Text(), start) {
				return time.Now()
			}
		}
		r.t.Fatalf("waiting for %q: %s", start, lines.Text())
		return time.Time{}
	}
}
