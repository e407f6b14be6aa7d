//go:build linux

package game

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/acarl005/stripansi"

	"deckhand/internal/enginelog"
)

var (
	fatalLine = regexp.MustCompile(`(?i)error while loading shared|version .GLIBC|symbol lookup error|` +
		`couldn't load project|program crashed with signal|` +
		`\b(fatal|panic|unhandled|segmentation fault|assertion .*failed)\b`)
	errorLine = regexp.MustCompile(`(?i)\b(error|exception|cannot|can't|could not|couldn't|failed|not found|no such)\b`)
	// Steam's overlay comes in two sizes, and the loader complains of one in every game.
	noiseLine = regexp.MustCompile(`from LD_PRELOAD cannot be preloaded|^(ALSA lib|At: |at: )`)
)

// explainStart picks the line that best says why a game did not come up.
func explainStart(log logSource) string {
	fatal, lastError, last := tellingLines(log, 200)
	return cmp.Or(fatal, lastError, last)
}

// explainCrash picks the line that says why a game died. An error from long before is not its cause.
func explainCrash(log logSource) string {
	fatal, _, _ := tellingLines(log, 40) // a backtrace may follow it
	_, lastError, last := tellingLines(log, 4)
	if fatal == "" && lastError == "" && last != "" {
		return fmt.Sprintf("its last line was %.200q", last)
	}
	return fmt.Sprintf("%.300s", cmp.Or(fatal, lastError))
}

// tellingLines finds, at the end of a log, the first fatal line, the last error and the last other line.
func tellingLines(log logSource, lines int) (fatal, lastError, last string) {
	for line := range strings.Lines(stripansi.Strip(readTail(log, lines))) {
		line = strings.TrimSpace(line)
		switch {
		case line == "" || noiseLine.MatchString(line) || enginelog.ReportedSignal(line) != "":
		case fatalLine.MatchString(line):
			fatal = cmp.Or(fatal, line)
		case errorLine.MatchString(line):
			lastError = line
		default:
			last = line
		}
	}
	return fatal, lastError, last
}
