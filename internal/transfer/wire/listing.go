package wire

import (
	"encoding/gob"
	"slices"

	"github.com/zeebo/xxh3"

	"deckhand/internal/transfer/manifest"
)

// Holding is what the receiver has: the very build, or else pages of a listing that need not travel.
type Holding struct {
	Same  bool
	Pages []manifest.Hash
}

// page is a stretch of the listing: its entries, or with none the index of one that is held.
type page struct {
	Entries manifest.Manifest
	Held    int
}

// paginate cuts at names, not at counts, so that a new file changes one page alone.
func paginate(m manifest.Manifest) (pages []manifest.Manifest) {
	const meanLength = 64
	start := 0
	for i := range m {
		if xxh3.HashString(m[i].Path)%meanLength == 0 || i == len(m)-1 {
			pages = append(pages, m[start:i+1])
			start = i + 1
		}
	}
	return pages
}

// Offer describes the build that the receiver has, so that pages of the listing that are the same need not travel.
func Offer(held manifest.Manifest) (offer Holding) {
	for _, entries := range paginate(held) {
		offer.Pages = append(offer.Pages, entries.Digest())
	}
	return offer
}

// WriteListing names every entry of a build.
func WriteListing(to *gob.Encoder, build manifest.Manifest, offer Holding) error {
	held := map[manifest.Hash]int{}
	for i, digest := range offer.Pages {
		held[digest] = i
	}
	err := to.Encode(len(build))
	for _, entries := range paginate(build) {
		index, found := held[entries.Digest()]
		next := page{Held: index}
		if !found {
			next.Entries = appendListed(nil, entries)
		}
		if err == nil {
			err = to.Encode(next)
		}
	}
	return err
}

// ReadListing reads what WriteListing wrote, given what was offered.
func ReadListing(from *gob.Decoder, held manifest.Manifest) (manifest.Manifest, error) {
	var count int
	if err := from.Decode(&count); err != nil {
		return nil, err
	}
	build, offered := make(manifest.Manifest, 0, count), paginate(held)
	for len(build) < count {
		var next page
		if err := from.Decode(&next); err != nil {
			return nil, err
		}
		if next.Entries == nil {
			next.Entries = offered[next.Held]
		}
		build = appendListed(build, next.Entries)
	}
	return build, nil
}

// A file with no more chunks than this is listed with them, so that edits to small files spare a round trip.
const fewChunks = 8

// appendListed leaves out what only an entry's own machine needs, and the chunks that can be derived or asked for.
func appendListed(to, entries manifest.Manifest) manifest.Manifest {
	to = slices.Grow(to, len(entries))
	for _, e := range entries {
		if e.Size <= manifest.MinChunk || len(e.Chunks) > fewChunks {
			e.Chunks = nil
		}
		to = append(to, manifest.Entry{
			Path: e.Path, Kind: e.Kind, Target: e.Target, Size: e.Size,
			Sum: e.Sum, Chunks: e.Chunks, Program: e.Program, Hashed: e.Hashed,
		})
	}
	return to
}
