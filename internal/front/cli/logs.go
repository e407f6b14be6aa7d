package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"deckhand/internal/api"
	"deckhand/internal/host/project"
	"deckhand/internal/host/session"
	"deckhand/internal/host/ship"
)

func (a *app) logsCommand() *cobra.Command {
	var request ship.LogsRequest
	command := &cobra.Command{Use: "logs [GAME]", Short: "Show what the game printed"}
	lines := command.Flags().UintP("lines", "n", 80, "how many of the last lines; 0 is all")
	command.Flags().BoolVar(&request.All, "all", false, "also the run before, and the logs of its engine and of Proton")
	crashes := command.Flags().String("crashes", "", "fetch its crash reports into this `folder` instead")
	command.Flags().BoolVarP(&request.Follow, "follow", "f", false, "go on as the game prints, across launches, until Ctrl-C")
	command.MarkFlagsMutuallyExclusive("crashes", "follow")
	return a.gameCommand(command, nil, func(ctx context.Context, deck *session.Session, game project.Game) error {
		if command.Flags().Changed("crashes") {
			return a.fetchCrashes(ctx, deck, game, *crashes)
		}
		request.Game, request.Lines = game, int(*lines)
		pieces, shown := map[string][]string{}, []api.Log{}
		err := ship.Logs(ctx, deck, request, func(log api.Log) {
			if len(shown) == 0 || shown[len(shown)-1].Path != log.Path {
				if shown = append(shown, log); request.All && !a.json {
					a.sayf("==> %s <==", log.Path)
				}
			}
			if a.json && !request.Follow {
				pieces[log.Path] = append(pieces[log.Path], log.Text)
			} else {
				_ = a.result(log, func() { fmt.Fprint(a.stdout, log.Text) })
			}
		}, a.report)
		if request.Follow && ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		for i := range shown {
			shown[i].Text = strings.Join(pieces[shown[i].Path], "")
		}
		return a.result(shown, func() {
			if len(shown) == 0 {
				a.report.Stepf("%s has printed nothing yet.", game.ID)
			}
		})
	})
}

func (a *app) fetchCrashes(ctx context.Context, deck *session.Session, game project.Game, folder string) error {
	files, err := ship.Crashes(ctx, deck, game, folder, a.report)
	if err != nil {
		return err
	}
	return a.result(files, func() {
		for _, file := range files {
			a.sayf("%s (%s)", file.Path, size(file.Bytes))
		}
		if len(files) == 0 {
			a.sayf("%s has left no crash reports on the Deck.", game.ID)
		}
	})
}
