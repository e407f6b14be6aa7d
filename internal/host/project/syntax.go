package project

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/shlex"
	"github.com/tailscale/hujson"

	"deckhand/internal/fault"
	"deckhand/internal/lazy"
)

// People type Windows paths into JSON as they are: "build\deck" is an error
// there, and "art\new.png" holds a newline. So strings are hidden from the
// parser, and each is unquoted later, when its field tells what it means.

// token finds a comment, a string that ends where JSON says, or one that ends as "build\deck\" does.
var token = lazy.Regexp(`//.*|/\*(?s:.*?)\*/` +
	`|("(?:[^"\\\n]|\\.)*")[ \t\r]*(?:[,:}\]\n]|//.*|/\*(?s:.*?)\*/)` +
	`|("[^"\n]*\\")` +
	`|("(?:[^"\\\n]|\\.)*")`)

// parse returns the tree of text, whose offsets are right but whose strings are blank.
func parse(path string, text []byte) (hujson.Value, error) {
	masked := append(bytes.Clone(text), '\n') // ends a comment on the last line
	for _, match := range token().FindAllSubmatchIndex(masked, -1) {
		for group := 2; group < len(match); group += 2 {
			for i := match[group] + 1; i < match[group+1]-1; i++ {
				masked[i] = ' '
			}
		}
	}
	tree, err := hujson.Parse(masked)
	if err == nil {
		return tree, nil
	}
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column) // its only record of the place
	_, why, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ": ")
	remedy := "Check the quotes, commas and brackets there and on the line before."
	switch {
	case strings.HasPrefix(why, `invalid literal: "`):
		why = "a string is not closed"
	case strings.HasPrefix(why, "parsing string"):
		why, line = "a string is not closed", lineAt(masked, bytes.LastIndexByte(masked, '"'))
	case strings.HasSuffix(why, "unexpected EOF"):
		why, line = "the file ends too soon", lineAt(text, len(bytes.TrimRight(text, " \t\r\n")))
		remedy = "Close every { and [ that it opens."
	case strings.HasPrefix(why, "invalid literal"), strings.ContainsAny(why, "“”‘’"), strings.Contains(why, `'\''`):
		remedy = `Put keys and text in straight double quotes, as in "id": "SkyRacer".`
	}
	return tree, fault.New(fault.BadProject, "%s:%d: %s", path, line, why).Fix("%s", remedy)
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

var escape = lazy.Regexp(`\\(?:u[0-9a-fA-F]{4}|.)`)

// unquote reads a quoted string as JSON does, unless it has a backslash that
// can only have been typed raw. escapes lists the letters, such as n, whose
// escapes are meant as control characters in this field.
func unquote(quoted, escapes string) string {
	var text string
	raw := json.Unmarshal([]byte(quoted), &text) != nil
	for _, found := range escape().FindAllString(quoted, -1) {
		raw = raw || !strings.Contains(`"\/u`+escapes, found[1:2])
	}
	if raw {
		return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
	}
	return text
}

// separator is a backslash between folders, whereas `\ ` and `\"` are the shell's.
var separator = lazy.Regexp(`\\([\pL\pN._])`)

// splitWords splits a command line as a shell does, but expands nothing and has no comments.
func splitWords(line string) ([]string, error) {
	const backslash, hash = "\x00", "\x01"
	line = separator().ReplaceAllString(strings.ReplaceAll(line, "#", hash), backslash+"$1")
	words, err := shlex.Split(line)
	for i, word := range words {
		words[i] = strings.ReplaceAll(strings.ReplaceAll(word, backslash, `\`), hash, "#")
	}
	return words, err
}

// joinWords is the opposite of splitWords.
func joinWords(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t'\"\\") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func slashes(path string) string { return strings.ReplaceAll(path, `\`, "/") }
