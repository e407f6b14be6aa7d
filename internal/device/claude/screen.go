//go:build linux

package claude

import (
	"slices"
	"strings"
	"unicode"
)

// screen is what the terminal shows, down to its last line with anything on it.
type screen []line

type line struct {
	text string
	link string // the target of a hyperlink in it
	rule bool   // it divides the screen
}

// newLine blanks the boxes that Claude Code draws around things.
func newLine(text, link string) line {
	plain := strings.Map(func(r rune) rune {
		if r >= '─' && r <= '▟' || r == '\u00a0' {
			return ' '
		}
		return r
	}, text)
	return line{text: strings.TrimRight(plain, " "), link: link, rule: strings.Contains(text, "────")}
}

func (s screen) trimmed() screen {
	for len(s) > 0 && s[len(s)-1].text == "" {
		s = s[:len(s)-1]
	}
	return s
}

// bottom is the last n lines that have text.
func (s screen) bottom(n int) screen {
	written := slices.DeleteFunc(slices.Clone(s), func(l line) bool { return l.text == "" })
	return written[max(0, len(written)-n):]
}

func (s screen) mentions(phrase string) bool {
	return slices.ContainsFunc(s, func(l line) bool { return strings.Contains(letters(l.text), letters(phrase)) })
}

// letters drops all else, and gives lower case: spaces are cursor moves, and do not always survive.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// output is the end of the screen as the owner may see it: without the sign-in's address, or the code typed after it.
func (s screen) output() string {
	var texts []string
	secret := false
	for _, l := range s {
		secret = strings.Contains(l.text, "/oauth/") || strings.Contains(letters(l.text), codePrompt) ||
			secret && len(strings.Fields(l.text)) == 1
		if !secret && l.text != "" {
			texts = append(texts, l.words())
		}
	}
	return strings.Join(texts[max(0, len(texts)-12):], "\n")
}

func (l line) words() string { return strings.Join(strings.Fields(l.text), " ") }
