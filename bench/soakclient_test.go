//go:build bench && linux

package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"deckhand/internal/lab"
)

// The game itself checks its files before it starts, and a flow checks that the game is the one that was just sent.
// Its save lists the folders that it has run in, which shows if a test copy ever wrote to the player's.
const (
	soakSaves = ".local/share/bench"
	soakGame  = "#!/bin/sh\nsha256sum --quiet -c SUMS && echo \"Whole: $(cat data/version)\"\n" +
		"mkdir -p ~/" + soakSaves + " && pwd >>~/" + soakSaves + "/folders\n" +
		"cd hopper && exec ./Hopper.x86_64 --audio-driver Dummy --resolution 320x200 --cap=30 \"$@\"\n"
	soakFlow = "launch\nexpect log \"Whole: %s\"\nexpect log \"Level loaded\" within 30s\nkey down right\nexpect log \"Coin collected\" within 30s\nkey up right\n"
)

// A soakCall is one job, as the command line and MCP ask for it.
type soakCall struct {
	name            string
	words           []string
	tool, arguments string
	says            string // a pattern that a right answer has
	sends           bool
	needsGame       bool // which the other client is free to close
	reads           bool // so it needs the game that this client launched: another may be too small, or still blank
	judges          bool // the game does not pass
	long            bool // so it seldom fits between two blows
}

var soakCalls = []soakCall{
	{name: "send", words: []string{"send"}, tool: "send", sends: true},
	{name: "launch", words: []string{"launch", "--", "--resolution", "640x400"}, tool: "launch", arguments: `{"args":["--resolution","640x400"]}`}, // large enough to read
	{
		name: "text", words: []string{"input", `mouse click text "Hello from Hopper" within 30000`}, reads: true,
		tool: "input", arguments: `{"steps":["mouse click text \"Hello from Hopper\" within 30000"]}`,
	},
	{name: "read", words: []string{"read"}, tool: "screenshot", arguments: `{"read":true}`, says: "Hopper", reads: true},
	{name: "backtrace", words: []string{"backtrace"}, tool: "backtrace", says: `Hopper\.x86_64`, needsGame: true},
	{
		name: "input", words: []string{"input", "key down a", "mouse down left", "key tap d 700", "key up a", "mouse up left", "screenshot now.jpg"},
		tool: "input", arguments: `{"steps":["key down a","mouse down left","key tap d 700","key up a","mouse up left"]}`,
	},
	{name: "play", words: []string{"play", "--send"}, tool: "play", arguments: `{"send":true}`, sends: true},
	{name: "measure", words: []string{"measure", "--seconds=1", "--warmup=0.5"}, tool: "measure", arguments: `{"seconds":1,"warmup":0.5}`},
	{name: "runs", words: []string{"runs"}, tool: "compare", arguments: `{"list":true}`, says: "latest"},
	{
		name: "profile", words: []string{"profile", "--send", "--seconds=1", "--warmup=0.5"},
		tool: "profile", arguments: `{"send":true,"seconds":1,"warmup":0.5}`, says: `Hopper\.x86_64`, sends: true,
	},
	// MCP copies saves only for a run.
	{name: "saves", words: []string{"saves", "copied"}, tool: "measure", arguments: `{"seconds":1,"warmup":0.5,"saves":"copy"}`},
	{name: "test copy", words: []string{"play", "--send", "--saves=copy"}, tool: "play", arguments: `{"send":true,"saves":"copy"}`, sends: true, long: true},
	{
		name: "review", words: []string{"review", "--send", "--seconds=2", "--no-flows"}, tool: "review", arguments: `{"send":true,"seconds":2,"no_flows":true}`,
		says: "320x200", sends: true, judges: true, long: true,
	},
	stopCall,
}

var stopCall = soakCall{name: "stop", words: []string{"stop"}, tool: "stop"}

// What the blows can rightly cause. A flow's game dies with Steam.
var explained = regexp.MustCompile(`\b(unreachable|no_agent|steam_not_running|steam_silent|launch_failed|measure_failed|died with status|has ended)\b`)

// What the other client can rightly cause.
var rivalled = regexp.MustCompile(`\bother_build\b|\bbusy with a (playtest|review)\b`)

type soakClient struct {
	*lab.Computer
	t        *testing.T
	name     string
	deck     *soakedDeck
	link     *lab.Link
	server   *lab.MCP // or it uses the command line
	random   *rand.Rand
	calls    int
	launched int // the game's process, until a call fails
	outcomes map[string]int
}

