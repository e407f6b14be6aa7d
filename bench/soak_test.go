//go:build bench && linux

package bench

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/lab"
)

// TestSoak has a command line and an MCP server compete for one Deck while things break around them.
// First each makes every call in peace. After each minute they pause, and the Deck is inspected.
func TestSoak(t *testing.T) {
	minutes := asked(t, "MINUTES", 20)
	deck := newSoakedDeck(t)
	clients := []*soakClient{newSoakClient(t, deck, "cli"), newSoakClient(t, deck, "mcp")}
	random, blows := rand.New(rand.NewPCG(10, uint64(asked(t, "SEED", 1)))), map[string]int{}

	for _, c := range clients {
		c.rehearse()
	}
	clients[1].calls += len(soakCalls) / 2 // so that unlike calls meet

	var footprints []footprint
	for minute := range minutes {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		var working sync.WaitGroup
		for _, c := range clients {
			working.Go(func() { c.loop(ctx) })
		}
		// A leak shows only in an agent that lives long, so it is spared in the second half.
		for kinds := 4 + min(1, 2*(minutes-1-minute)/minutes); pause(ctx, 2*time.Second+time.Duration(random.Int64N(int64(8*time.Second)))); {
			blows[strike(random.IntN(kinds), deck, clients[random.IntN(2)].link, clients[0])]++
		}
		working.Wait()
		cancel()
		clients[0].AgentPID() // a new agent undoes what a killed one has left
		deck.checkNothingStopped()
		for _, c := range clients {
			c.mustStop()
			c.inspect()
		}
		footprints = append(footprints, deck.inspect(clients[1].server.Process.Pid))
		t.Logf("minute %d: %+v", minute+1, footprints[minute])
	}

	outcomes := map[string]int{}
	for _, c := range clients {
		for outcome, count := range c.outcomes {
			outcomes[outcome] += count
		}
	}
	for _, call := range soakCalls {
		if outcomes[call.name+" done"] == 0 && !call.long {
			t.Errorf("no %s ever succeeded", call.name)
		}
	}
	if !deck.streamed.Load() {
		t.Error("nothing ever read the video stream")
	}
	results := newTable(t, fmt.Sprintf("A soak of %d minutes", minutes),
		fmt.Sprintf("Blows: %s. Calls: %s. "+
			"A wrong copy, a key left down, a stray process, a stopped game, a test copy left behind or an error without a cause fails the run.", tally(blows), tally(outcomes)),
		"At rest", "Highest in the third quarter", "In the fourth", "Flat")
	for _, figure := range []struct {
		name string
		of   func(footprint) int64
		show func(int64) string
	}{
		{"The agent's memory", func(f footprint) int64 { return f.agent.memory }, size},
		{"Its descriptors", func(f footprint) int64 { return f.agent.descriptors }, number},
		{"The MCP server's memory", func(f footprint) int64 { return f.server.memory }, size},
		{"Its descriptors", func(f footprint) int64 { return f.server.descriptors }, number},
		{"deckhand's files on the Deck", func(f footprint) int64 { return f.files }, number},
		{"Their size", func(f footprint) int64 { return f.bytes }, size},
	} {
		var highest [2]int64
		for i, f := range footprints[minutes/2:] {
			quarter := 2 * i / len(footprints[minutes/2:])
			highest[quarter] = max(highest[quarter], figure.of(f))
		}
		results.add(figure.name, figure.show(highest[0]), figure.show(highest[1]), verdict(highest[1] <= highest[0]*110/100))
	}
}

func strike(kind int, deck *soakedDeck, link *lab.Link, sharing *soakClient) (name string) {
	switch kind {
	case 0:
		link.Cut()
		return "links cut"
	case 1:
		link.Silence()
		time.Sleep(2*api.Silence + time.Second)
		link.Resume()
		return "links silent"
	case 2:
		deck.restartSteam()
		return "Steam restarted"
	case 3:
		sharers := sharing.Sharers()
		if len(sharers) == 0 {
			return "shared logins already gone"
		}
		for _, pid := range sharers {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		return "shared logins killed"
	}
	deck.killAgent()
	return "agents killed"
}

func pause(ctx context.Context, length time.Duration) (whole bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

func tally(counts map[string]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(counts[name], " ", name))
	}
	return strings.Join(parts, ", ")
}

func number(n int64) string { return fmt.Sprint(n) }
