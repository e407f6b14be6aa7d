//go:build linux

package steam

import (
	"context"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"deckhand/internal/lazy"
)

// AppRun is what Steam's log of processes says of one run of an app. Its times are to the second.
type AppRun struct {
	Reaper       int // the process that Steam started
	Proton       bool
	Began, Ended time.Time // Ended is zero until Steam has noticed
	Code         int       // the reaper's exit code, or -1. Steam gives -1 for every process below it
}

var (
	startLine = lazy.Regexp(`(\[[-\d :]+\] )AppID (\d+) adding PID (\d+) as a tracked process (".*)`)
	endLine   = lazy.Regexp(`(\[[-\d :]+\] )AppID \d+ no longer tracking PID (\d+), exit code (-?\d+)`)
)

// ProcessLogSize is a place from which AppRuns can read later.
func (c Client) ProcessLogSize() int64 { return c.processLog().size() }

// AppRuns lists an app's runs from a place in the log on, the oldest first. Those of its install script are left out.
func (c Client) AppRuns(id uint32, from int64) (runs []AppRun) {
	log, name := c.processLog(), "AppID "+decimal(id)+" "
	log.from = from
	for line := range strings.Lines(log.read()) {
		if !strings.Contains(line, name) {
			continue
		}
		if start := startLine().FindStringSubmatch(line); start != nil && !strings.Contains(start[4], " Install=1 ") {
			run := AppRun{Proton: strings.Contains(start[4], "/proton "), Code: -1}
			run.Began, _ = CutStamp(start[1])
			run.Reaper, _ = strconv.Atoi(start[3])
			runs = append(runs, run)
		}
		if end := endLine().FindStringSubmatch(line); end != nil && len(runs) > 0 {
			if last := &runs[len(runs)-1]; end[2] == strconv.Itoa(last.Reaper) {
				last.Ended, _ = CutStamp(end[1])
				last.Code, _ = strconv.Atoi(end[3])
			}
		}
	}
	return runs
}

// CutStamp takes the local time off the start of a line of Steam's logs. It is zero if the line has none.
func CutStamp(line string) (stamp time.Time, rest string) {
	const layout = "[" + time.DateTime + "] "
	stamp, err := time.ParseInLocation(layout, line[:min(len(line), len(layout))], time.Local)
	if err != nil {
		return time.Time{}, line
	}
	return stamp, line[len(layout):]
}

// ReaperTellsFailure tries whether the reaper's exit code shows that its game failed, which nothing promises.
// Only then does a 0 in Steam's log mean that the game ended well.
func (c Client) ReaperTellsFailure() bool {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	codeAfter := func(script string) int {
		reaper := exec.CommandContext(ctx, c.path("ubuntu12_32/reaper"), "SteamLaunch", "AppId=0", "--",
			"/bin/sh", "-c", script)
		_ = reaper.Run()
		return reaper.ProcessState.ExitCode() // -1 if it did not run
	}
	return codeAfter("exit 7") == 7 && codeAfter("kill -KILL $$") > 0
}
