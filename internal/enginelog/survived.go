package enginelog

import (
	"strings"

	"deckhand/internal/lazy"
)

var (
	godotPlace = lazy.Regexp(`^\s+[Aa]t: (?:.*\()?(res://[^()]+)`)
	// Unity leaves out the namespace, which the runtime prints for an exception that a game has caught.
	unityException = lazy.Regexp(`^\w*Exception: `)
	unityFrame     = lazy.Regexp(`^  at \S.* \(.*\)|^[\w.+<>]+ \(.*\) \(at .*\)$`)
	pageError      = lazy.Regexp(
		`^Uncaught .* \(\w+://.*:\d+\)$|^Uncaught (\(in promise\)|\w*Error\b|DOMException)`)
)

// readSurvived knows the errors in a game's own scripts. Godot's "ERROR:" is the engine's, and sound games print it.
func (s *Scanner) readSurvived(line string) {
	s.placeGodotError(line)
	switch {
	case hasAnyPrefix(line, "SCRIPT ERROR: ", "USER SCRIPT ERROR: "):
		s.Errors++
		s.LastError = line
		_, s.godot, _ = strings.Cut(line, ": ")
	case strings.HasPrefix(line, "ERROR: System.") && namesException(strings.TrimPrefix(line, "ERROR: ")): // Godot's C#
		s.survived(strings.TrimPrefix(line, "ERROR: "))
	case strings.Contains(s.previous, "Exception: ") && unityException().MatchString(s.previous) &&
		unityFrame().MatchString(line):
		s.survived(s.previous)
	case strings.HasPrefix(line, "Uncaught ") && pageError().MatchString(line), // Chromium
		strings.HasPrefix(line, "JavaScript error: http"): // Firefox
		s.survived(line)
	case strings.HasPrefix(line, `Exception in thread "`) && !strings.HasPrefix(line, `Exception in thread "main" `):
		s.survived(line) // Java
	}
}

func (s *Scanner) placeGodotError(line string) {
	if s.godot != "" && len(s.first) < firstErrors {
		if place := godotPlace().FindStringSubmatch(line); place != nil {
			s.godot += " (" + place[1] + ")"
		}
		s.first = withError(s.first, s.godot)
	}
	s.godot = ""
}
