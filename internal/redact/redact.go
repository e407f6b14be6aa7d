// Package redact takes credentials, and what identifies a person, out of text that others will read.
package redact

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"deckhand/internal/lazy"
)

// Redactor is safe for concurrent use.
type Redactor struct {
	rules []rule
	homes []string
	words []string // in lower case, the longest first
}

// Credentials hides tokens, passwords and keys.
func Credentials() Redactor { return Redactor{rules: credentials()} }

// Everything also hides ids and addresses, and what Hiding and AtHome add.
func Everything() Redactor { return Redactor{rules: slices.Concat(credentials(), identities())} }

// Names that so many machines have that they identify nobody, and that logs use as plain words.
var commonNames = []string{"deck", "root", "user", "steam", "steamos", "steamdeck", "localhost", "local", "virtual"}

// Hiding adds names that are known to be private. They are found as whole words, in either case.
func (r Redactor) Hiding(words ...string) Redactor {
	r.words = slices.Clone(r.words)
	for _, word := range words {
		word = fold(strings.TrimSpace(word))
		if len(word) > 1 && !slices.Contains(commonNames, word) {
			r.words = append(r.words, word)
		}
	}
	slices.SortFunc(r.words, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return r
}

// AtHome writes a home folder as ~.
func (r Redactor) AtHome(home string) Redactor {
	if len(home) > 1 {
		r.homes = append(slices.Clone(r.homes), fold(home))
	}
	return r
}

// Text redacts any number of lines.
func (r Redactor) Text(text string) string {
	if strings.Contains(text, "PRIVATE KEY-----") {
		text = privateKey().ReplaceAllString(text, "<private key>")
	}
	for _, home := range r.homes {
		text = replaceWord(text, home, "~")
	}
	var out strings.Builder
	out.Grow(len(text))
	for line := range strings.Lines(text) {
		// Few lines hold anything private, and a search for a hint is far quicker than a regular expression.
		lower := fold(line)
		for _, rule := range r.rules {
			if rule.likely(lower) {
				line = rule.apply(line)
			}
		}
		for _, word := range r.words {
			if strings.Contains(lower, word) {
				line = replaceWord(line, word, "<private>")
			}
		}
		out.WriteString(line)
	}
	return out.String()
}

var jsonString = lazy.Regexp(`"(?:[^"\\]|\\.)*"(\s*:)?`)

// JSON redacts each string of a document, and wholly those that are named as credentials. The layout stays.
func (r Redactor) JSON(document []byte) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	var done, depth int
	secretAt := -1 // the depth of a credential's key, while we are in its value
	for _, at := range jsonString().FindAllSubmatchIndex(document, -1) {
		for _, c := range document[done:at[0]] {
			switch c {
			case '[', '{':
				depth++
			case ']', '}':
				depth--
			}
			if depth < secretAt || depth == secretAt && c == ',' {
				secretAt = -1
			}
		}
		isKey, end := at[2] >= 0, at[1]
		if isKey {
			end = at[2]
		}
		var text string
		_ = json.Unmarshal(document[at[0]:end], &text)
		switch {
		case isKey:
			if secretAt < 0 && secretKey().MatchString(text) {
				secretAt = depth
			}
			text = Credentials().Text(text)
		case secretAt >= 0 && text != "":
			text = hidden
		default:
			text = r.Text(text)
		}
		out.Write(document[done:at[0]])
		_ = encoder.Encode(text)
		out.Truncate(out.Len() - 1) // its newline
		done = end
	}
	return append(out.Bytes(), document[done:]...)
}

// fold lowers ASCII alone, so that offsets stay true.
func fold(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}

func replaceWord(text, word, with string) string {
	// Only ASCII joins a word to its neighbour, as some languages put no space between words.
	joins := func(r rune, _ int) bool { return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	var out strings.Builder
	lower, done := fold(text), 0
	for from := 0; ; {
		i := strings.Index(lower[from:], word)
		if i < 0 {
			return out.String() + text[done:]
		}
		start, end := from+i, from+i+len(word)
		if joins(utf8.DecodeLastRuneInString(text[:start])) || joins(utf8.DecodeRuneInString(text[end:])) {
			from = start + 1
			continue
		}
		out.WriteString(text[done:start] + with)
		from, done = end, end
	}
}
