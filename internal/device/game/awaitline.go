//go:build linux

package game

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/acarl005/stripansi"

	"deckhand/internal/api"
	"deckhand/internal/fault"
)

// AwaitLine returns the first line of the run's log that matches, searching from the launch or from the last match.
// It reads all that is there before it heeds ctx, and fails as soon as the game has ended.
func (r Run) AwaitLine(ctx context.Context, pattern *regexp.Regexp) (string, error) {
	mark, started := r.loadMark()
	var found *string
	source := r.runLog()
	log := &LogFollower{current: func() logSource { return source }}
	defer log.Close()
	log.emit = func(piece api.Log) {
		end := log.offset
		for line := range strings.Lines(piece.Text) {
			end += int64(len(line))
			if line = plainLine(line); found == nil && pattern.MatchString(line) {
				found, mark = &line, logMark{inodeOf(log.file.Stat()), end}
				log.Close()
			}
		}
	}
	// A long log is moved aside as it grows, perhaps with lines that the last wait did not reach.
	for _, path := range []string{r.state(previousFile), source.path} {
		if mark.inode != 0 && found == nil && inodeOf(os.Stat(path)) == mark.inode {
			_ = log.open(logSource{path, mark.offset}, 0)
		}
	}

	for looked := time.Now(); found == nil; time.Sleep(4 * time.Millisecond) {
		status, ended := r.exitStatus()
		if time.Since(looked) > 500*time.Millisecond { // Proton leaves no status, and its game's log may come late
			ended = len(r.processes()) == 0
			source, looked = r.runLog(), time.Now()
		}
		if err := log.Read(ended); err != nil {
			return "", err
		} else if found != nil {
			break
		}
		if ended {
			how := "has ended"
			if status != 0 {
				how = fmt.Sprint("exited with status ", status)
			}
			return "", fault.New(fault.ExpectationFailed, "%s %s, and printed no such line", r.id, how).
				Fix("`deckhand logs` shows what it printed.")
		}
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
	}
	return fmt.Sprintf("%.1000s", *found), os.WriteFile(r.state(markFile),
		fmt.Append(nil, mark.inode, mark.offset, started), 0o600)
}

func plainLine(line string) string {
	if strings.Contains(line, "\x1b") {
		line = stripansi.Strip(line)
	}
	return strings.TrimRight(line, "\r\n")
}

func inodeOf(info fs.FileInfo, err error) uint64 {
	if err != nil {
		return 0
	}
	return info.Sys().(*syscall.Stat_t).Ino
}

// logMark is how far a log has been searched.
type logMark struct {
	inode  uint64
	offset int64
}

// loadMark also says when a Proton game started, as it has no wrapper to clear the mark when Steam starts it again.
func (r Run) loadMark() (at logMark, started uint64) {
	var markedRun uint64
	saved, _ := os.ReadFile(r.state(markFile))
	_, _ = fmt.Sscan(string(saved), &at.inode, &at.offset, &markedRun)
	if record, _ := r.readRecord(); !record.Proton {
		return at, 0
	}
	for _, p := range r.processes() {
		started = min(cmp.Or(started, p.Stat.Starttime), p.Stat.Starttime)
	}
	if started != 0 && started != markedRun {
		return logMark{}, started
	}
	return at, markedRun
}
