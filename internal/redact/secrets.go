package redact

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"deckhand/internal/fault"
	"deckhand/internal/progress"
)

// Secrets are those that a game was given. They are hidden by value, so it does not matter how the game prints them.
// The zero value hides nothing.
type Secrets struct {
	values []string // the longest first
}

// What a secret is known by depends on its length, as a short one is a part of many harmless words.
const (
	knownAsWord   = 3  // below this, only together with its name
	knownAnywhere = 6  // also inside a word
	knownByStart  = 12 // also where a line was cut in the middle of it
)

// With adds other secrets.
func (s Secrets) With(other Secrets) Secrets {
	values := slices.Concat(s.values, other.values)
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	return Secrets{slices.Compact(values)}
}

// WithArgs adds the secrets of a command line.
func (s Secrets) WithArgs(args ...string) Secrets {
	_, found := readArgs(args)
	var values []string
	for _, secret := range found {
		if len(secret.value) < knownAsWord {
			values = append(values, secret.label+secret.value)
		} else {
			values = append(values, spellings(secret.value)...)
		}
	}
	return s.With(Secrets{values})
}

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
