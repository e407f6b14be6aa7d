package enginelog

import (
	"strings"

	"deckhand/internal/lazy"
)

// What shells print when a program that they wait for dies of a signal.
var signalNames = map[string]string{
	"Segmentation fault": "SIGSEGV", "Aborted": "SIGABRT", "Bus error": "SIGBUS", "Illegal instruction": "SIGILL",
	"Floating point exception": "SIGFPE", "Trace/breakpoint trap": "SIGTRAP", "Killed": "SIGKILL",
}

// bash puts the script, the line and the process before those words, and the command after them.
var bashReport = lazy.Regexp(`^\S.*: line \d+: +\d+ (.+)`)

// ReportedSignal names the signal if a line is such a report of a shell's, and is otherwise "".
func ReportedSignal(line string) string {
	if !strings.Contains(line, ": line ") {
		return signalNames[strings.TrimSuffix(line, " (core dumped)")]
	}
	if report := bashReport().FindStringSubmatch(line); report != nil {
		for words, signal := range signalNames {
			if strings.HasPrefix(report[1], words) {
				return signal
			}
		}
	}
	return ""
}
