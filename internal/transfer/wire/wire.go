// Package wire is the conversation between the two ends of a transfer.
//
//	sender                         receiver
//	Opening                   ->
//	                          <-   Holding (the end, if it is that build)
//	the pages that it lacks   ->
//	                          <-   []int: the large files that it has no copy of
//	their chunks, if any      ->
//	                          <-   []Run: the chunks that it has no copy of
//	their bytes, in order     ->
//	bool: still the same build ->
//	                          <-   []Run: the chunks whose copies proved wrong
//	their bytes, if any       ->
//
// Values travel as gob. What the sender says is compressed.
package wire

import "deckhand/internal/transfer/manifest"

// Opening names the build.
type Opening struct {
	Digest  manifest.Hash
	Exclude manifest.Patterns // what they cover is the game's own, even if we once sent it
	Revision
}

// Revision is the state of the sources that a build was made from, as far as that is known.
type Revision struct {
	Commit string
	Dirty  bool
	Debug  bool // they were made into the engine's debug build
}

// Run is consecutive chunks of one entry.
type Run struct {
	Entry, First, Count int
}

// Summary is what a transfer did.
type Summary struct {
	Replaced bool     `json:"replaced"`           // false if the Deck had this very build
	Total    int64    `json:"total"`              // bytes in the build
	Sent     int64    `json:"sent"`               // those of them that had to travel
	Wire     int64    `json:"wire"`               // bytes on the link, compressed, listings included
	Files    int      `json:"files"`              // files that are new or changed
	Removed  int      `json:"removed"`            // files that the build no longer has
	Carried  int      `json:"carried"`            // files that the game made, still in its folder
	Aside    []string `json:"aside,omitempty"`    // files in the build's way that we did not write
	AsideIn  string   `json:"aside_in,omitempty"` // the folder on the Deck that holds those
}
