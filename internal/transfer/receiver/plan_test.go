//go:build linux

package receiver

import (
	"testing"

	"deckhand/internal/transfer/manifest"
)

func TestEveryEntryOfAListingLiesInARealFolder(t *testing.T) {
	for name, sound := range map[string]bool{
		"b": true, "a/b": true, "a/..b": true, "a/caf\xe9": true, `a/b\c`: true,
		"": false, ".": false, "..": false, "/b": false, "../b": false, "a/": false, "a/.": false, "a/..": false,
		"a//b": false, "a/../b": false, "missing/b": false, "file/b": false, "link/b": false,
	} {
		listing := manifest.Manifest{
			{Path: "a", Kind: manifest.Folder}, {Path: "file", Kind: manifest.File},
			{Path: "link", Kind: manifest.Link, Target: "a"}, {Path: name, Kind: manifest.File},
		}
		listing.Sort()
		if err := validate(listing); (err == nil) != sound {
			t.Errorf("%q: %v", name, err)
		}
	}
}
