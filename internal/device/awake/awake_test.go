//go:build linux

package awake_test

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"deckhand/internal/device/awake"
	"deckhand/internal/device/session"
	"deckhand/internal/lab"
	"deckhand/internal/virtual"
)

func TestMain(m *testing.M) {
	virtual.RunRole()
	os.Exit(m.Run())
}

// Each start of the virtual Deck is a new gamescope and a new Steam, as after a mode switch.
func TestTheCountRisesInEachGamescopeAndNoGameSeesInput(t *testing.T) {
	lab.Needs(t, "Xvfb")
	home := t.TempDir()
	for i := range 2 {
		deck, err := virtual.Start(t.Context(), virtual.Options{Home: home, SleepAfter: 20 * time.Second})
		lab.Must(t, err)
		t.Cleanup(func() { _ = deck.Close() })
		if i == 0 {
			defer awake.New(deck.Home).Keep()()
		}
		watchCount(t, deck.Home)
		lab.Must(t, deck.Close())
	}
}

func watchCount(t *testing.T, home string) {
	env := session.Find(home)
	game := &exec.Cmd{Path: lab.WitnessProgram(t), Args: []string{"reaper", "SteamLaunch", "AppId=7"}, Env: env}
	witness := lab.StartWitness(t, game, "ready")
	counts := map[string]bool{}
	lab.Eventually(t, "the count has risen twice", func() bool {
		read := exec.CommandContext(t.Context(), lab.Tool(t, "xprop"), "-root", "GAMESCOPE_INPUT_COUNTER")
		read.Env = env
		count, err := read.Output()
		lab.Must(t, err)
		counts[string(count)] = true
		time.Sleep(100 * time.Millisecond)
		return len(counts) > 2
	})
	for witness.Waiting() > 0 {
		// The window opens under the pointer, which rests in the middle.
		if event, _ := witness.Next(t); event != "motion 640 400" {
			t.Errorf("the game saw %s", event)
		}
	}
}
