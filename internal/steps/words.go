package steps

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"deckhand/internal/spelling"
)

// Words reads one line, word by word. After the first mistake every read gives a zero value, and End reports it.
type Words struct {
	line, rest string
	err        error
}

// NewWords starts at the beginning of a line.
func NewWords(line string) *Words { return &Words{line: line, rest: line} }

// Read is the line as far as it has been taken, which at its end is all but a comment.
// After a mistake it is the whole line.
func (w *Words) Read() string { return strings.TrimSpace(w.line[:len(w.line)-len(w.rest)]) }

// Failf records a mistake, unless there is an earlier one.
func (w *Words) Failf(format string, args ...any) {
	if w.err == nil {
		w.err = fmt.Errorf(format, args...)
		w.rest = ""
	}
}

// More reports whether a word is left. A # starts a comment.
func (w *Words) More() bool {
	w.rest = strings.TrimLeftFunc(w.rest, unicode.IsSpace)
	return w.rest != "" && w.rest[0] != '#'
}

// End returns the first mistake. Words left over are one.
func (w *Words) End() error {
	if w.More() {
		w.Failf("%.40q is one word too many", w.peek())
	}
	return w.err
}

func (w *Words) peek() string {
	if !w.More() {
		return ""
	}
	if end := strings.IndexFunc(w.rest, unicode.IsSpace); end >= 0 {
		return w.rest[:end]
	}
	return w.rest
}

// Word takes the next word, which must be there.
func (w *Words) Word(what string) string {
	word := w.peek()
	if word == "" {
		w.Failf("%s is missing", what)
	}
	w.rest = w.rest[len(word):]
	return word
}

// Take passes over a word if it comes next, in any case.
func (w *Words) Take(word string) bool {
	next := w.peek()
	if !strings.EqualFold(next, word) {
		return false
	}
	w.rest = w.rest[len(next):]
	return true
}

// Choose takes a word that must be one of the choices' names, in any case.
func Choose[T any](w *Words, what string, choices map[string]T) T {
	return lookUp(w, what, w.Word(what), choices)
}

func lookUp[T any](w *Words, what, word string, choices map[string]T) T {
	choice, known := choices[strings.ToLower(word)]
	if known || w.err != nil {
		return choice
	}
	names := slices.Sorted(maps.Keys(choices))
	nearest, likely := spelling.Nearest(fmt.Sprintf("%.40s", word), names)
	switch {
	case likely:
		w.Failf("%.40q is not %s: did you mean %q?", word, what, nearest)
	case len(names) <= 16:
		w.Failf("%.40q is not %s: the nearest is %q, of %s", word, what, nearest, strings.Join(names, ", "))
	default:
		w.Failf("%.40q is not %s: the nearest is %q", word, what, nearest)
	}
	return choice
}

// Number takes a whole number within limits. Nothing is ever clamped.
func (w *Words) Number(what string, least, most int) int {
	word := w.Word(what)
	number, err := strconv.Atoi(strings.Replace(word, "−", "-", 1))
	if err != nil || number < least || number > most {
		w.Failf("%s must be a whole number from %d to %d, not %.40q", what, least, most, word)
		return 0
	}
	return number
}

// Duration takes milliseconds, or a time with its unit, such as 1.5s.
func (w *Words) Duration(what string, most time.Duration) time.Duration {
	word := w.Word(what)
	text := strings.ToLower(word)
	if strings.Trim(text, "0123456789") == "" {
		text += "ms"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 || duration > most {
		w.Failf("%s must be from 0 to %d milliseconds, not %.40q", what, most.Milliseconds(), word)
		return 0
	}
	return duration
}

// Within takes an optional "within MS".
func (w *Words) Within() time.Duration {
	if !w.More() {
		return DefaultWithin
	}
	Choose(w, "a way to end a wait", map[string]bool{"within": true})
	return w.Duration("the deadline", MaxWait)
}

// Word processors curl quotes, each language in its own way.
var closingQuotes = map[rune]string{'"': `"`, '\'': `'`, '“': `”“"`, '”': `”"`, '„': `“”"`, '‘': `’'`, '«': "»"}

// quoted takes text between quotes, if a quote comes next. A backslash escapes only what escapes lists, and the quote.
func (w *Words) quoted(escapes map[rune]rune) (string, bool) {
	w.More()
	opening, size := utf8.DecodeRuneInString(w.rest)
	closing, isQuote := closingQuotes[opening]
	if !isQuote {
		return "", false
	}
	var text strings.Builder
	for rest := w.rest[size:]; rest != ""; {
		next, size := utf8.DecodeRuneInString(rest)
		rest = rest[size:]
		if strings.ContainsRune(closing, next) {
			w.rest = rest
			return text.String(), true
		}
		after, size := utf8.DecodeRuneInString(rest)
		meant, escapable := escapes[after]
		if next == '\\' && (escapable || strings.ContainsRune(closing, after)) {
			next = cmp.Or(meant, after)
			rest = rest[size:]
		}
		text.WriteRune(next)
	}
	w.Failf("a quote is not closed")
	return "", true
}

// Quoted reports whether a quote comes next.
func (w *Words) Quoted() bool {
	opening, _ := utf8.DecodeRuneInString(w.peek())
	return closingQuotes[opening] != ""
}

// Name takes one word, or several in quotes. Backslashes stay, as in a Windows path.
func (w *Words) Name(what string) string {
	name := w.NameOrEmpty(what)
	if name == "" {
		w.Failf("%s is empty", what)
	}
	return name
}

// NameOrEmpty also takes "".
func (w *Words) NameOrEmpty(what string) string {
	name, isQuoted := w.quoted(nil)
	if !isQuoted {
		return w.Word(what)
	}
	return name
}

// Pattern takes literal text in quotes or a /regular expression/, and returns a regular expression.
func (w *Words) Pattern() string {
	if !w.More() || w.rest[0] != '/' {
		return regexp.QuoteMeta(w.Name("the pattern"))
	}
	for end := 1; end < len(w.rest); end++ {
		if w.rest[end] == '\\' {
			end++
		} else if w.rest[end] == '/' && (end+1 == len(w.rest) || unicode.IsSpace(rune(w.rest[end+1]))) {
			pattern := w.rest[1:end]
			w.rest = w.rest[end+1:]
			if _, err := regexp.Compile(pattern); err != nil {
				w.Failf("%w", err)
			}
			return pattern
		}
	}
	w.Failf("the regular expression has no closing /")
	return ""
}
