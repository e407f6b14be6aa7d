package manifest

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Patterns name files as .gitignore does, without negation.
type Patterns []string

// Cover reports whether a path is matched, by its own name or that of a folder above it.
func (p Patterns) Cover(name string, folder bool) bool {
	for ; len(p) > 0 && name != "." && name != "/"; name, folder = path.Dir(name), true {
		if p.Match(name, folder) {
			return true
		}
	}
	return false
}

// Match is Cover for a walk, which has already checked the folders above the name.
func (p Patterns) Match(name string, folder bool) bool {
	base := path.Base(name)
	return slices.ContainsFunc(p, func(pattern string) bool {
		pattern, onlyFolders := strings.CutSuffix(pattern, "/")
		if onlyFolders && !folder {
			return false
		}
		if !strings.Contains(pattern, "/") {
			return doublestar.MatchUnvalidated(pattern, base)
		}
		return doublestar.MatchUnvalidated(strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/"), name)
	})
}
