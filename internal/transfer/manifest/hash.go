package manifest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Hash fills in the content of the files that include accepts (all, if it is
// nil), reading only those whose stamp differs from the one in previous. A file
// that changes or goes while it is read stays unhashed. It returns how many it read.
func (m Manifest) Hash(ctx context.Context, root string, previous Manifest, include func(*Entry) bool) (int, error) {
	type stale struct{ entry, old *Entry }
	var files []stale
	var byInode map[uint64]*Entry
	before := previous.Cursor()
	for i := range m {
		e := &m[i]
		if e.Kind != File || include != nil && !include(e) {
			continue
		}
		old := before.Find(e.Path)
		if old != nil && old.Settled && old.SameStamp(e) {
			e.Sum, e.Chunks, e.Program = old.Sum, old.Chunks, old.Program
			e.Hashed, e.Settled = true, true
			continue
		}
		if old == nil && e.Size > MaxChunk { // it may have been moved, and is then quicker to read
			if byInode == nil {
				byInode = previous.largeByInode()
			}
			old = byInode[e.Stamp.Inode]
		}
		e.Sum, e.Chunks, e.Program, e.Hashed, e.Settled = Hash{}, nil, false, false, false
		files = append(files, stale{e, old})
	}
	return len(files), Each(ctx, files, func(f stale) error {
		err := f.entry.Read(ctx, filepath.Join(root, f.entry.Path), f.old)
		if errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func (m Manifest) largeByInode() map[uint64]*Entry {
	large := map[uint64]*Entry{}
	for i := range m {
		if m[i].Size > MaxChunk {
			large[m[i].Stamp.Inode] = &m[i]
		}
	}
	return large
}

// Each does the work for every item, on all cores, until one fails.
func Each[T any](ctx context.Context, items []T, work func(T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(runtime.NumCPU(), len(items)) {
		group.Go(func() error {
			for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
				if err := errors.Join(ctx.Err(), work(items[i])); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// Read fills in the content of the file at full, unless it changes meanwhile.
// An old version, if given, makes that quicker.
func (e *Entry) Read(ctx context.Context, full string, old *Entry) error {
	file, err := os.Open(full)
	if err != nil {
		return err
	}
	defer file.Close()
	settled := e.Stamp.settledAt(time.Now())
	splitter := splitter{file: file, size: e.Size}
	if old != nil {
		splitter.history = newHistory(old.Chunks)
	}
	chunks, err := splitter.split(ctx)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if stamp, err := stampOf(full, info); err != nil || stamp != e.Stamp || info.Size() != e.Size {
		return err
	}
	e.Sum, e.Chunks, e.Program = SumOf(chunks), chunks, splitter.program
	e.Hashed, e.Settled = true, settled
	return nil
}

// splitter cuts one file into chunks.
type splitter struct {
	file    io.ReaderAt
	size    int64
	history history
	program bool
}

// A span is a run of chunks, each with the offset at which it ends.
type span struct {
	chunks []Chunk
	ends   []int64
}

// split gives each core a segment of a large file. A segment starts at an
// arbitrary byte, but its cuts soon fall in step with the true ones, and from
// there on its chunks are exactly those that one pass would have made.
func (s *splitter) split(ctx context.Context) ([]Chunk, error) {
	const segment = 32 << 20
	spans := make([]span, (s.size+segment-1)/segment)
	if len(spans) < 2 {
		whole, err := s.scan(ctx, 0, Chunk{}, func(int64) bool { return false })
		return slices.Clip(whole.chunks), err
	}
	starts := make([]int64, len(spans))
	for i := range starts {
		starts[i] = int64(i) * segment
	}
	err := Each(ctx, starts, func(start int64) (err error) {
		spans[start/segment], err = s.scan(ctx, start, Chunk{}, func(end int64) bool { return end >= start+segment })
		return err
	})
	if err != nil {
		return nil, err
	}
	chunks, offset := spans[0].chunks, spans[0].ends[len(spans[0].ends)-1]
	for _, next := range spans[1:] {
		last := next.ends[len(next.ends)-1]
		joint, err := s.scan(ctx, offset, chunks[len(chunks)-1], func(end int64) bool {
			_, inStep := slices.BinarySearch(next.ends, end)
			offset = end
			return inStep || end > last
		})
		if err != nil {
			return nil, err
		}
		chunks = append(chunks, joint.chunks...)
		if i, inStep := slices.BinarySearch(next.ends, offset); inStep {
			chunks, offset = append(chunks, next.chunks[i+1:]...), last
		}
	}
	return chunks, nil
}

// The window is small enough to stay in a core's cache between the read and the hash.
var readWindows = sync.Pool{New: func() any { return new([3 * MaxChunk]byte) }}

// scan cuts chunks from offset until done accepts an end, or the file does.
func (s *splitter) scan(
	ctx context.Context, offset int64, before Chunk, done func(end int64) bool,
) (found span, err error) {
	window := readWindows.Get().(*[3 * MaxChunk]byte)
	defer readWindows.Put(window)
	var data []byte
	for !done(offset) && offset < s.size {
		if need := min(s.size-offset, MaxChunk); int64(len(data)) < need {
			have := copy(window[:], data)
			data = window[:min(s.size-offset, int64(len(window)))]
			if _, err := s.file.ReadAt(data[have:], offset+int64(have)); err != nil || ctx.Err() != nil {
				return found, errors.Join(err, ctx.Err())
			}
		}
		if offset == 0 {
			s.program = isProgram(data)
		}
		before = s.history.next(before, data[:min(len(data), MaxChunk)])
		data, offset = data[before.Size:], offset+int64(before.Size)
		found.chunks, found.ends = append(found.chunks, before), append(found.ends, offset)
	}
	return found, nil
}

// isProgram decides the exec bit, which Windows and zip files do not keep.
func isProgram(start []byte) bool {
	return bytes.HasPrefix(start, []byte("\x7fELF")) || bytes.HasPrefix(start, []byte("#!")) ||
		bytes.HasPrefix(start, []byte("MZ"))
}
