//go:build linux

package claude

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"deckhand/internal/fault"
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
	return line{strings.TrimRight(strings.Map(func(r rune) rune {
		if r >= '─' && r <= '▟' || r == '\u00a0' {
			return ' '
		}
		return r
	}, text), " "), link, strings.Contains(text, "────")}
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
	return slices.ContainsFunc(s, func(l line) bool { return strings.Contains(squeeze(l.text), squeeze(phrase)) })
}

// squeeze keeps only the letters, in lower case: spaces are cursor moves, and do not always survive.
func squeeze(text string) string {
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
		secret = strings.Contains(l.text, "/oauth/") || strings.Contains(squeeze(l.text), codePrompt) || secret && len(strings.Fields(l.text)) == 1
		if !secret && l.text != "" {
			texts = append(texts, l.words())
		}
	}
	return strings.Join(texts[max(0, len(texts)-12):], "\n")
}

func (l line) words() string { return strings.Join(strings.Fields(l.text), " ") }

const sessionURL = "https://claude.ai/code/"

var (
	sessionLink = lazily(`https://claude\.ai/code/session_[A-Za-z0-9_-]+`)
	phraseBreak = lazily(`  +|·|: `)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// news is the last thing that the screen says about Remote Control.
type news struct {
	link      string
	announced bool         // Claude Code says that it is connected; a link alone may be part of the conversation
	dropped   bool         // it says that it is not
	refusal   *fault.Error // it says why it cannot be
}

func (s screen) news() (latest news) {
	for i, l := range s {
		connected := l.says("remote control is active", "remote control active", "remote control connected", "remote control reconnected", "rc active")
		if link := sessionLink().FindString(l.link + " " + l.text); link != "" {
			introduced := s[max(0, i-2) : i+1].mentions("remote control")
			if introduced || !latest.announced {
				latest = news{link: link, announced: introduced || connected}
			}
		} else if connected {
			latest = news{link: latest.link, announced: true}
		}
		if l.says("remote control disconnected", "remote control failed", "remote control reconnecting", "remote credentials fetch failed") {
			latest = news{dropped: true}
		}
		if refusal := l.refusal(); refusal != nil {
			latest = news{dropped: true, refusal: refusal}
		}
	}
	return latest
}

// says reports whether the line, or a part that stands alone in it, begins with a phrase.
func (l line) says(phrases ...string) bool {
	if l.text == "" || strings.IndexAny(strings.TrimSpace(l.text), "❯>") == 0 { // the owner's own words
		return false
	}
	return slices.ContainsFunc(phraseBreak().Split(l.text, -1), func(part string) bool {
		part = squeeze(part)
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.HasPrefix(part, squeeze(phrase)) })
	})
}

func (l line) refusal() *fault.Error {
	ineligible := func(remedy string) *fault.Error {
		notice := l.words()
		return fault.New(fault.ClaudeNotEligible, "%s", notice[max(0, strings.Index(notice, "Remote")):]).Fix("%s", remedy)
	}
	switch {
	case l.says("remote control requires a claude.ai subscription", "remote control requires a full-scope login token"):
		return ineligible("Sign in with a claude.ai account that has a Pro, Max, Team or Enterprise plan.")
	case l.says("remote control requires feature-flag evaluation"):
		return ineligible("Unset DISABLE_TELEMETRY, DO_NOT_TRACK, DISABLE_GROWTHBOOK and CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC, also in ~/.claude/settings.json.")
	case l.says("remote control isn't enabled for this account", "remote control is not yet enabled", "remote control is not enabled"):
		return ineligible("Check the account's plan, then sign in again.")
	case l.says("remote control is only available via api.anthropic.com"):
		return ineligible("Take ANTHROPIC_BASE_URL, and any CLAUDE_CODE_USE_ setting for another provider, out of ~/.claude/settings.json.")
	case l.says("remote control is disabled by your organization"):
		return ineligible("Ask an owner of your organization to allow Remote Control.")
	case l.says("please run /login", "run /login"):
		return signedOut()
	case l.says("no conversation found with session id"):
		return fault.New(fault.NoSession, "Claude Code no longer has that conversation").Fix("Start a new session.")
	}
	return nil
}
