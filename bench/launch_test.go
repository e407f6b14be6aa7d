//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"deckhand/internal/lab"
)

// quitterOnVirtual sends a game that counts its starts to a virtual Deck.
func quitterOnVirtual(t *testing.T, flags ...string) (*lab.Computer, lab.VirtualDeck) {
	computer := lab.NewComputer(t)
	deck := computer.StartVirtual(flags...)
	computer.Run(nil, "pair", deck.Address)
	lab.WriteFiles(t, computer.Build, map[string]string{lab.GameProgram: "#!/bin/sh\nexec " + lab.QuitterProgram(t) + ` "$@"`})
	computer.Run(nil, "send")
	return computer, deck
}

func TestStop(t *testing.T) {
	results := newTable(t, "Closing a game", "Whole `stop` commands on a virtual Deck, 21 of each.", "The game", "Median", "Slowest", "Target", "")
	computer, _ := quitterOnVirtual(t)
	for _, c := range []struct {
		way, title string
		target     time.Duration
	}{
		{"quits", "Quits at once", 150 * time.Millisecond},
		{"asks", `Asks "Really quit?"`, 2 * time.Second},
		{"insists", "Asks that at SIGTERM too", 2 * time.Second},
	} {
		var times []time.Duration
		for range 21 {
			lab.Must(t, computer.Command(t.Context(), "launch", "--", c.way).Run())
			times = append(times, medianTime(1, func() { computer.Run(nil, "stop") }))
		}
		slowest := slices.Max(times)
		results.add(c.title, seconds(median(times)), seconds(slowest), seconds(c.target), verdict(slowest < c.target))
	}
}

func TestSlowSteam(t *testing.T) {
	const launches = 20
	results := newTable(t, "Launching through a slow Steam",
		"Each launch replaces the running copy. Then one more is interrupted, and Steam is given time to act on it.",
		"Steam's lag", "Launches", "Requests", "Starts", "Starts after Ctrl-C")
	lags := []time.Duration{0, 2 * time.Second, 7 * time.Second, 25 * time.Second}
	rows := make([][]string, len(lags))
	var decks sync.WaitGroup
	for i, lag := range lags {
		decks.Go(func() {
			t.Run(lag.String(), func(t *testing.T) {
				computer, deck := quitterOnVirtual(t, "--launch-lag", lag.String())
				count := func(file, text string) int {
					content, _ := os.ReadFile(filepath.Join(deck.Home, file))
					return strings.Count(string(content), text)
				}
				logged := func(text string) int { return count(".steam/steam/logs/console_log.txt", text) }
				for range launches {
					computer.Run(nil, "launch")
				}
				computer.Run(nil, "stop")
				requests, starts := logged("devkit run-game"), count("starts", "\n")

				interrupted := computer.Command(t.Context(), "launch")
				lab.Must(t, interrupted.Start())
				lab.Eventually(t, "Steam has the request", func() bool { return logged("devkit run-game") > requests })
				lab.Must(t, interrupted.Process.Signal(os.Interrupt))
				_ = interrupted.Wait()
				atInterrupt := count("starts", "\n")
				lab.Eventually(t, "nothing runs", func() bool { return logged("Game process removed") == launches+1 })
				late := count("starts", "\n") - atInterrupt

				rows[i] = []string{lag.String(), fmt.Sprint(launches), fmt.Sprint(requests), fmt.Sprint(starts), fmt.Sprint(late)}
				if requests != launches || starts != launches || late > 0 {
					t.Errorf("got %q", rows[i])
				}
			})
		})
	}
	decks.Wait()
	for _, cells := range rows {
		if cells != nil {
			results.add(cells...)
		}
	}
}
