//go:build linux

package steam

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"deckhand/internal/api"
	"deckhand/internal/lazy"
)

// Launch follows one request to start a title through Steam's logs, which are all that Steam says of it.
type Launch struct {
	client          Client
	id              string
	names           []string // the title's numbers, once Steam has given it any
	console, compat logFile
	earlier         map[string]bool // the ids of actions that were under way before ours
}

// LaunchState is what has become of a request.
type LaunchState struct {
	Queued bool   // it waits for Steam to let go of an earlier copy
	Failed bool   // it will start nothing
	Busy   bool   // it failed because that copy stayed
	Line   string // Steam's own words for it, if there are any

	Question string // Steam's name for what it waits for the user to answer, as in "ShowEula"
}

var (
	actionLine   = lazy.Regexp(`GameAction \[AppID (\d+), ActionID (\d+)\] : LaunchApp (.*)`)
	actionFailed = lazy.Regexp(`^(failed|changed task to (Failed|Cancelled))\b`)
	actionAsks   = lazy.Regexp(`^waiting for user response to (\w+)`)
	troubleWords = lazy.Regexp(`(?i)\b(fail|error|not installed|not found|missing|unable|cannot|could not)`)
)

// FollowLaunch comes before RunGame.
func (c Client) FollowLaunch(id string) *Launch {
	l := &Launch{client: c, id: id, earlier: map[string]bool{}}
	for line := range strings.Lines(c.consoleLog().read()) {
		if match := findAction(line); match != nil {
			action, event := match[1]+"/"+match[2], match[3]
			l.earlier[action] = !actionFailed().MatchString(event) && !strings.Contains(event, "task to Completed")
		}
	}
	l.console, l.compat = c.consoleLog().fromNow(), c.compatLog().fromNow()
	return l
}

func findAction(line string) []string {
	if !strings.Contains(line, "GameAction") { // far quicker than the pattern
		return nil
	}
	return actionLine().FindStringSubmatch(line)
}

// State reads the logs again.
func (l *Launch) State() (state LaunchState) {
	if l.names == nil {
		l.names = l.client.numbersOf(l.id)
	}
	console := l.console.read()
	var ours string
	for line := range strings.Lines(console) {
		match := findAction(line)
		if match == nil || !slices.Contains(l.names, match[1]) || l.earlier[match[1]+"/"+match[2]] {
			continue
		}
		if ours = cmp.Or(ours, match[2]); match[2] != ours {
			continue
		}
		event := match[3]
		state = LaunchState{
			Queued: strings.Contains(event, "WaitingPrevProcess"),
			Failed: actionFailed().MatchString(event),
			Busy:   strings.Contains(event, "AppError_16"),
			Line:   l.client.quotable(line),
		}
		// These two show progress, and end by themselves.
		if asks := actionAsks().FindStringSubmatch(event); asks != nil && asks[1] != "CreatingProcess" &&
			asks[1] != "ProcessingShaderCache" {
			state.Question = asks[1]
		}
		if state.Failed {
			return state
		}
	}
	for line := range strings.Lines(l.compat.read() + console) {
		if strings.Contains(line, "not installed") && mentions(line, l.names) {
			return LaunchState{Failed: true, Line: l.client.quotable(line)}
		}
	}
	return state
}

// Explanation is the line that best says why a request that has not failed has started nothing, or "".
// Steam also complains of things that do a launch no harm, so such a line alone proves nothing.
func (l *Launch) Explanation() string {
	last := l.State().Line
	if strings.Contains(last, "waiting for user response") {
		return last
	}
	for line := range strings.Lines(l.compat.read()) {
		if strings.Contains(line, "not installed") {
			return l.client.quotable(line)
		}
	}
	for line := range strings.Lines(l.console.read()) {
		rest := strings.ReplaceAll(line, l.id, "") // the id may itself hold a word such as "error"
		if (rest != line || mentions(line, l.names)) && troubleWords().MatchString(rest) {
			return l.client.quotable(line)
		}
	}
	return last
}

// Tracks reports whether Steam still takes the title for running, as it does for a moment after its end.
func (c Client) Tracks(id string) (tracked bool) {
	names := c.numbersOf(id)
	for line := range strings.Lines(c.processLog().read()) {
		switch {
		case strings.Contains(line, "Client version:"): // Steam has started again
			tracked = false
		case !mentions(line, names):
		case strings.Contains(line, " adding PID "):
			tracked = true
		case strings.Contains(line, " from running list"), strings.Contains(line, " no longer tracking PID "):
			tracked = false // for a shortcut, the second is reportedly all that some versions write
		}
	}
	return tracked
}

// StartedAfter reports whether Steam has started again since a moment, and so forgotten what it was asked.
func (c Client) StartedAfter(moment time.Time) bool {
	info, err := os.Stat(c.sessionFile("steam.pid"))
	return err == nil && info.ModTime().After(moment)
}

// numbersOf gives the app id and the 64-bit game id, by either of which the logs name a shortcut.
func (c Client) numbersOf(id string) []string {
	if app := api.AppOf(id); app != 0 {
		return []string{decimal(app)}
	}
	shortcut, found, _ := c.Shortcut(id)
	if !found {
		shortcut, found = c.loggedShortcut(id)
	}
	if !found {
		return nil
	}
	return []string{decimal(shortcut.AppID), fmt.Sprint(shortcut.GameID())}
}

// mentions reports whether a line has one of the numbers.
func mentions(line string, numbers []string) bool {
	notDigit := func(r rune) bool { return r < '0' || r > '9' }
	return slices.ContainsFunc(numbers, func(number string) bool {
		return strings.Contains(line, number) && slices.Contains(strings.FieldsFunc(line, notDigit), number)
	})
}

// HoldUpProton takes the lock that Proton needs before it touches the title's prefix or starts anything in it.
func (c Client) HoldUpProton(id string) (release func()) {
	numbers := c.numbersOf(id)
	if numbers == nil {
		return func() {}
	}
	folder := c.path("steamapps", "compatdata", numbers[0])
	_ = os.MkdirAll(folder, 0o755)
	lock := flock.New(filepath.Join(folder, "pfx.lock"))
	_, _ = lock.TryLock() // whoever has it holds Proton up too
	return func() { _ = lock.Close() }
}
