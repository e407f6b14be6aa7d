package steps

import (
	"slices"
	"strings"
)

// Summary is the language on one screen, for people and for models.
var Summary = strings.Join(helpLines(), "\n") + `

A wait on a condition takes "within MS", 10000 by default.
A timed step blocks, for 5000 ms at most; "down" and "up" overlap with others.`

// helpLines keeps together the lines that begin with the same word.
func helpLines() (lines []string) {
	for verb := range endOfVerbs {
		if help := verbs[verb].help; help != "" {
			lines = append(lines, strings.Split(help, "\n")...)
		}
	}
	slices.SortStableFunc(lines, func(a, b string) int { return strings.Compare(firstWord(a), firstWord(b)) })
	return lines
}
