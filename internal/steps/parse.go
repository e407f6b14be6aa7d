package steps

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"deckhand/internal/fault"
)

// Parse checks a whole sequence, one step to a line. Blank lines and comments count for a step's position only.
func Parse(lines []string) (sequence []Step, err error) {
	for i, line := range lines {
		read, err := ParseLine(line, fmt.Sprintf("step %d", i+1))
		if err != nil {
			return nil, err
		}
		sequence = append(sequence, read...)
		if max(len(sequence), len(lines)) > MaxSteps {
			return nil, fault.New(fault.BadStep, "a sequence has at most %d steps", MaxSteps).Fix("Play it in parts.")
		}
	}
	return sequence, nil
}

// TakesWords reports whether a word begins a step that needs more.
func TakesWords(word string) bool {
	_, err := ParseLine(word, "")
	return language()[strings.ToLower(word)] != nil && err != nil
}

// Quote writes text as `type` takes it.
func Quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r\n", `\n`, "\n", `\n`, "\t", `\t`).Replace(text) + `"`
}

// Join makes one line of the words of a step that a shell has split, and has taken the quotes from.
func Join(words []string) string {
	if strings.EqualFold(words[0], "type") {
		return `type "` + strings.ReplaceAll(strings.Join(words[1:], " "), `"`, `\"`) + `"`
	}
	words = slices.Clone(words)
	for i, word := range words {
		isPattern := len(word) > 1 && word[0] == '/' && word[len(word)-1] == '/'
		if !isPattern && strings.ContainsFunc(word, unicode.IsSpace) {
			words[i] = `"` + strings.ReplaceAll(word, `"`, `\"`) + `"`
		}
	}
	return strings.Join(words, " ")
}

// ParseLine reads a line, which may come to several steps, as a drag does, or to none.
func ParseLine(line, place string) ([]Step, error) { return language().Parse(line, place) }

// Parse is ParseLine in this grammar.
func (g Grammar) Parse(line, place string) ([]Step, error) {
	w := NewWords(line)
	if !w.More() {
		return nil, nil
	}
	read := OneOf("a step", g)(w)
	err := w.End()
	source := withoutTypedText(w.Read())
	if err != nil {
		const remedy = "Correct it; nothing was pressed. `deckhand input --help` lists the steps."
		return nil, &Mistake{place, source, fault.New(fault.BadStep, "%w", err).Fix(remedy)}
	}
	for i := range read {
		read[i].Source, read[i].Place = source, place
	}
	return read, nil
}

func withoutTypedText(line string) string {
	if NewWords(line).Take("type") {
		return "type …"
	}
	return line
}
