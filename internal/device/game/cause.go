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
	fatal, lastError, last := tellingLines(lastLines(log, 200))
	return cmp.Or(fatal, lastError, last)
}

// explainCrash picks the line that says why a game died. An error from long before is not its cause.
func explainCrash(log logSource) string {
	lines := lastLines(log, 40) // a backtrace may follow the fatal line
	// What comes after the shell's report of a signal is the launcher's.
	for i := len(lines) - 1; i >= max(0, len(lines)-6); i-- {
		if enginelog.ReportedSignal(lines[i]) != "" {
			lines = lines[:i]
			break
		}
	}
	fatal, _, _ := tellingLines(lines)
	_, lastError, last := tellingLines(lines[max(0, len(lines)-3):])
	if fatal == "" && lastError == "" && last != "" {
		return fmt.Sprintf("its last line was %.200q", last)
	}
	return fmt.Sprintf("%.300s", cmp.Or(fatal, lastError))
}

func lastLines(log logSource, count int) (lines []string) {
	for line := range strings.Lines(stripansi.Strip(readTail(log, count))) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

// tellingLines finds the first fatal line, the last error and the last other line.
func tellingLines(lines []string) (fatal, lastError, last string) {
	for _, line := range lines {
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
