//go:build linux

package receiver

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"deckhand/internal/progress"
	"deckhand/internal/transfer/manifest"
)

const (
	writers = 4 // enough to keep a disk's queue busy
	// From this many copied bytes on, a file is written with O_DIRECT, as the page cache would have to be flushed
	// anyway. A send of 20 edits in an archive of 755 MB takes 1.6 times as long without it.
	directFrom = 32 << 20
)

// write makes the new build's folders, links and changed files.
func (t *transfer) write(ctx context.Context, p *plan) error {
	next := t.next()
	has, err := t.adoptLinkCache(ctx, p)
	if err != nil {
		return err
	}
	for i := range t.wanted {
		switch e := &t.wanted[i]; {
		case e.Kind == manifest.Folder && !has[i]:
			err = os.Mkdir(filepath.Join(next, e.Path), 0o755)
		case e.Kind == manifest.Link:
			err = os.Symlink(e.Target, filepath.Join(next, e.Path))
		}
		if err != nil {
			return err
		}
	}
	if len(p.writes) > manyFiles {
		defer flushMeanwhile(next)()
	}

	a := assembler{transfer: t, plan: p, root: next}
	a.blocks, a.free = make(chan *block, 2*writers), make(chan *block, 2*writers)
	for range cap(a.free) {
		a.free <- new(block)
	}
	var group errgroup.Group
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	for range writers {
		group.Go(func() (err error) {
			for b := range a.blocks { // even after a cut: what has arrived need not travel again
				err = errors.Join(err, b.write(p))
				if err != nil {
					cancel(err)
				}
				a.free <- b
			}
			return err
		})
	}
	err = a.assemble(ctx)
	close(a.blocks)
	if err := errors.Join(group.Wait(), err); err != nil {
		return err
	}
	return a.fillRepeats()
}

// assembler turns the arriving chunks and the plan into blocks for the writers.
type assembler struct {
	*transfer
	plan         *plan
	root         string
	blocks, free chan *block
	repeats      []copied // chunks that travel once and are needed again, to copy once the blocks are written
	received     int64
	reported     time.Time
}

func (a *assembler) assemble(ctx context.Context) error {
	buffer := make([]byte, manifest.MaxChunk)
	for _, entry := range a.plan.writes {
		if err := a.assembleFile(ctx, source{a.root, entry}, buffer); err != nil {
			return err
		}
	}
	return nil
}

func (a *assembler) assembleFile(ctx context.Context, file source, buffer []byte) error {
	var local int64
	for _, chunk := range file.Chunks {
		if a.plan.places[chunk.Sum].root != a.root {
			local += int64(chunk.Size)
		}
	}
	output, err := createOutput(file, local >= directFrom)
	if err != nil {
		return err
	}
	defer output.release()

	b := (<-a.free).reset(output, 0)
	here := place{source: file}
	defer func() { a.blocks <- b }()
	for index, chunk := range file.Chunks {
		from, size := a.plan.places[chunk.Sum], int(chunk.Size)
		piece := copied{from, here, index}
		var data []byte
		switch {
		case from == here:
			data = buffer[:size]
			err = a.receive(data, chunk)
		case from.root == a.root:
			a.repeats = append(a.repeats, piece)
		case len(b.data)+size <= blockSize:
			b.gaps = append(b.gaps, piece)
		default: // no writer sees all of a chunk that spans two blocks, so none could check it
			data = buffer[:size]
			err = from.read(data)
			a.plan.check(piece, data)
		}
		if err != nil {
			return err
		}
		for done := 0; done < size; {
			if len(b.data) == blockSize {
				a.blocks <- b
				b = (<-a.free).reset(output, here.offset+int64(done))
			}
			n := min(size-done, blockSize-len(b.data))
			if data != nil {
				b.data = append(b.data, data[done:done+n]...)
			} else {
				b.data = b.data[:len(b.data)+n]
			}
			done += n
		}
		here.offset += int64(size)
		if ctx.Err() != nil {
			break
		}
	}
	return ctx.Err()
}

func (t *transfer) readChunk(data []byte, chunk manifest.Chunk) error {
	if _, err := io.ReadFull(t.in, data); err != nil {
		return err
	}
	if xxh3.Hash128(data) != chunk.Sum {
		return errors.New("a chunk arrived damaged")
	}
	return nil
}

func (a *assembler) receive(data []byte, chunk manifest.Chunk) error {
	if err := a.readChunk(data, chunk); err != nil {
		return err
	}
	a.received += int64(len(data))
	if now := time.Now(); now.Sub(a.reported) > 100*time.Millisecond || a.received == a.summary.Sent {
		a.reported = now
		a.report(progress.Event{Kind: progress.Bytes, Done: a.received, Total: a.summary.Sent})
	}
	return nil
}

func (a *assembler) fillRepeats() error {
	buffer := make([]byte, manifest.MaxChunk)
	for _, r := range a.repeats {
		data := buffer[:r.size()]
		if err := r.from.read(data); err != nil {
			return err
		}
		a.plan.check(r, data)
		if err := r.to.write(data); err != nil {
			return err
		}
	}
	return nil
}
