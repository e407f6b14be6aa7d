//go:build linux

package claude

import "slices"

// indication is what the footer's "/rc" says of the link. A link that dies may show nowhere else.
type indication int

const (
	noIndicator indication = iota
	linkUnsaid             // a bare "/rc", which is the short form of "/rc active"
	linkUp
	linkDown
)

var indicatorText = lazily(`(?:^|[ ·])/rc *(active|failed|reconnecting|connecting| ·|$)`)

// indicator looks only under the prompt's box, as the conversation above it can say anything.
func (s screen) indicator() (shows indication, line string) {
	for _, l := range slices.Backward(s) {
		if l.rule {
			return shows, line
		}
		if match := indicatorText().FindStringSubmatch(l.text); match != nil {
			shows, line = indicated(match[1]), l.words()
		}
	}
	return noIndicator, ""
}

func indicated(word string) indication {
	switch word {
	case "active":
		return linkUp
	case "failed", "reconnecting", "connecting":
		return linkDown
	}
	return linkUnsaid
}
