// Package preflight catches a build that cannot work before any of it is sent.
package preflight

import (
	"deckhand/internal/host/project"
)

// The kinds of start file.
const (
	ELF    = "elf"
	PE     = "pe"
	Script = "script"
	Page   = "web"
)

// Check looks at the build's folder and its start file, and returns the kind of start file.
func Check(game project.Game) (kind string, err error) {
	if err := CheckFolder(game); err != nil {
		return "", err
	}
	if err := checkContent(game); err != nil {
		return "", err
	}
	return checkStart(game)
}
