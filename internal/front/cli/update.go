package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"deckhand/internal/host/claude"
	"deckhand/internal/host/update"
)

// updateOptions are the flags of `update`.
type updateOptions struct{ check, plugin, auto bool }

func (a *app) updateCommand() *cobra.Command {
	var options updateOptions
	command := &cobra.Command{Use: "update", Short: "Replace this deckhand with the latest release", Args: cobra.NoArgs}
	command.Flags().BoolVar(&options.check, "check", false, "only say whether there is a newer one")
	command.Flags().BoolVar(&options.plugin, "plugin", false,
		"download and verify the Decky plugin instead, for Decky's installer")
	command.Flags().BoolVar(&options.auto, "auto", false,
		"as the panel does unasked: trust a check for 6 hours, and download only if its setting is on and no session runs")
	command.MarkFlagsMutuallyExclusive("check", "plugin")
	command.RunE = func(command *cobra.Command, _ []string) error {
		result, err := a.update(command.Context(), options)
		if err != nil {
			return err
		}
		return a.result(result, func() {
			switch {
			case result.File != "" && (options.plugin || options.auto):
				a.sayf("The plugin %s is in %s, and its hash is right.", result.Latest, result.File)
			case result.File != "":
				a.sayf("Updated %s from %s to %s.", result.File, result.Installed, result.Latest)
			case result.Available:
				a.sayf("deckhand %s is installed, and %s is out. `deckhand update` installs it.",
					result.Installed, result.Latest)
			case result.Latest == "":
				a.sayf("Auto-update is off.")
			default:
				a.sayf("deckhand %s is up to date.", result.Installed)
			}
		})
	}
	return command
}

func (a *app) update(ctx context.Context, options updateOptions) (result update.Result, err error) {
	switch {
	case options.check && options.auto:
		return update.Check(ctx, version, update.Interval)
	case options.check:
		return update.Check(ctx, version, 0)
	case options.auto:
		err = a.withClaude(func(remote claude.Remote) (err error) {
			result, err = remote.AutoUpdate(ctx, version)
			return err
		})
		return result, err
	case options.plugin:
		return update.Plugin(ctx, version, a.report)
	}
	self, err := os.Executable()
	if err != nil {
		return result, err
	}
	return update.Binary(ctx, version, self, a.report)
}
