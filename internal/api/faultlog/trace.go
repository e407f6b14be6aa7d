package faultlog

import (
	"strings"

	"deckhand/internal/lazy"
)

// The lines of a trace, as Go prints them.
var (
	reasonLine    = lazy.Regexp(`^(panic|fatal error|SIG[A-Z]+): `)
	goroutineLine = lazy.Regexp(`^goroutine \d+ .*\[[^\]]*\]:$`)
	callLine      = lazy.Regexp(`^(\S+)\([^()]*\)$`)
	placeLine     = lazy.Regexp(`^(\t.*:\d+|created by \S+)( |$)`)
	runtimeCall   = lazy.Regexp(`^(panic$|runtime[./]|internal/)`)

	// Go's own reasons hold no value of the program's, except for an index.
	ownReason = lazy.Regexp(`^(fatal error|SIG[A-Z]+|panic: (runtime error|interface conversion|sync)): |` +
		`^panic: (assignment to entry in nil map|(close of|send on) (nil|closed) channel)`)
	index = lazy.Regexp(`\[[-:\d]+\]`)
)

// splitTrace gives the first line of a trace's reason, if it has one, and the lines from its first goroutine on.
func splitTrace(trace string) (reason string, stack []string) {
	lines := strings.Split(trace, "\n")
	for i, line := range lines {
		if goroutineLine().MatchString(line) {
			return reason, lines[i:]
		}
		if reason == "" && reasonLine().MatchString(line) {
			reason = line
		}
	}
	return reason, nil
}

// withoutValues keeps what a trace says of the code. A panic's message, the calls' arguments
// and the registers may hold a secret or typed text, and no rule would recognise that.
func withoutValues(trace string) string {
	var kept strings.Builder
	reason, stack := splitTrace(trace)
	if ownReason().MatchString(reason) {
		kept.WriteString(index().ReplaceAllString(reason, "[...]") + "\n")
	} else if reason != "" {
		kept.WriteString("panic: (its message is left out)\n")
	}
	for _, line := range stack {
		if goroutineLine().MatchString(line) {
			kept.WriteString(line + "\n")
		} else if call := callLine().FindStringSubmatch(line); call != nil {
			kept.WriteString(call[1] + "(...)\n")
		} else if place := placeLine().FindStringSubmatch(line); place != nil {
			kept.WriteString(place[1] + "\n")
		}
	}
	return kept.String()
}
