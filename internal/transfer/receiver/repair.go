//go:build linux

package receiver

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/zeebo/xxh3"

	"deckhand/internal/transfer/wire"
)

// copied is a chunk of a new file that comes from a file on the Deck.
type copied struct {
	from, to place
	chunk    int // its index in to
}

func (c copied) size() int { return int(c.to.Chunks[c.chunk].Size) }

// check notes a chunk that is not what its source was thought to hold.
func (p *plan) check(c copied, data []byte) {
	if xxh3.Hash128(data) != c.to.Chunks[c.chunk].Sum {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.wrong = append(p.wrong, c)
	}
}

// repair has the wrong chunks sent after all. Unlike another try, this also works while the game goes on writing.
func (t *transfer) repair(p *plan) error {
	slices.SortFunc(p.wrong, func(a, b copied) int {
		return cmp.Or(cmp.Compare(a.to.Path, b.to.Path), cmp.Compare(a.chunk, b.chunk))
	})
	runs := make([]wire.Run, len(p.wrong))
	for i, c := range p.wrong {
		entry, _ := t.wanted.Index(c.to.Path)
		runs[i] = wire.Run{Entry: entry, First: c.chunk, Count: 1}
		c.from.Hashed = false
		t.summary.Sent += int64(c.size())
	}
	if err := t.encoder.Encode(runs); err != nil {
		return err
	}
	for _, c := range p.wrong {
		data := make([]byte, c.size())
		if err := t.readChunk(data, c.to.Chunks[c.chunk]); err != nil {
			return err
		}
		if err := c.to.write(data); err != nil {
			return err
		}
	}
	return nil
}

func (p place) write(data []byte) error {
	file, err := os.OpenFile(p.path(), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(data, p.offset)
	return errors.Join(err, file.Close())
}
