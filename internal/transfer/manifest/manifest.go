// Package manifest describes a folder by its content. Both ends of a transfer
// make one the same way, and keep it so that they need not read a file again.
package manifest

import (
	"encoding/binary"
	"io/fs"
	"slices"
	"sort"
	"strings"

	"github.com/zeebo/xxh3"
)

// Hash identifies content. It guards against accidents, not forgery: ssh does that.
type Hash = xxh3.Uint128

// Kind is what a path holds.
type Kind uint8

// The kinds of entry.
const (
	Folder Kind = iota
	File
	Link
	Special // a FIFO, socket or device
)

// Entry is one path.
type Entry struct {
	Path    string // relative, with slashes, byte for byte as on disk
	Target  string // of a Link
	Size    int64  // of a File
	Sum     Hash   // of a File's chunks
	Chunks  []Chunk
	Stamp   Stamp
	Perm    fs.FileMode
	Kind    Kind
	Program bool // the content is executable, whatever Perm says
	Hashed  bool // Sum, Chunks and Program are set
	Settled bool // any later write will change Stamp
}

// SameContent reports whether two entries are known to hold the same thing.
func (e *Entry) SameContent(other *Entry) bool {
	if e == nil || other == nil || e.Kind != other.Kind {
		return false
	}
	if e.Kind == File {
		return e.Hashed && other.Hashed && e.Sum == other.Sum && e.Size == other.Size
	}
	return e.Target == other.Target
}

// SameStamp reports whether two descriptions of a path say that nothing has happened to it.
func (e *Entry) SameStamp(other *Entry) bool {
	return e.Kind == other.Kind && e.Target == other.Target && e.Size == other.Size && e.Stamp == other.Stamp
}

// Manifest is a folder's entries in order of Path, so that a folder precedes what it holds.
type Manifest []Entry

// Sort puts the entries in order.
func (m Manifest) Sort() {
	slices.SortFunc(m, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
}

// Index returns where path is.
func (m Manifest) Index(path string) (i int, found bool) {
	// Package slices would copy each entry that it compares.
	i = sort.Search(len(m), func(i int) bool { return m[i].Path >= path })
	return i, i < len(m) && m[i].Path == path
}

// Find returns the entry at path, or nil.
func (m Manifest) Find(path string) *Entry {
	i, found := m.Index(path)
	if !found {
		return nil
	}
	return &m[i]
}

// Size adds up the files.
func (m Manifest) Size() (total int64) {
	for i := range m {
		total += m[i].Size
	}
	return total
}

// Digest identifies the whole folder by names and content, not times or modes.
func (m Manifest) Digest() Hash {
	var digest xxh3.Hasher
	const batch = 4 << 10 // hashing a few bytes at a time is slow
	record := make([]byte, 0, batch+512)
	for i := range m {
		e := &m[i]
		record = append(record, byte(e.Kind))
		record = append(append(record, e.Path...), 0)
		record = append(append(record, e.Target...), 0)
		record = binary.LittleEndian.AppendUint64(record, uint64(e.Size))
		if record = appendHash(record, e.Sum); len(record) > batch {
			_, _ = digest.Write(record)
			record = record[:0]
		}
	}
	_, _ = digest.Write(record)
	return digest.Sum128()
}

func appendHash(to []byte, hash Hash) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(to, hash.Hi), hash.Lo)
}
