//go:build linux

package receiver

import (
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"deckhand/internal/transfer/manifest"
	"deckhand/internal/transfer/wire"
)

// plan says where each part of the new build comes from.
type plan struct {
	links  []link                   // files that the Deck has whole
	writes []*manifest.Entry        // files to put together from chunks
	places map[manifest.Hash]place  // where each of those chunks is, or will first be
	linked []bool                   // for each live entry
	useful map[*manifest.Entry]bool // the leftovers that are of any use

	fromCache          bool
	readNow, readLater []*manifest.Entry // live files whose stamps are not evidence enough

	mutex sync.Mutex
	wrong []copied
}

// source is a file on the Deck's disk.
type source struct {
	root string
	*manifest.Entry
}

func (s source) path() string { return filepath.Join(s.root, s.Path) }

type link struct {
	from  source
	to    *manifest.Entry
	index int // of to
}

type place struct {
	source
	offset int64
}

// negotiate learns what the build holds and asks for the chunks that the Deck lacks.
func (t *transfer) negotiate(ctx context.Context, held manifest.Manifest) (*plan, error) {
	var err error
	if t.wanted, err = wire.ReadListing(t.decoder, held); err != nil {
		return nil, err
	}
	if err := validate(t.wanted); err != nil {
		return nil, err
	}
	p := &plan{places: map[manifest.Hash]place{}, linked: make([]bool, len(t.live)), useful: map[*manifest.Entry]bool{}}
	written := t.planLinks(p)
	if err := t.askForChunks(written); err != nil {
		return nil, err
	}
	runs := t.planChunks(p, written)
	if err := t.dropUnusedLeftovers(p); err != nil {
		return nil, err
	}
	if err := t.checkSpace(ctx, p); err != nil {
		return nil, err
	}
	return p, t.encoder.Encode(runs)
}

// validate makes sure that every entry lies in a real folder of the build.
func validate(wanted manifest.Manifest) error {
	var sound string // the last folder that was found
	for i := range wanted {
		name := wanted[i].Path
		parent := manifest.Parent(name)
		if parent != sound && parent != "" {
			if folder := wanted.Find(parent); folder != nil && folder.Kind == manifest.Folder {
				sound = parent
			}
		}
		base := manifest.Base(name)
		if base == "" || base == "." || base == ".." || base != name && (parent == "" || parent != sound) {
			return fmt.Errorf("%q lies outside the build", name)
		}
	}
	return nil
}

// sources yields every file whose content is known: the live ones but those marked in
// except, which may be nil, and then the latest leftovers first.
func (t *transfer) sources(except []bool) iter.Seq[source] {
	return func(yield func(source) bool) {
		for i := range t.live {
			if t.live[i].Hashed && (except == nil || !except[i]) && !yield(source{t.Live, &t.live[i]}) {
				return
			}
		}
		for i := range slices.Backward(t.leftovers) {
			if t.leftovers[i].Hashed && !yield(source{t.Stage, &t.leftovers[i]}) {
				return
			}
		}
	}
}

// planLinks finds the files that the Deck has whole, and returns the indices of the rest.
func (t *transfer) planLinks(p *plan) (written []int) {
	addLink := func(from source, i int) {
		to := &t.wanted[i]
		to.Chunks = from.Chunks
		p.links = append(p.links, link{from, to, i})
	}
	live := t.live.Cursor()
	p.links = make([]link, 0, min(len(t.live), len(t.wanted)))
	for i := range t.wanted {
		want := &t.wanted[i]
		have, found := live.Index(want.Path)
		if want.Kind != manifest.File {
			continue
		}
		t.summary.Total += want.Size
		if found && t.live[have].SameContent(want) {
			addLink(source{t.Live, &t.live[have]}, i)
			p.linked[have] = true
		} else {
			written = append(written, i)
		}
	}
	t.summary.Files = len(written)

	// A file is linked under one name only, or the game would change both by writing to one.
	spare := map[manifest.Hash]source{}
	for from := range t.sources(p.linked) {
		if _, taken := spare[from.Sum]; !taken && (from.root == t.Stage || from.SameContent(t.ours(from.Entry))) {
			spare[from.Sum] = from
		}
	}
	return slices.DeleteFunc(written, func(i int) bool {
		from, found := spare[t.wanted[i].Sum]
		if !found {
			return false
		}
		addLink(from, i)
		delete(spare, from.Sum)
		if from.root == t.Stage {
			p.useful[from.Entry] = true
		} else {
			have, _ := t.live.Index(from.Path)
			p.linked[have] = true
		}
		return true
	})
}

func (t *transfer) askForChunks(written []int) error {
	var lacking []int
	for _, i := range written {
		switch want := &t.wanted[i]; {
		case want.Size == 0 || want.Chunks != nil:
		case want.Size <= manifest.MinChunk:
			want.Chunks = []manifest.Chunk{{Sum: want.Sum, Size: uint32(want.Size)}}
		default:
			lacking = append(lacking, i)
		}
	}
	if err := t.encoder.Encode(lacking); err != nil || len(lacking) == 0 {
		return err
	}
	var chunks [][]manifest.Chunk
	if err := t.decoder.Decode(&chunks); err != nil {
		return err
	}
	for n, i := range lacking {
		t.wanted[i].Chunks = chunks[n]
	}
	return nil
}

// planChunks finds each chunk on the Deck, or else asks for it, once.
func (t *transfer) planChunks(p *plan, written []int) (runs []wire.Run) {
	for _, i := range written {
		for _, chunk := range t.wanted[i].Chunks {
			p.places[chunk.Sum] = place{}
		}
	}
	locate := func(in source, found func(chunk int)) {
		var offset int64
		for n, chunk := range in.Chunks {
			if at, needed := p.places[chunk.Sum]; needed && at.Entry == nil {
				p.places[chunk.Sum] = place{in, offset}
				found(n)
			}
			offset += int64(chunk.Size)
		}
	}
	for from := range t.sources(nil) {
		locate(from, func(int) {
			if from.root == t.Stage {
				p.useful[from.Entry] = true
			}
		})
	}
	for _, folder := range t.Similar {
		files, _ := Sent(folder) // a chunk that has changed since is found out as it is copied
		for i := range files {
			locate(source{folder, &files[i]}, func(int) {})
		}
	}
	next := t.next()
	for _, i := range written {
		want := &t.wanted[i]
		p.writes = append(p.writes, want)
		locate(source{next, want}, func(n int) {
			t.summary.Sent += int64(want.Chunks[n].Size)
			if last := len(runs) - 1; last >= 0 && runs[last].Entry == i && runs[last].First+runs[last].Count == n {
				runs[last].Count++
			} else {
				runs = append(runs, wire.Run{Entry: i, First: n, Count: 1})
			}
		})
	}
	return runs
}

// dropUnusedLeftovers keeps repeated cuts from filling the disk.
func (t *transfer) dropUnusedLeftovers(p *plan) error {
	for i := range t.leftovers {
		if e := &t.leftovers[i]; e.Kind == manifest.File && !p.useful[e] {
			if err := os.Remove(filepath.Join(t.Stage, e.Path)); err != nil {
				return err
			}
			e.Size = 0
		}
	}
	return nil
}
