package cli

import (
	"context"
	"os"

	"deckhand/internal/device/frames"
	"deckhand/internal/device/kiosk"
	"deckhand/internal/device/relay"
	"deckhand/internal/virtual"
)

// runHiddenRole does not return if this process is a part of a virtual Deck, a game's relay or a web game.
func runHiddenRole(args []string) {
	virtual.RunRole()
	if len(args) > 4 && args[0] == "agent" && args[1] == "relay" {
		os.Exit(relay.Run(args[2], args[3], args[4:]))
	}
	if len(args) == 3 && args[0] == "agent" && args[1] == "mangoapp-log" {
		os.Exit(frames.KeepMangoappLog(args[2]))
	}
	if len(args) > 3 && args[0] == "agent" && args[1] == "kiosk" {
		os.Exit(kiosk.Run(args[2], args[3], args[4:]))
	}
}

func (a *app) runVirtual(ctx context.Context, options virtualOptions) error {
	deck, err := virtual.Start(ctx, virtual.Options{
		Home: options.home, Listen: options.listen, Name: options.name, Pairing: virtual.Pairing(options.pairing),
		SteamOS: options.steamOS, NoSteam: options.noSteam, LaunchLag: options.launchLag, SleepAfter: options.sleepAfter,
		FrameLimiter: options.frameLimiter,
	})
	if err != nil {
		return err
	}
	_ = a.result(struct {
		Address string `json:"address"`
		Home    string `json:"home"`
		Display string `json:"display"`
	}{deck.Address, deck.Home, deck.Display}, func() {
		a.sayf("A virtual Deck is running, with its home in %s and its screen on %s.", deck.Home, deck.Display)
		if options.sleepAfter > 0 && !options.noSteam {
			a.sayf("It sleeps after %v without input. Deleting %s wakes it.", options.sleepAfter, virtual.AsleepFile(deck.Home))
		}
		a.sayf("In another terminal: deckhand pair %s\nCtrl-C ends it.", deck.Address)
	})
	select {
	case <-ctx.Done():
	case <-deck.Done():
	}
	return deck.Close()
}
