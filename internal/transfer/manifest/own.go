package manifest

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// OwnFolder is the top-level name that deckhand keeps for itself in a game's folder.
const OwnFolder = ".deckhand"

// The files that a send writes there.
const (
	OwnManifest = OwnFolder + "/manifest"
	OwnLabel    = OwnFolder + "/sent.json"
	OwnWrapper  = OwnFolder + "/run.sh"
)

// IsOwnFile reports whether a path is one of those, or a temporary file that a cut write of one left.
func IsOwnFile(name string) bool {
	return path.Dir(name) == OwnFolder && slices.ContainsFunc([]string{OwnManifest, OwnLabel, OwnWrapper}, func(own string) bool {
		number, temporary := strings.CutPrefix(name, OwnFolder+"/."+path.Base(own)+".")
		_, err := strconv.ParseUint(number, 10, 32)
		return name == own || temporary && err == nil
	})
}
