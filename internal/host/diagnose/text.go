package diagnose

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// Text is the checkup for a terminal.
func (c Checkup) Text() string {
	var text strings.Builder
	sayf := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	titles := map[string]string{AreaLink: "The link", AreaCapabilities: "What deckhand can do there", AreaSteam: "Steam"}
	if c.Deck != nil {
		titles[AreaLink] += " to " + c.Deck.Name
	}
	for i, finding := range c.Findings {
		if i == 0 {
			sayf("%s", titles[finding.Area])
		} else if finding.Area != c.Findings[i-1].Area {
			sayf("\n%s", titles[finding.Area])
		}
		level := string(finding.Level)
		if finding.Level == Problem || finding.Level == Warning {
			level = strings.ToUpper(level)
		}
		sayf("  %-7s  %s", level, finding.Summary)
		if finding.Level != OK {
			for _, evidence := range finding.Evidence {
				sayf("%11s- %s", "", evidence)
			}
			if i > 0 && finding.Remedy == c.Findings[i-1].Remedy {
				finding.Remedy = "The same."
			}
			sayf("%11sTo do: %s", "", finding.Remedy)
		}
	}
	sayf("\n%s, %s.", english.Plural(c.Problems, "problem", ""), english.Plural(c.Warnings, "warning", ""))
	if c.Bundle != "" {
		sayf("Wrote %s. Names, ids and tokens are replaced in it; look through it before you share it.", c.Bundle)
	}
	return text.String()
}
