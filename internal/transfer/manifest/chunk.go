package manifest

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// Chunk is a piece of a file whose end was chosen by its content, so that an
// insertion changes only the chunks around it.
type Chunk struct {
	Sum  Hash
	Size uint32
}

// Chunks average 48 KiB. These numbers and the gear table are part of the stored format.
const (
	MinChunk = 16 << 10
	MaxChunk = 256 << 10
	cutMask  = (1<<15 - 1) << 49
)

var gear = func() (table [256]uint64) {
	for i := range table {
		table[i] = xxh3.Hash([]byte{byte(i)})
	}
	return table
}()

// cut returns the length of the chunk that starts data, which holds MaxChunk
// bytes or else the rest of the file. It looks at nothing beyond the cut, so a
// chunk that was seen before can be recognised by its hash alone.
func cut(data []byte) int {
	var rolling uint64
	i := MinChunk
	for ; i+8 <= len(data); i += 8 {
		word, before := binary.LittleEndian.Uint64(data[i:]), rolling
		// Eight steps at once keep the processor busy; a hit is rare, and is found again below.
		a := rolling<<1 + gear[byte(word)]
		b := a<<1 + gear[byte(word>>8)]
		c := b<<1 + gear[byte(word>>16)]
		d := c<<1 + gear[byte(word>>24)]
		e := d<<1 + gear[byte(word>>32)]
		f := e<<1 + gear[byte(word>>40)]
		g := f<<1 + gear[byte(word>>48)]
		rolling = g<<1 + gear[byte(word>>56)]
		if a&cutMask == 0 || b&cutMask == 0 || c&cutMask == 0 || d&cutMask == 0 ||
			e&cutMask == 0 || f&cutMask == 0 || g&cutMask == 0 || rolling&cutMask == 0 {
			rolling = before
			break
		}
	}
	for ; i < len(data); i++ {
		rolling = rolling<<1 + gear[data[i]]
		if rolling&cutMask == 0 {
			return i + 1
		}
	}
	return len(data)
}

// SumOf is the hash of a file with these chunks. A file of one chunk has that chunk's.
func SumOf(chunks []Chunk) Hash {
	if len(chunks) == 1 {
		return chunks[0].Sum
	}
	sums := make([]byte, 0, 16*len(chunks))
	for _, chunk := range chunks {
		sums = appendHash(sums, chunk.Sum)
	}
	return xxh3.Hash128(sums)
}

// history predicts a file's chunks from its previous version: checking a
// predicted chunk is ten times faster than searching for its end.
type history map[Hash]Chunk // a chunk's hash to the chunk that followed it

func newHistory(chunks []Chunk) history {
	// The last chunk was cut by the end of the file, not by its content.
	follows := make(history, len(chunks))
	for i := 1; i < len(chunks)-1; i++ {
		follows[chunks[i-1].Sum] = chunks[i]
	}
	return follows
}

// next returns the chunk that starts data, given the one before it.
func (h history) next(before Chunk, data []byte) Chunk {
	if guess, ok := h[before.Sum]; ok && int(guess.Size) <= len(data) && xxh3.Hash128(data[:guess.Size]) == guess.Sum {
		return guess
	}
	size := cut(data)
	return Chunk{Sum: xxh3.Hash128(data[:size]), Size: uint32(size)}
}
