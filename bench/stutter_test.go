//go:build bench && linux

package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"deckhand/internal/host/runs"
	verdicts "deckhand/internal/host/runs/verdict"
	"deckhand/internal/lab"
)

// stutterCase is a kind of trial: the game's stalls (see lab/guest/staller.c), or a disturbance by the machine.
type stutterCase struct {
	name    string
	trials  int
	args    string
	disturb func(*stutterDeck) // every 2 s
}

var stutterCases = []stutterCase{
	{"120 ms asleep, every 2 s", 5, "sleep 1000 2000 120", nil},
	{"120 ms of work, every 2 s", 5, "work 1000 2000 120", nil},
	{"2 s asleep, once", 5, "sleep 6000 1e9 2000", nil},
	{"2 s of work, once", 5, "work 6000 1e9 2000", nil},
	// On a busy machine this is little work and a long wait for a CPU, which cannot be told from a sound game's.
	{"120 ms spinning on the clock, every 2 s", 5, "spin 1000 2000 120", nil},
	{"Nothing", 20, "", nil},
	{"The X server stops for 120 to 500 ms, every 2 s", 10, "", (*stutterDeck).pauseServer},
	{"The game is starved of its CPU for 120 to 500 ms, every 2 s", 10, "starved", (*stutterDeck).starveGame},
}

// stutterScript starts the game. To be starved, it runs at the lowest priority on one CPU, which busy processes fill
// for each time that is written to a FIFO. They start here since the kernel weighs priorities only within a session.
const stutterScript = `#!/bin/sh
[ "$1" = starved ] || exec %[1]s "$@"
taskset -pc 0 $$
while read -r seconds; do
	for _ in 1 2 3; do timeout "$seconds" sh -c 'while :; do :; done' & done
done <>"$HOME/starve" &
exec chrt --idle 0 %[1]s
`

// stutterDeck is a virtual Deck that has the game.
type stutterDeck struct {
	*lab.Computer
	t      *testing.T
	home   string
	server int // the X server's process
	random *rand.Rand
}

func newStutterDeck(t *testing.T, seed int) *stutterDeck {
	d := &stutterDeck{Computer: lab.NewComputer(t), t: t, random: rand.New(rand.NewPCG(15, uint64(seed)))}
	deck := d.PairWithVirtual()
	d.home, d.server = deck.Home, lab.XServerPID(t, deck.Display)
	lab.Must(t, syscall.Mkfifo(filepath.Join(d.home, "starve"), 0o600))
	lab.WriteFiles(t, d.Build, map[string]string{lab.GameProgram: fmt.Sprintf(stutterScript, lab.StallerProgram(t))})
	d.Run(nil, "send")
	return d
}

func (d *stutterDeck) disturbance() time.Duration {
	return time.Duration(120+d.random.IntN(380)) * time.Millisecond
}

func (d *stutterDeck) pauseServer() {
	_ = syscall.Kill(d.server, syscall.SIGSTOP)
	time.Sleep(d.disturbance())
	_ = syscall.Kill(d.server, syscall.SIGCONT)
}

func (d *stutterDeck) starveGame() {
	lab.Must(d.t, os.WriteFile(filepath.Join(d.home, "starve"), fmt.Appendln(nil, d.disturbance().Seconds()), 0o600))
}

// trial measures once with the defaults.
func (d *stutterDeck) trial(c stutterCase) (result verdicts.Result) {
	command := d.Command(d.t.Context(), append([]string{"measure", "--json", "--"}, strings.Fields(c.args)...)...)
	var out bytes.Buffer
	command.Stdout = &out
	stderr, err := command.StderrPipe()
	lab.Must(d.t, err)
	lab.Must(d.t, command.Start())
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if c.disturb != nil && strings.HasPrefix(lines.Text(), "Measuring") {
			ticks := time.Tick(2 * time.Second)
			for range 4 {
				<-ticks
				c.disturb(d)
			}
		}
	}
	if err := command.Wait(); json.Unmarshal(out.Bytes(), &result) != nil || result.Run == nil {
		d.t.Errorf("%s: %v\n%s", c.name, err, &out)
	}
	return result
}

func loadNow(t *testing.T) float64 {
	load, err := strconv.ParseFloat(systemLoad(t), 64)
	lab.Must(t, err)
	return load
}

// raiseLoad starts as many busy processes as it takes.
func raiseLoad(t *testing.T, to int) {
	for range to - int(loadNow(t)) {
		command := exec.CommandContext(t.Context(), "sh", "-c", "while :; do :; done")
		command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
		lab.Must(t, command.Start())
		t.Cleanup(func() { _ = command.Wait() })
	}
}

func TestStutter(t *testing.T) {
	const decks = 6
	results := newTable(t, "Stutter, on the virtual Deck under load",
		fmt.Sprintf("Default measurements with no baseline, on %d virtual Decks at once, with busy processes that bring the load to at least twice the cores. ", decks)+
			"Targets: every run of a game that stalls by sleep or by work fails, and none of a sound game.",
		"Planted", "Failed", "Stalls put down to the game", "To the machine", "Load", "Target")
	type outcome struct {
		verdicts.Result
		load float64
	}
	var mutex sync.Mutex
	outcomes := map[string][]outcome{}
	trials := make(chan stutterCase, 100)
	for round := range 20 { // so that each case meets the same load
		for _, c := range stutterCases {
			if round*c.trials%20 < c.trials {
				trials <- c
			}
		}
	}
	close(trials)
	var all []*stutterDeck
	for i := range decks {
		all = append(all, newStutterDeck(t, i))
	}
	raiseLoad(t, 2*runtime.NumCPU())
	var group sync.WaitGroup
	for _, deck := range all {
		group.Go(func() {
			for c := range trials {
				result := deck.trial(c)
				load := loadNow(t)
				mutex.Lock()
				outcomes[c.name] = append(outcomes[c.name], outcome{result, load})
				mutex.Unlock()
			}
		})
	}
	group.Wait()

	for _, c := range stutterCases {
		var failed, wanted int
		var loads []float64
		stalls := map[runs.Cause]int{}
		for _, o := range outcomes[c.name] {
			loads = append(loads, o.load)
			if o.Run == nil || o.Unmet() {
				failed++
			}
			if o.Run == nil {
				continue
			}
			var words []string
			for _, hitch := range o.Run.Measure.Hitches {
				stalls[hitch.Cause]++
				if hitch.Cause != "" {
					words = append(words, fmt.Sprintf("%.0f-%.0f %s", hitch.MS, hitch.MachineMS, hitch.Cause))
				}
			}
			t.Logf("%s: %s %q", c.name, o.Verdict, words)
		}
		if c.args != "" && c.disturb == nil {
			wanted = c.trials
		}
		target := verdict(failed == wanted)
		if strings.HasPrefix(c.args, "spin") {
			target = "none"
		}
		results.add(c.name, fmt.Sprintf("%d of %d", failed, len(loads)), fmt.Sprint(stalls[runs.Game]), fmt.Sprint(stalls[runs.Machine]),
			fmt.Sprintf("%.1f to %.1f", slices.Min(loads), slices.Max(loads)), target)
	}
}
