//go:build linux

package claude

import (
	"slices"
	"strings"

	"deckhand/internal/fault"
	"deckhand/internal/lazy"
)

const sessionURL = "https://claude.ai/code/"

var (
	sessionLink = lazy.Regexp(`https://claude\.ai/code/session_[A-Za-z0-9_-]+`)
	phraseBreak = lazy.Regexp(`  +|·|: `)
)

// linkNotice is the last thing that the screen says about Remote Control.
type linkNotice struct {
	link      string
	announced bool         // Claude Code says that it is connected; a link alone may be part of the conversation
	dropped   bool         // it says that it is not
	refusal   *fault.Error // it says why it cannot be
}

func (s screen) linkNotice() (latest linkNotice) {
	for i, l := range s {
		connected := l.startsWith("remote control is active", "remote control active", "remote control connected",
			"remote control reconnected", "rc active")
		if link := sessionLink().FindString(l.link + " " + l.text); link != "" {
			introduced := s[max(0, i-2) : i+1].mentions("remote control")
			if introduced || !latest.announced {
				latest = linkNotice{link: link, announced: introduced || connected}
			}
		} else if connected {
			latest = linkNotice{link: latest.link, announced: true}
		}
		if l.startsWith("remote control disconnected", "remote control failed", "remote control reconnecting",
			"remote credentials fetch failed") {
			latest = linkNotice{dropped: true}
		}
		if refusal := l.refusal(); refusal != nil {
			latest = linkNotice{dropped: true, refusal: refusal}
		}
	}
	return latest
}

// startsWith reports whether the line, or a part that stands alone in it, begins with a phrase.
func (l line) startsWith(phrases ...string) bool {
	if l.text == "" || strings.IndexAny(strings.TrimSpace(l.text), "❯>") == 0 { // the owner's own words
		return false
	}
	return slices.ContainsFunc(phraseBreak().Split(l.text, -1), func(part string) bool {
		part = letters(part)
		return slices.ContainsFunc(phrases, func(want string) bool { return strings.HasPrefix(part, letters(want)) })
	})
}

func (l line) refusal() *fault.Error {
	ineligible := func(remedy string) *fault.Error {
		notice := l.words()
		return fault.New(fault.ClaudeNotEligible, "%s", notice[max(0, strings.Index(notice, "Remote")):]).
			Fix("%s", remedy)
	}
	switch {
	case l.startsWith("remote control requires a claude.ai subscription",
		"remote control requires a full-scope login token"):
		return ineligible("Sign in with a claude.ai account that has a Pro, Max, Team or Enterprise plan.")
	case l.startsWith("remote control requires feature-flag evaluation"):
		return ineligible("Unset DISABLE_TELEMETRY, DO_NOT_TRACK, DISABLE_GROWTHBOOK and " +
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC, also in ~/.claude/settings.json.")
	case l.startsWith("remote control isn't enabled for this account", "remote control is not yet enabled",
		"remote control is not enabled"):
		return ineligible("Check the account's plan, then sign in again.")
	case l.startsWith("remote control is only available via api.anthropic.com"):
		return ineligible("Take ANTHROPIC_BASE_URL, and any CLAUDE_CODE_USE_ setting for another provider, " +
			"out of ~/.claude/settings.json.")
	case l.startsWith("remote control is disabled by your organization"):
		return ineligible("Ask an owner of your organization to allow Remote Control.")
	case l.startsWith("please run /login", "run /login"):
		return signedOut()
	case l.startsWith("no conversation found with session id"):
		return fault.New(fault.NoSession, "Claude Code no longer has that conversation").Fix("Start a new session.")
	}
	return nil
}

// indication is what the footer's "/rc" says of the link. A link that dies may show nowhere else.
type indication int

const (
	noIndicator  indication = iota
	linkUnstated            // a bare "/rc", which is the short form of "/rc active"
	linkUp
	linkDown
)

var indicatorText = lazy.Regexp(`(?:^|[ ·])/rc *(active|failed|reconnecting|connecting| ·|$)`)

// indicator looks only under the prompt's box, as the conversation above it can say anything.
func (s screen) indicator() (shows indication, line string) {
	for _, l := range slices.Backward(s) {
		if l.rule {
			return shows, line
		}
		match := indicatorText().FindStringSubmatch(l.text)
		if match == nil {
			continue
		}
		line = l.words()
		switch match[1] {
		case "active":
			shows = linkUp
		case "", " ·":
			shows = linkUnstated
		default:
			shows = linkDown
		}
	}
	return noIndicator, ""
}
