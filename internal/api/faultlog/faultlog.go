// Package faultlog keeps the agent's own faults on the Deck, for a bug report.
package faultlog

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"deckhand/internal/api"
	"deckhand/internal/durable"
	"deckhand/internal/redact"
)

const (
	folder  = api.DataFolder + "/faults"
	logFile = "agent.log"
	heading = "== "

	maxEntry = 16 << 10
	maxLog   = 256 << 10
)

// Log is that of the user whose home folder is Home. Agents of every build share it.
// One that cannot be written is no reason to stop, so errors are dropped.
type Log struct{ Home, Build string }

func (l Log) path(name string) string { return filepath.Join(l.Home, folder, name) }

// Add records a fault. The trace is that of a panic, as Go prints it, or empty.
func (l Log) Add(what, trace string) {
	l.locked(func() { l.add(time.Now(), fmt.Sprintf("build %s: %s", l.Build, what), trace) })
}

// Read gives the log, oldest entry first.
func (l Log) Read() string {
	l.locked(l.collectCrashes)
	text, _ := os.ReadFile(l.path(logFile))
	return string(text)
}

func (l Log) locked(work func()) {
	lock := flock.New(l.path("lock"))
	if os.MkdirAll(l.path(""), 0o700) != nil || lock.Lock() != nil {
		return
	}
	defer lock.Close()
	work()
}

// add drops the oldest entries to make room.
func (l Log) add(when time.Time, what, trace string) {
	entry := fmt.Sprintf("%s%s %s\n%s", heading, when.UTC().Format(time.RFC3339), what, withoutValues(trace))
	entry = redact.Credentials().Text(entry)
	entry = strings.TrimSuffix(entry[:min(len(entry), maxEntry)], "\n") + "\n"

	old, _ := os.ReadFile(l.path(logFile))
	text := string(old) + entry
	if excess := len(text) - maxLog; excess > 0 {
		_, kept, _ := strings.Cut(text[excess:], "\n"+heading)
		text = heading + kept
	}
	_ = durable.WriteFile(l.path(logFile), []byte(text), 0o600)
}
