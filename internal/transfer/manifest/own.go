package manifest

import (
	"path"
	"slices"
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
	return slices.ContainsFunc([]string{OwnManifest, OwnLabel, OwnWrapper}, func(own string) bool {
		return name == own || path.Dir(name) == OwnFolder && strings.HasPrefix(path.Base(name), "."+path.Base(own)+".")
	})
}
