package diagnose

import (
	"context"
	"strings"
	"unicode"

	"github.com/acarl005/stripansi"

	"deckhand/internal/api"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
)

// ListLogs names the logs that the Deck has, without their text.
func ListLogs(ctx context.Context, deck *session.Session, report progress.Func) ([]api.SteamLog, error) {
	logs, err := session.Do(ctx, deck, api.ListLogs, api.None{}, nil, report)
	return orEmpty(logs), err
}

// StreamLogs gives each piece to show as it arrives. It is whole lines, which the Deck has redacted.
func StreamLogs(
	ctx context.Context, deck *session.Session, request api.SteamLogsRequest,
	show func(api.SteamLog), report progress.Func,
) error {
	_, err := session.Do(ctx, deck, api.SteamLogs, request, func(piece api.SteamLog) {
		piece.Text = printable(piece.Text)
		show(piece)
	}, report)
	return err
}

// Logs is StreamLogs with each log's pieces joined. A log with no such lines is left out.
func Logs(
	ctx context.Context, deck *session.Session, request api.SteamLogsRequest, report progress.Func,
) ([]api.SteamLog, error) {
	request.Follow = false
	logs, pieces := []api.SteamLog{}, map[string][]string{}
	err := StreamLogs(ctx, deck, request, func(piece api.SteamLog) {
		if pieces[piece.Name] == nil {
			logs = append(logs, piece)
		}
		pieces[piece.Name] = append(pieces[piece.Name], piece.Text)
	}, report)
	for i := range logs {
		logs[i].Text = strings.Join(pieces[logs[i].Name], "")
	}
	return logs, err
}

// printable drops what a terminal would obey.
func printable(text string) string {
	if strings.Contains(text, "\x1b") {
		text = stripansi.Strip(text)
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
