package store

import (
	"cmp"
	"os"
	"path/filepath"

	"deckhand/internal/host/disk"
)

// OtherTool is a program whose pairings and projects we take over. We read its files and never write them.
type OtherTool struct{ Name, homeVariable string }

// The other tools. Both keep their state in ~/.config on every system.
var (
	GlitchlessDeck = OtherTool{"glitchless-deck", "GLITCHLESS_DECK_HOME"}
	DeckDelivery   = OtherTool{"deck-delivery", "DECK_DELIVERY_HOME"}
)

// Path is that of one of the tool's files, or "" if the tool can have no folder.
func (t OtherTool) Path(name string) string {
	dir := cmp.Or(os.Getenv(t.homeVariable), disk.InHome(".config", t.Name))
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}

// Read decodes a JSON file. It is false for a damaged file as for a missing one: neither may stop deckhand.
func (t OtherTool) Read(name string, into any) bool { return disk.ReadJSON(t.Path(name), into) == nil }
