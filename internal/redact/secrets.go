package redact

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"deckhand/internal/fault"
	"deckhand/internal/progress"
)

// Secrets are those that a game was given. They are hidden by value, so it does not matter how the game prints them.
// The zero value hides nothing.
type Secrets struct {
	values  []string         // the longest first
	encoded []*regexp.Regexp // of the values that a URL would spell otherwise
}

// The lengths from which a secret is recognised in each way. A short one is a part of many harmless words.
const (
	knownAsWord   = 3  // below this, only together with its name
	knownAnywhere = 6  // also inside a word
	knownByStart  = 12 // also where a line was cut in the middle of it
)

// With adds other secrets.
func (s Secrets) With(other Secrets) Secrets {
	values := slices.Concat(s.values, other.values)
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	return Secrets{slices.Compact(values), slices.Concat(s.encoded, other.encoded)}
}

// WithArgs adds the secrets of a command line.
func (s Secrets) WithArgs(args ...string) Secrets {
	_, found := readArgs(args)
	var added Secrets
	for _, secret := range found {
		if len(secret.value) < knownAsWord {
			added.values = append(added.values, secret.label+secret.value)
			continue
		}
		added.values = append(added.values, spellings(secret.value)...)
		if len(secret.value) >= knownAnywhere && url.QueryEscape(secret.value) != secret.value {
			added.encoded = append(added.encoded, anyEncoding(secret.value))
		}
	}
	return s.With(added)
}

// anyEncoding matches a value in a URL. Libraries differ in which characters they encode, and in the case of the digits.
func anyEncoding(value string) *regexp.Regexp {
	var pattern strings.Builder
	for _, char := range value {
		plain := regexp.QuoteMeta(string(char))
		if char == ' ' {
			plain = `[ +]`
		}
		digits := strings.ReplaceAll(fmt.Sprintf("% x", string(char)), " ", "%")
		fmt.Fprintf(&pattern, "(?:%s|(?i:%%%s))", plain, digits)
	}
	return regexp.MustCompile(pattern.String())
}

// WithQuoted adds the secrets that a text repeats, as a log may the arguments of another command's launch.
func (s Secrets) WithQuoted(text string) Secrets { return s.WithArgs(strings.Fields(text)...) }

// WithEnv adds the secrets of an environment.
func (s Secrets) WithEnv(env map[string]string) Secrets {
	for name, value := range env {
		s = s.WithArgs(name + "=" + value)
	}
	return s
}

// spellings are the ways in which a value turns up in a log: as it is, quoted, in a URL, or a line or a part of it.
func spellings(value string) []string {
	quoted := strconv.Quote(value)
	all := []string{value, quoted[1 : len(quoted)-1], url.QueryEscape(value), url.PathEscape(value)}
	if decoded, err := url.PathUnescape(value); err == nil {
		all = append(all, decoded)
	}
	if scheme, token, _ := strings.Cut(value, " "); fold(scheme) == "bearer" || fold(scheme) == "basic" {
		all = append(all, token)
	}
	for line := range strings.Lines(value) {
		all = append(all, strings.TrimSpace(line))
	}
	return slices.DeleteFunc(all, func(text string) bool { return len(text) < knownAsWord })
}

// Text hides the secrets in any text.
func (s Secrets) Text(text string) string {
	if strings.Contains(text, "%") {
		for _, pattern := range s.encoded {
			text = pattern.ReplaceAllLiteralString(text, hidden)
		}
	}
	for _, value := range s.values {
		if len(value) >= knownAnywhere {
			text = strings.ReplaceAll(text, value, hidden)
		} else {
			text = replaceWord(text, fold(value), hidden)
		}
	}
	for _, value := range s.values { // afterwards, as two secrets may begin alike
		if len(value) > knownByStart {
			text = hideStarts(text, value)
		}
	}
	return text
}

func hideStarts(text, value string) string {
	var out strings.Builder
	for {
		at := strings.Index(text, value[:knownByStart])
		if at < 0 {
			return out.String() + text
		}
		length := knownByStart
		for length < len(value) && at+length < len(text) && text[at+length] == value[length] {
			length++
		}
		out.WriteString(text[:at] + hidden)
		text = text[at+length:]
	}
}

// Error hides the secrets in an error, which keeps its code and its cause.
func (s Secrets) Error(err error) error {
	if err == nil {
		return nil
	}
	failure := fault.From(err)
	message, remedy := s.Text(failure.Message), s.Text(failure.Remedy)
	if message == failure.Message && remedy == failure.Remedy {
		return err
	}
	failure.Message, failure.Remedy = message, remedy
	return failure
}

// Progress hides the secrets in what is reported.
func (s Secrets) Progress(report progress.Func) progress.Func {
	return func(event progress.Event) {
		event.Text = s.Text(event.Text)
		report(event)
	}
}
