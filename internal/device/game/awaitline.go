//go:build linux

package game

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
)

const awaitPeriod = 4 * time.Millisecond

// AwaitLine returns the first line of the run's log that matches, searching from the launch or from the last match.
// It reads all that is there before it heeds ctx, and fails as soon as the game has ended.
func (r Run) AwaitLine(ctx context.Context, pattern *regexp.Regexp) (string, error) {
	mark := r.loadMark()
	log := r.ReadLog(mark.LogPosition)
	var line string
	var found bool
	search := func(piece LogPiece) {
		if !found {
			line, mark.LogPosition, found = piece.find(pattern)
		}
	}
	for looked := time.Now(); ; time.Sleep(awaitPeriod) {
		_, ended := r.exitStatus()
		if !ended && time.Since(looked) > 500*time.Millisecond { // Proton leaves no status
			ended, looked = len(r.processes()) == 0, time.Now()
		}
		read, last := log.Read, ended || ctx.Err() != nil
		if last {
			read = log.ReadAll
		}
		switch err := read(search); {
		case err != nil:
			return "", err
		case found:
			text, _ := json.Marshal(mark) // strings and numbers only
			return fmt.Sprintf("%.1000s", line), os.WriteFile(r.state(markFile), text, 0o600)
		case last && log.Lost():
			return "", api.LogLost(r.id)
		case ended:
			return "", r.endedWithoutLine()
		case last:
			return "", context.Cause(ctx)
		}
	}
}

func (r Run) endedWithoutLine() error {
	how := "has ended"
	if status, _ := r.exitStatus(); status != 0 {
		how = fmt.Sprint("exited with status ", status)
	}
	return fault.New(fault.ExpectationFailed, "%s %s, and printed no such line", r.id, how).
		Fix("`deckhand logs` shows what it printed.")
}

// find gives the first line that matches, and where it ends.
func (p LogPiece) find(pattern *regexp.Regexp) (line string, after LogPosition, found bool) {
	// Most of a chatty game's output can be passed over whole. A colour may split the text, though.
	if prefix, _ := pattern.LiteralPrefix(); !strings.Contains(p.Text, prefix) && !strings.Contains(p.Text, "\x1b") {
		return "", after, false
	}
	for end, line := range p.Lines() {
		if pattern.MatchString(line) {
			return strings.Clone(line), LogPosition{p.Output, p.Offset + int64(end)}, true
		}
	}
	return "", after, false
}

// logMark is the end of the last match.
type logMark struct {
	LogPosition
	// When a Proton game started, as it has no wrapper to clear the mark when Steam starts it again.
	Started uint64 `json:"started"`
}

func (r Run) loadMark() (mark logMark) {
	saved, _ := os.ReadFile(r.state(markFile))
	_ = json.Unmarshal(saved, &mark) // without one, the search runs from the launch
	if record, _ := r.readRecord(); !record.Proton {
		return mark
	}
	var started uint64
	for _, p := range r.processes() {
		started = min(cmp.Or(started, p.Stat.Starttime), p.Stat.Starttime)
	}
	if started != 0 && started != mark.Started {
		return logMark{Started: started}
	}
	return mark
}
