package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/claude"
)

func (a *app) sayClaude(status claude.Status) {
	switch status.State {
	case api.Running:
		a.sayf("Claude Code is running in %s. Open this on your phone:", status.Session.Folder)
	case api.Stopped:
		a.sayf("No session is running. `deckhand claude start` starts one.")
		if status.Account != "" {
			a.sayf("Claude Code %s is signed in as %s (%s).",
				status.Version, status.Account, cmp.Or(status.Plan, "no plan"))
		}
	case api.Starting, api.Installing, api.SigningIn:
		a.sayf("Claude Code is %s.", strings.ReplaceAll(string(status.State), "_", " "))
	case api.SignedOut, api.NotInstalled, api.LinkLost, api.Failed:
		a.sayf("No link: %s\n%s", status.Failure(), status.Problem.Remedy)
	}
	a.sayQuestion(status)
	if status.Question != nil {
		a.sayf("Reply with `deckhand claude answer`.")
	}
}

// sayQuestion prints the question, if any, and the link that goes with it or with the session.
func (a *app) sayQuestion(status claude.Status) {
	if status.Question != nil {
		a.sayf("%s", questionText(status.Question))
	}
	if status.Link() != "" {
		fmt.Fprintf(a.rawStdout, "\n%s\n", qrText(status.QR, term.IsTerminal(int(os.Stdout.Fd()))))
		a.sayf("%s", status.Link())
	}
}

func questionText(question *api.Question) string {
	lines := []string{question.Text}
	for i, option := range question.Options {
		lines = append(lines, fmt.Sprintf("  %d. %s", i+1, option))
	}
	return strings.Join(lines, "\n")
}

// qrText draws the light modules, two rows to a line. With colour it is right on any background, else on a dark one.
func qrText(rows []string, colour bool) string {
	var text strings.Builder
	for y := 0; y < len(rows); y += 2 {
		top, bottom := rows[y], rows[min(y+1, len(rows)-1)]
		var line strings.Builder
		for x := range len(top) {
			line.WriteRune([]rune("█▀▄ ")[(top[x]-'0')*2+bottom[x]-'0'])
		}
		if colour {
			fmt.Fprintf(&text, "\x1b[38;5;231;48;5;16m%s\x1b[0m\n", &line)
		} else {
			fmt.Fprintln(&text, &line)
		}
	}
	return text.String()
}

func (a *app) sayFolders(folders []api.ClaudeFolder) {
	for _, folder := range folders {
		a.sayf("%s", folder.Path)
	}
}

func (a *app) sayPastSessions(sessions []api.PastSession) {
	if len(sessions) == 0 {
		a.sayf("There are no past sessions.")
		return
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, session := range sessions {
		where := session.Folder
		if session.Problem != "" {
			where = strings.TrimSpace(where + " (" + session.Problem + ")")
		}
		fmt.Fprintf(table, "%.8s\t%s\t%s\t%s\n", session.ID, humanize.Time(session.Modified), session.Title, where)
	}
	_ = table.Flush()
	a.sayf("`deckhand claude resume ID` carries one on.")
}

// putQuestion asks until it has an answer that Claude Code can take.
func (a *app) putQuestion(ctx context.Context, remote claude.Remote, status claude.Status) (claude.Status, error) {
	a.sayQuestion(status)
	for {
		text, err := a.askLine(ctx, "Your answer: ")
		if err != nil {
			return status, err
		}
		next, err := remote.Answer(ctx, api.Answer{Question: status.Question.ID, Text: text})
		switch {
		case fault.Is(err, fault.NoQuestion): // answered in the panel meanwhile
			return remote.Status(ctx, "")
		case fault.Is(err, fault.Usage):
			fmt.Fprintln(a.stderr, fault.From(err).Remedy)
		default:
			return next, err
		}
	}
}

func (a *app) confirm(ctx context.Context, what string) bool {
	if !a.canAsk() {
		return false
	}
	reply, _ := a.askLine(ctx, what+"\nGo ahead? [y/N] ")
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(reply)), "y")
}

func (a *app) askLine(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(a.stderr, prompt)
	lines := stdinLines()
	if a.canAsk() { // the search for a byte order mark would wait for more than "1"
		lines = bufio.NewScanner(os.Stdin)
	}
	read := make(chan bool, 1)
	go func() { read <- lines.Scan() }()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case got := <-read:
		if !got {
			return "", fault.New(fault.Usage, "no answer came on stdin").
				Fix("Claude Code is still waiting: run `deckhand claude answer`.")
		}
		return lines.Text(), nil
	}
}
