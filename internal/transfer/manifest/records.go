package manifest

import (
	"encoding/binary"
	"io/fs"
	"slices"
)

// A send reads and writes whole manifests, which with gob takes most of the time of a small change to a large build.
// So the entries are stored by hand: three counts, every path and link target, and then a record for each entry.
const (
	programFlag = 1 << iota
	hashedFlag
	settledFlag
	ownChunkFlag // its one chunk is the whole file, and is not stored
)

func (m Manifest) appendRecords(data []byte) []byte {
	var names, chunks int
	for i := range m {
		names += len(m[i].Path) + len(m[i].Target)
		chunks += len(m[i].Chunks)
	}
	const usualRecord, chunkRecord = 56, 19
	data = slices.Grow(data, 64+names+len(m)*usualRecord+max(0, chunks-len(m))*chunkRecord)
	for _, count := range []int{len(m), chunks, names} {
		data = binary.AppendUvarint(data, uint64(count))
	}
	for i := range m {
		data = append(append(data, m[i].Path...), m[i].Target...)
	}
	for i := range m {
		data = m[i].appendRecord(data)
	}
	return data
}

func (e *Entry) appendRecord(data []byte) []byte {
	ownChunk := len(e.Chunks) == 1 && e.Chunks[0].Sum == e.Sum && int64(e.Chunks[0].Size) == e.Size
	flags := flagIf(e.Program, programFlag) | flagIf(e.Hashed, hashedFlag) |
		flagIf(e.Settled, settledFlag) | flagIf(ownChunk, ownChunkFlag)
	for _, number := range [...]uint64{
		uint64(e.Kind), flags, uint64(len(e.Path)), uint64(len(e.Target)), uint64(e.Perm),
		uint64(e.Size), e.Stamp.Inode, uint64(len(e.Chunks)),
	} {
		data = binary.AppendUvarint(data, number)
	}
	data = binary.LittleEndian.AppendUint64(data, uint64(e.Stamp.Modified))
	data = binary.LittleEndian.AppendUint64(data, uint64(e.Stamp.Changed))
	data = appendHash(data, e.Sum)
	if !ownChunk {
		for _, chunk := range e.Chunks {
			data = binary.AppendUvarint(appendHash(data, chunk.Sum), uint64(chunk.Size))
		}
	}
	return data
}

func flagIf(set bool, flag uint64) uint64 {
	if set {
		return flag
	}
	return 0
}

func decodeRecords(data []byte) (Manifest, error) {
	r := recordReader{data: data}
	entries, chunks, names := r.number(), r.number(), r.number()
	if max(entries, chunks, names) > uint64(len(r.data)) {
		return nil, ErrDamaged
	}
	r.names, r.data, r.chunks = string(r.data[:names]), r.data[names:], make([]Chunk, chunks)
	m := make(Manifest, entries)
	for i := range m {
		r.record(&m[i])
	}
	if r.short {
		return nil, ErrDamaged
	}
	return m, nil
}

// recordReader hands out pieces of one string and one slice of chunks, which spares two allocations an entry.
type recordReader struct {
	data   []byte
	names  string
	chunks []Chunk
	short  bool // something asked for more than was left
}

func (r *recordReader) record(e *Entry) {
	e.Kind = Kind(r.number())
	flags := r.number()
	e.Program, e.Hashed, e.Settled = flags&programFlag != 0, flags&hashedFlag != 0, flags&settledFlag != 0
	e.Path, e.Target = r.name(), r.name()
	e.Perm, e.Size, e.Stamp.Inode = fs.FileMode(r.number()), int64(r.number()), r.number()
	if count := r.length(len(r.chunks)); count > 0 {
		e.Chunks, r.chunks = r.chunks[:count:count], r.chunks[count:]
	}
	e.Stamp.Modified, e.Stamp.Changed = int64(r.word()), int64(r.word())
	e.Sum = r.hash()
	for i := range e.Chunks {
		if flags&ownChunkFlag != 0 {
			e.Chunks[i] = Chunk{Sum: e.Sum, Size: uint32(e.Size)}
		} else {
			e.Chunks[i] = Chunk{Sum: r.hash(), Size: uint32(r.number())}
		}
	}
}

func (r *recordReader) number() uint64 {
	number, size := binary.Uvarint(r.data)
	if size <= 0 {
		r.short = true
		return 0
	}
	r.data = r.data[size:]
	return number
}

func (r *recordReader) length(left int) int {
	length := r.number()
	if length > uint64(left) {
		r.short = true
		return 0
	}
	return int(length)
}

func (r *recordReader) name() (name string) {
	length := r.length(len(r.names))
	name, r.names = r.names[:length], r.names[length:]
	return name
}

func (r *recordReader) word() (word uint64) {
	if len(r.data) < 8 {
		r.short = true
		return 0
	}
	word, r.data = binary.LittleEndian.Uint64(r.data), r.data[8:]
	return word
}

func (r *recordReader) hash() Hash { return Hash{Hi: r.word(), Lo: r.word()} }
