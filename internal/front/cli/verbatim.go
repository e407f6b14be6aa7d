package cli

import (
	"io"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"deckhand/internal/host/decks"
)

// verbatim lets a command pass on another program's output byte for byte, escapes included, as `shell` must.
func (a *app) verbatim(command *cobra.Command) *cobra.Command {
	command.PreRun = func(*cobra.Command, []string) {
		deck, err := decks.Choose(a.deckName)
		local := err == nil && deck.Local()
		way := func(s *stream) io.Writer {
			// A local program inherits the file, and a remote one needs the terminal's size and modes.
			if local || term.IsTerminal(int(s.file.Fd())) {
				return s.file
			}
			return s
		}
		a.stdout, a.stderr = way(a.rawStdout), way(a.rawStderr)
	}
	return command
}
