package link

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"strings"

	"deckhand/internal/host/decks"
	"deckhand/internal/host/sshconn"
	"deckhand/internal/progress"
)

// Shell runs a command in the Deck's shell, or opens one, and returns its exit status. It needs no agent.
func Shell(
	ctx context.Context, deck decks.Deck, command []string,
	stdin io.Reader, stdout, stderr io.Writer, report progress.Func,
) (int, error) {
	if !deck.Local() {
		client, err := sshconn.Dial(ctx, deck, report)
		if err != nil {
			return 0, err
		}
		defer client.Close()
		return sshconn.Shell(ctx, client, command, stdin, stdout, stderr)
	}
	shell := exec.CommandContext(ctx, cmp.Or(os.Getenv("SHELL"), "/bin/sh"))
	if len(command) > 0 {
		shell.Args = append(shell.Args, "-c", strings.Join(command, " "))
	}
	shell.Dir, _ = os.UserHomeDir()
	shell.Stdin, shell.Stdout, shell.Stderr = stdin, stdout, stderr
	if err := shell.Run(); shell.ProcessState == nil {
		return 0, err
	}
	return shell.ProcessState.ExitCode(), nil
}
