//go:build linux

package claude

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/lazy"
)

const codePrompt = "pastecodehere"

var (
	menuLine   = lazy.Regexp(`^( *(?:([❯>]) *)?)(\d+\. *)?(.*)$`)
	signInLink = lazy.Regexp(`https://[^\s"]+/oauth/[^\s"]+`)
)

// question is recognised by its shape, not its words, so that a new version's questions reach the owner too.
type question struct {
	api.Question
	cursor int      // in a menu, the option that Enter would choose
	typed  []string // else what to type for each option
}

// question returns what waits for an answer at the bottom of the screen, or nil.
func (s screen) question() *question {
	if len(s) == 0 {
		return nil
	}
	q := &question{}
	last := s[len(s)-1].text
	switch {
	case s.bottom(3).mentions(codePrompt) && s.signInURL() != "":
		q.Text = "Open this link, sign in, and enter the code that the page gives you."
		q.URL = s.signInURL()
	case strings.HasSuffix(strings.ToLower(strings.TrimRight(last, ": ")), "(y/n)"):
		q.Text = s.lastParagraph()
		q.Options, q.typed = []string{"Yes", "No"}, []string{"y", "n"}
	case s.bottom(1).mentions("press enter to"):
		q.Text = s[:len(s)-1].lastParagraph()
		q.Options, q.typed = []string{"Continue"}, []string{""}
	default:
		if q = s.menu(); q == nil {
			return nil
		}
	}
	q.ID = fmt.Sprintf("%08x", uint32(xxh3.HashString(fmt.Sprint(q.Question))))
	return q
}

// signInURL joins up an address that runs over several lines.
func (s screen) signInURL() string {
	for i, l := range slices.Backward(s) {
		if signInLink().MatchString(l.link) {
			return l.link
		}
		if url := signInLink().FindString(l.text); url != "" {
			for _, next := range s[i+1:] {
				rest := strings.TrimSpace(next.text)
				if len(l.text) <= columns-10 || strings.Contains(rest, " ") {
					break
				}
				url += rest
				l = next
			}
			return url
		}
	}
	return ""
}

type menuItem struct {
	column            int
	pointed, numbered bool
	label             string
}

func (l line) item() menuItem {
	parts := menuLine().FindStringSubmatch(l.text)
	return menuItem{utf8.RuneCountInString(parts[1]), parts[2] != "", parts[3] != "", line{text: parts[4]}.words()}
}

// menu reads the options that line up with the last pointer. Claude Code's prompt has that pointer too, but
// neither numbers nor a line about Enter.
func (s screen) menu() *question {
	at := len(s) - 1
	for at >= 0 && !s[at].item().pointed {
		at--
	}
	if at < 0 {
		return nil
	}
	pointed := s[at].item()
	if !pointed.numbered && !s[at:].mentions("enter to confirm") {
		return nil
	}
	// Options are in one block, with their descriptions set further in. Numbered ones may have gaps.
	options := func(step int) (found []int) {
		for i := at + step; i >= 0 && i < len(s); i += step {
			switch item := s[i].item(); {
			case item.label != "" && item.column == pointed.column && item.numbered == pointed.numbered:
				found = append(found, i)
			case item.column <= pointed.column && (item.label != "" || !pointed.numbered):
				return found
			}
		}
		return found
	}
	above := options(-1)
	lines := slices.Sorted(slices.Values(slices.Concat(above, []int{at}, options(1))))
	if len(lines) < 2 || s[at:].linkNotice() != (linkNotice{}) { // an answered menu stays on the screen
		return nil
	}
	q := &question{Question: api.Question{Text: s[:lines[0]].lastParagraph()}, cursor: len(above)}
	for _, i := range lines {
		q.Options = append(q.Options, strings.TrimRight(s[i].item().label, " ✔"))
	}
	return q
}

// lastParagraph is the last block that has words, with the lines that were wrapped joined up.
func (s screen) lastParagraph() string {
	s = s.trimmed()
	for i, l := range slices.Backward(s) {
		if l.rule && l.text == "" {
			s = s[i:]
			break
		}
	}
	var text strings.Builder
	for _, l := range s.bottom(10) {
		if !strings.ContainsFunc(l.text, unicode.IsLetter) {
			continue
		}
		text.WriteString(l.words())
		if utf8.RuneCountInString(l.text) > columns-20 {
			text.WriteString(" ")
		} else {
			text.WriteString("\n")
		}
	}
	return strings.TrimSpace(text.String())
}

// choice finds the option that an answer means, by its number or the start of its words.
func (q *question) choice(answer string) (int, error) {
	if n, err := strconv.Atoi(answer); err == nil && n >= 1 && n <= len(q.Options) {
		return n - 1, nil
	}
	var fits []int
	for i, option := range q.Options {
		if answer != "" && strings.HasPrefix(strings.ToLower(option), strings.ToLower(answer)) {
			fits = append(fits, i)
		}
	}
	if len(fits) != 1 {
		return 0, fault.New(fault.Usage, "that does not name one of the options: %s", strings.Join(q.Options, "; ")).
			Fix("Answer with a number from 1 to %d.", len(q.Options))
	}
	return fits[0], nil
}

func noQuestion() error {
	return fault.New(fault.NoQuestion, "Claude Code is not asking that now").
		Fix("See where it stands with `deckhand claude status`.")
}