func newSoakClient(t *testing.T, deck *soakedDeck, name string) *soakClient {
	c := &soakClient{
		Computer: lab.NewComputer(t), t: t, name: name, deck: deck, outcomes: map[string]int{}, random: rand.New(rand.NewPCG(uint64(name[0]), 1)),
	}
	c.link = c.PairThroughLink(deck.VirtualDeck)
	c.link.Reshape(lab.Shape{BitsPerSecond: 200e6, RoundTrip: 4 * time.Millisecond})
	lab.WriteFiles(t, c.Build, map[string]string{lab.GameProgram: soakGame})
	lab.Run(t, "", "cp", "--archive", deck.hopper, filepath.Join(c.Build, "hopper"))
	if name == "mcp" {
		c.server = c.StartMCP()
	}
	return c
}

// rehearse makes each call once. With no blows and no rival, each has to succeed.
func (c *soakClient) rehearse() {
	for _, call := range soakCalls {
		if said, done := c.call(call); !done {
			c.t.Fatalf("%s, %s in peace: %.3000s", c.name, call.name, said)
		}
		c.deck.check()
	}
}

func (c *soakClient) loop(ctx context.Context) {
	for ; ctx.Err() == nil; c.calls++ {
		call := soakCalls[c.calls%len(soakCalls)]
		start, game := time.Now(), c.deck.game()
		if call.reads {
			game = c.launched
		}
		said, done := c.call(call)
		if !done {
			c.launched = 0
		} else if call.name == "launch" {
			c.launched = c.deck.game()
		}
		outcome := explained.FindString(said)
		switch {
		case outcome != "":
		case rivalled.MatchString(said) && !strings.Contains(said, c.Project):
			outcome = "gave way"
		case (call.needsGame || call.reads) && (game == 0 || game != c.deck.game()):
			outcome = "game closed"
		}
		switch {
		case done:
			outcome = call.name + " done"
		case outcome == "" || time.Since(start) > 3*time.Minute:
			c.t.Errorf("%s, %s after %v: %.3000s", c.name, call.name, time.Since(start), said)
		}
		c.outcomes[outcome]++
		c.deck.check()
		if !done {
			pause(ctx, time.Second)
		}
	}
}

var waitingJob = regexp.MustCompile(`^{"job":\d+`)

func (c *soakClient) call(call soakCall) (said string, done bool) {
	if call.sends {
		c.rebuild()
	}
	if c.server == nil {
		lab.Must(c.t, os.RemoveAll(filepath.Join(c.Project, "copied")))
		command := c.Command(c.t.Context(), append([]string{"--json"}, call.words...)...)
		out, err := command.Output()
		said, done = string(out), err == nil || call.judges && command.ProcessState.ExitCode() == 1
	} else {
		answer := callToTheEnd(c.server, call.tool, call.arguments)
		said, done = answer.Text, !answer.IsError && (call.judges || !strings.Contains(answer.Text, "FAIL"))
	}
	return said, done && regexp.MustCompile(call.says).MatchString(said)
}

// callToTheEnd also waits for a call that has become a job.
func callToTheEnd(server *lab.MCP, tool, arguments string) lab.Answer {
	answer := server.Call(tool, cmp.Or(arguments, "{}"))
	for waitingJob.MatchString(answer.Text) {
		answer = server.Call("job", waitingJob.FindString(answer.Text)+"}")
	}
	return answer
}

// inspect fails if calls that were cut short have left something on this computer.
func (c *soakClient) inspect() {
	if partial, _ := filepath.Glob(filepath.Join(c.Project, ".saves-*")); partial != nil {
		c.t.Errorf("%s has half a copy of the saves: %s", c.name, partial)
	}
	lab.Eventually(c.t, "one shared login at most is left", func() bool { return len(c.Sharers()) <= 1 })
}

// mustStop has no excuse: nothing is broken now.
func (c *soakClient) mustStop() {
	if said, done := c.call(stopCall); !done {
		c.t.Errorf("%s could not stop the game: %s", c.name, said)
	}
}

// rebuild gives the build 20 MB of new data, under other names.
func (c *soakClient) rebuild() {
	version := fmt.Sprintf("%s %d.", c.name, c.calls)
	lab.Must(c.t, os.RemoveAll(filepath.Join(c.Build, "data")))
	files := map[string]string{"build/data/version": version, "flows/coin.flow": fmt.Sprintf(soakFlow, version)}
	for i := range 20 {
		content, err := io.ReadAll(io.LimitReader(noise(c.random), 1<<20))
		lab.Must(c.t, err)
		files[fmt.Sprintf("build/data/%d/%d-%d", i%4, i, c.random.IntN(3))] = string(content)
	}
	lab.WriteFiles(c.t, c.Project, files)
	lab.Run(c.t, c.Build, "sh", "-c", listSums+" >SUMS")
}
