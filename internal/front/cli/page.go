package cli

import (
	"github.com/spf13/cobra"

	"deckhand/internal/fault"
	"deckhand/internal/front/web"
)

func (a *app) uiCommand() *cobra.Command {
	options := web.Options{Dir: "."}
	command := &cobra.Command{
		Use:   "ui",
		Short: "Open the page: the Deck live in a browser, with every game, run and log",
		Long:  "Serves the page to this computer until Ctrl-C. The link that it prints holds a secret, which is new each time.",
		Args:  cobra.NoArgs,
	}
	command.Flags().IntVar(&options.Port, "port", web.DefaultPort, "the port's `number`, or 0 for any that is free")
	open := command.Flags().Bool("open", false, "open a browser (default: when run from a terminal)")
	command.RunE = func(command *cobra.Command, _ []string) error {
		options.Deck = a.deckName
		if options.Port < 0 || options.Port > 65535 {
			return fault.New(fault.Usage, "there is no port %d", options.Port).
				Fix("Give --port a number from 1 to 65535, or 0 for any that is free.")
		}
		server, err := web.Listen(options)
		if err != nil {
			return err
		}
		if *open || !command.Flags().Changed("open") && a.canAsk() {
			tidy, err := server.Open()
			defer tidy()
			if err != nil {
				a.report.Warnf("No browser was opened: %v", err)
			}
		}
		err = a.result(map[string]string{"url": server.URL()}, func() {
			a.sayf("The page is at %s\nKeep the link to yourself: whoever has it controls your Decks. Ctrl-C ends it.",
				server.URL())
		})
		if err != nil {
			return err
		}
		return server.Serve(command.Context())
	}
	return command
}
