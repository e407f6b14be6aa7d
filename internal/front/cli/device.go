package cli

import (
	"time"

	"github.com/spf13/cobra"
)

// virtualOptions are the flags of `virtual`.
type virtualOptions struct {
	home, listen, name, pairing, steamOS string
	noSteam, frameLimiter                bool
	launchLag, sleepAfter                time.Duration
}

func (a *app) virtualCommand() *cobra.Command {
	var options virtualOptions
	command := &cobra.Command{
		Use:   "virtual",
		Short: "Run a virtual Deck on this Linux computer, until Ctrl-C",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return a.runVirtual(command.Context(), options) },
	}
	command.Flags().StringVar(&options.home, "home", "", "a `folder` that keeps its games and pairings between runs (default: a temporary one)")
	command.Flags().StringVar(&options.listen, "listen", "", "a loopback `HOST:PORT` (default: the home's last port, or a free one)")
	command.Flags().StringVar(&options.name, "name", "virtual", "what it calls itself")
	command.Flags().StringVar(&options.pairing, "pairing", "approve", "what its owner does about a pairing: approve, decline or closed")
	command.Flags().StringVar(&options.steamOS, "steamos", "3.8",
		"the `version` whose gamescope it speaks as: 3.5, 3.6, 3.7-early, 3.7, 3.8-early or 3.8")
	command.Flags().BoolVar(&options.frameLimiter, "frame-limiter", false, "have its gamescope say that a frame limit is on")
	command.Flags().BoolVar(&options.noSteam, "no-steam", false, "leave its Steam installed but not running")
	command.Flags().DurationVar(&options.launchLag, "launch-lag", 3*time.Second, "how long its Steam takes to start a game")
	command.Flags().DurationVar(&options.sleepAfter, "sleep-after", time.Hour, "how long it stays awake without input; 0 is for ever")
	return command
}
