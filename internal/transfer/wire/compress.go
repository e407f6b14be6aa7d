package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/zstd"
)

// Blocks start small, so that the link is busy at once, and grow, because larger ones compress better.
const (
	firstBlock = 128 << 10
	maxBlock   = 4 << 20
)

// Compressing harder doubles the work and saves under 1%. On a link faster than this, in
// bytes a second, it takes the processor from the link and so loses more than it saves.
const slowLink = 50e6

// Compressor writes a stream as zstd blocks, made on several cores. While a
// slow link is the limit it spends the spare time on compressing harder.
type Compressor struct {
	shared      *Shared
	filling     *block
	size        int
	free, queue chan *block
	quick, hard func() *zstd.Encoder
	waiting     atomic.Int32 // blocks that are ready before the link is
	slow        atomic.Bool
	failed      chan struct{}
	err         error
}

type block struct {
	plain, packed []byte
	ready         chan struct{}
}

// NewCompressor starts a Compressor. It must be closed.
func NewCompressor(link io.Writer, shared *Shared) *Compressor {
	shared.use(1)
	workers := min(runtime.NumCPU(), 4)
	encoder := func(level zstd.EncoderLevel) func() *zstd.Encoder {
		return sync.OnceValue(func() *zstd.Encoder {
			encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(workers),
				zstd.WithWindowSize(maxBlock), zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true),
				zstd.WithAllLitEntropyCompression(true)) // only a bad option fails
			return encoder
		})
	}
	c := &Compressor{
		shared: shared, filling: new(block), size: firstBlock,
		free: make(chan *block, workers+2), queue: make(chan *block, workers+2),
		quick: encoder(zstd.SpeedDefault), hard: encoder(zstd.SpeedBetterCompression),
		failed: make(chan struct{}),
	}
	for range workers + 1 {
		c.free <- new(block)
	}
	go c.drain(link)
	return c
}

// WarmUp makes zstd's tables, which takes as long as a round trip.
func (c *Compressor) WarmUp() {
	c.quick().EncodeAll(make([]byte, plainBelow), nil)
}

func (c *Compressor) drain(link io.Writer) {
	var written float64
	var writing time.Duration
	for b := range c.queue {
		<-b.ready
		c.waiting.Add(-1)
		start := time.Now()
		if _, c.err = link.Write(b.packed); c.err != nil {
			close(c.failed)
			return
		}
		written, writing = written+float64(len(b.packed)), writing+time.Since(start)
		c.slow.Store(written < slowLink*writing.Seconds())
		b.plain = b.plain[:0]
		c.free <- b
	}
}

func (c *Compressor) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		n := min(len(rest), c.size-len(c.filling.plain))
		c.filling.plain, rest = append(c.filling.plain, rest[:n]...), rest[n:]
		if len(c.filling.plain) == c.size {
			c.size = min(2*c.size, maxBlock)
			if err := c.Flush(); err != nil {
				return len(data) - len(rest), err
			}
		}
	}
	return len(data), nil
}

// Flush queues what has been written, and does not wait for it to leave.
func (c *Compressor) Flush() error {
	b := c.filling
	if len(b.plain) == 0 {
		return nil
	}
	b.ready = make(chan struct{})
	encoder := c.quick
	if c.waiting.Load() > 0 && c.slow.Load() {
		encoder = c.hard
	}
	go func() {
		b.packed = append(b.packed[:0], 0, 0, 0, 0)
		if len(b.plain) < plainBelow {
			b.packed = append(b.packed, b.plain...)
			binary.LittleEndian.PutUint32(b.packed, uint32(len(b.plain))|plainFlag)
		} else {
			b.packed = c.shared.pack(b.plain, b.packed, func(plain, into []byte) []byte {
				return encoder().EncodeAll(plain, into)
			})
			binary.LittleEndian.PutUint32(b.packed, uint32(len(b.packed)-4))
		}
		c.waiting.Add(1)
		close(b.ready)
	}()
	c.queue <- b
	select {
	case c.filling = <-c.free:
		return nil
	case <-c.failed:
		c.filling = new(block)
		return c.err
	}
}

// Close ends the Compressor once what was flushed has gone.
func (c *Compressor) Close() {
	c.shared.use(-1)
	close(c.queue)
}

// A short message goes as it is: setting zstd up would take longer than an unchanged send's whole exchange.
const (
	plainBelow = 1024
	plainFlag  = 1 << 31
)

// Decompressor reads what a Compressor wrote. It yields each block's content
// as that arrives, so that a cut loses next to nothing.
type Decompressor struct {
	link    *bufio.Reader
	decoder *zstd.Decoder
	block   io.Reader
}

// NewDecompressor reads from the link.
func NewDecompressor(link io.Reader) *Decompressor {
	// Only a bad option fails.
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxBlock))
	return &Decompressor{link: bufio.NewReader(link), decoder: decoder, block: new(bytes.Reader)}
}

func (d *Decompressor) Read(into []byte) (int, error) {
	for {
		if n, err := d.block.Read(into); !errors.Is(err, io.EOF) {
			return n, err
		} else if n > 0 {
			return n, nil
		}
		var head uint32
		if err := binary.Read(d.link, binary.LittleEndian, &head); err != nil {
			return 0, err
		}
		d.block = io.LimitReader(d.link, int64(head&^plainFlag))
		if head&plainFlag == 0 {
			if err := d.decoder.Reset(d.block); err != nil {
				return 0, err
			}
			d.block = d.decoder
		}
	}
}

// ReadByte keeps gob from putting a buffer of its own in front, and reading ahead into the chunks.
func (d *Decompressor) ReadByte() (byte, error) {
	var one [1]byte
	_, err := io.ReadFull(d, one[:])
	return one[0], err
}
