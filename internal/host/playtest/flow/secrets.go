package flow

import (
	"slices"
	"strings"

	"github.com/google/shlex"

	"deckhand/internal/redact"
	"deckhand/internal/steps"
)

// secretsIn finds the secrets in a line of a flow, even one that has a mistake.
func secretsIn(line string) redact.Secrets {
	words, err := shlex.Split(line)
	if err != nil {
		words = strings.Fields(strings.NewReplacer(`"`, " ", "'", " ").Replace(line))
	}
	return redact.Secrets{}.WithArgs(words...)
}

// Secrets adds those of the flow's launches to the known ones.
func (f *Flow) Secrets(known redact.Secrets) redact.Secrets {
	for _, line := range f.Lines {
		if line.Kind == Launch {
			known = known.WithArgs(line.Args...)
		}
	}
	return known
}

// Hide takes secrets out of the lines as they are shown. What they do stays.
func (f *Flow) Hide(secrets redact.Secrets) {
	for _, line := range f.Lines {
		line.Source = secrets.Text(line.Source)
		for i := range line.Steps {
			line.Steps[i].Source = secrets.Text(line.Steps[i].Source)
		}
	}
}

// holdsSecret reports whether a flow's text launches with a secret. If it cannot be read, it may.
func holdsSecret(file File, text string) bool {
	f, err := Parse(file, []byte(text))
	return err != nil || slices.ContainsFunc(f.Lines, (*Line).hasSecret)
}

func (l *Line) hasSecret() bool { return !slices.Equal(redact.Args(l.Args), l.Args) }

// hiddenMistake words a line's mistake without its secrets. It reads the line again, as a message cuts what it quotes.
func (r *reader) hiddenMistake(text, place string, mistake error) error {
	secrets := secretsIn(text)
	if _, again := r.read(secrets.Text(text), place); again != nil {
		return again
	}
	return secrets.Error(mistake)
}

// LaunchLine writes the line that launches with some arguments.
func LaunchLine(args []string) string {
	words := []string{"launch"}
	if len(args) > 0 && args[0] == "--" { // the first is ours
		words = append(words, "--")
	}
	for _, arg := range args {
		words = append(words, steps.QuoteName(arg))
	}
	return strings.Join(words, " ")
}
