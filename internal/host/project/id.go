package project

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"deckhand/internal/fault"
	"deckhand/internal/lazy"
)

// maxID leaves room for the suffixes of the files that are named after a game.
const maxID = 128

var (
	idForm      = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_.]+$`)
	reservedIDs = []string{"steam", "steamdeckard", "steamvr", "steamvrdeckard"}
)

// ValidID reports whether Steam accepts id as a game's name. The remedy suggests one that it does.
func ValidID(id string) error {
	why := idProblem(id)
	if why == "" {
		return nil
	}
	return fault.New(fault.BadProject, "the id %q %s", id, why).Fix("Use an id such as %q.", idFrom(id))
}

func idProblem(id string) string {
	switch {
	case !idForm().MatchString(id):
		return "is not one that Steam takes: two or more of A-Z, a-z, 0-9, _ and ., starting with a letter or _"
	case len(id) > maxID:
		return "is too long"
	case slices.Contains(reservedIDs, strings.ToLower(id)):
		return "is reserved for Steam itself"
	case strings.HasSuffix(id, "_measure"):
		return "ends in _measure, which is reserved for the library entries that glitchless-deck measures with"
	}
	return ""
}

// idFrom makes a valid id of any name: "café racer 2" gives "CafeRacer2".
func idFrom(name string) string {
	unaccented := regexp.MustCompile(`\p{Mn}`).ReplaceAllString(norm.NFD.String(name), "")
	var words string
	for _, word := range regexp.MustCompile(`[A-Za-z0-9]+`).FindAllString(unaccented, -1) {
		words += strings.ToUpper(word[:1]) + word[1:]
	}
	if regexp.MustCompile(`[^\P{L}\p{Latin}]`).MatchString(name) { // or games named in other alphabets would share an id
		words = cmp.Or(words, "Game") + fmt.Sprintf("%06x", crc32.ChecksumIEEE([]byte(unaccented))>>8)
	}
	words = words[:min(len(words), maxID-len("Game"))]
	switch {
	case words == "":
		return "MyGame"
	case idProblem(words) != "":
		return "Game" + words
	}
	return words
}
