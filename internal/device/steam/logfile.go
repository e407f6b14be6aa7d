//go:build linux

package steam

import (
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// logTail bounds a read of one of Steam's logs, which grow to many megabytes.
const logTail = 256 << 10

// logFile is one of Steam's logs, from some place in it on.
type logFile struct {
	path string
	from int64
}

func (c Client) consoleLog() logFile { return logFile{path: c.path("logs", "console_log.txt")} }
func (c Client) compatLog() logFile  { return logFile{path: c.path("logs", "compat_log.txt")} }
func (c Client) processLog() logFile { return logFile{path: c.path("logs", "gameprocess_log.txt")} }

// fromNow leaves out what the log already holds.
func (l logFile) fromNow() logFile { return logFile{l.path, l.size()} }

func (l logFile) size() int64 {
	info, err := os.Stat(l.path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// read gives the log's whole lines.
func (l logFile) read() string {
	end := l.size()
	if end < l.from { // Steam has begun a new log
		l.from = 0
	}
	file, err := os.Open(l.path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.NewSectionReader(file, max(l.from, end-logTail), logTail))
	return string(text[:strings.LastIndexByte(string(text), '\n')+1])
}

// quotable makes a line of a log fit for a message. Some hold binary bytes.
func (c Client) quotable(line string) string {
	line = strings.Map(func(r rune) rune {
		if r == unicode.ReplacementChar || unicode.IsControl(r) {
			return ' '
		}
		return r
	}, c.withoutToken(line))
	return strings.Join(strings.Fields(line), " ")
}

// loggedAppID is the app id that Steam last gave to a program in the title's folder, or 0.
func (c Client) loggedAppID(id string) uint32 {
	assigned := regexp.MustCompile(`sanitize shortcut app id ".*/devkit-game/` + regexp.QuoteMeta(id) +
		`/.*": replacing 0 with (\d+)`)
	matches := assigned.FindAllStringSubmatch(c.consoleLog().read(), -1)
	if matches == nil {
		return 0
	}
	appID, _ := strconv.ParseUint(matches[len(matches)-1][1], 10, 64)
	return uint32(appID)
}
