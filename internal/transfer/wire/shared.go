package wire

import (
	"sync"

	"github.com/zeebo/xxh3"
)

// sharedLimit is how far, in bytes of the build, one Deck may fall behind another and still use its blocks.
const sharedLimit = 48 << 20

// Shared lets the Compressors of one build, each for a Deck, compress a block once between them.
type Shared struct {
	mutex  sync.Mutex
	users  int
	blocks map[xxh3.Uint128]func() []byte
	made   []madeBlock // oldest first
	size   int
}

type madeBlock struct {
	key  xxh3.Uint128
	size int
}

func (s *Shared) use(change int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.users += change
}

// pack appends the block to into, compressed by whoever came to it first.
func (s *Shared) pack(plain, into []byte, compress func(plain, into []byte) []byte) []byte {
	s.mutex.Lock()
	if s.users < 2 && s.blocks == nil {
		s.mutex.Unlock()
		return compress(plain, into)
	}
	if s.blocks == nil {
		s.blocks = map[xxh3.Uint128]func() []byte{}
	}
	key := xxh3.Hash128(plain)
	packed := s.blocks[key]
	if packed == nil {
		packed = sync.OnceValue(func() []byte {
			block := compress(plain, make([]byte, 0, len(plain)))
			s.count(madeBlock{key, cap(block)})
			return block
		})
		s.blocks[key] = packed
	}
	s.mutex.Unlock()
	return append(into, packed()...)
}

func (s *Shared) count(block madeBlock) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.made = append(s.made, block)
	s.size += block.size
	for ; s.size > sharedLimit; s.made = s.made[1:] {
		delete(s.blocks, s.made[0].key)
		s.size -= s.made[0].size
	}
}
