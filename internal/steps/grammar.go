package steps

import (
	"maps"
	"strings"
	"sync"
)

// Reader reads the rest of a line.
type Reader func(*Words) []Step

// Grammar maps words to what reads the rest of their line.
type Grammar map[string]Reader

// OneOf reads a word that must be in the grammar, and then the rest. Errors call the word what.
func OneOf(what string, g Grammar) Reader {
	return func(w *Words) []Step {
		if read := Choose(w, what, g); read != nil {
			return read(w)
		}
		return nil
	}
}

var language = sync.OnceValue(Language)

// Language makes the grammar of all steps. Flows add their words to it.
func Language() Grammar { return phrasesWith(0).after("") }

// Expectations is the conditions that flows take after `expect` as well as after `wait`.
func Expectations() Grammar { return phrasesWith(Finds).after("wait ") }

// phrasesWith gathers the phrases of the verbs that have all of the traits.
func phrasesWith(traits Trait) Grammar {
	phrases := Grammar{}
	for _, verb := range verbs {
		if verb.traits&traits == traits {
			maps.Copy(phrases, verb.phrases)
		}
	}
	return phrases
}

// after turns the phrases that have a prefix into a grammar of the single words that can follow it.
func (g Grammar) after(prefix string) Grammar {
	next := Grammar{}
	for phrase := range g {
		rest, matches := strings.CutPrefix(phrase, prefix)
		if word := firstWord(rest); matches && next[word] == nil {
			next[word] = g.reader(prefix + word)
		}
	}
	return next
}

// reader reads what follows some words, which may be a whole phrase, the start of longer ones, or both.
func (g Grammar) reader(words string) Reader {
	whole, longer := g[words], g.after(words+" ")
	what := "a " + words + " verb"
	if words == "wait" {
		what = "something to wait for"
	}
	return func(w *Words) []Step {
		next := strings.ToLower(w.peek())
		// A word after `wait` is a misspelt condition, and not a bad time.
		misspelt := words == "wait" && next != "" && next[0] != '-' && !startsWithDigit(next)
		if whole == nil || longer[next] != nil || misspelt {
			return OneOf(what, longer)(w)
		}
		return whole(w)
	}
}

func firstWord(text string) string {
	word, _, _ := strings.Cut(text, " ")
	return word
}
