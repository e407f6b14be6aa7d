//go:build linux

package logs

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"
	"time"

	"deckhand/internal/pause"
)

// file reads a log that Steam may rotate or start afresh at any moment.
type file struct {
	path    string
	wanted  filter
	out     *output
	growing bool // its last line may be unfinished, and will be read later

	open   *os.File
	offset int64 // how far it has been read
}

// past reads ever more of the end until it has enough, so that a small answer from a large log is quick.
func (f *file) past(ctx context.Context) (err error) {
	if f.open, err = os.Open(f.path); err != nil {
		return err
	}
	previous, err := os.Open(strings.TrimSuffix(f.path, ".txt") + previousSuffix)
	if err == nil {
		defer previous.Close()
	}
	size, before := sizeOf(f.open), sizeOf(previous)
	for window := int64(64 << 10); ; window *= 8 {
		if f.wanted.lines == 0 {
			window = size + before
		}
		last := &lastLines{out: f.out, limit: f.wanted.lines}
		var oldest time.Time
		if window > size && before > 0 {
			oldest, _, err = f.scan(ctx, previous, max(0, before+size-window), before, false, last.add)
			if err != nil {
				return err
			}
		}
		first, end, err := f.scan(ctx, f.open, max(0, size-window), size, f.growing, last.add)
		oldest = cmp.Or(oldest, first)
		farEnough := !oldest.IsZero() && oldest.Before(f.wanted.since)
		if err != nil || window >= size+before || last.seen >= last.limit || farEnough {
			last.flush()
			f.offset = end
			return err
		}
	}
}

// scan gives the wanted lines of a stretch, and returns the first time in it and where it stopped.
func (f *file) scan(
	ctx context.Context, from *os.File, start, end int64, whole bool, use func([]byte),
) (first time.Time, stopped int64, err error) {
	var times clock
	// A log without timestamps, such as Proton's, is as old as its last line.
	if info, err := from.Stat(); err == nil && f.wanted.timed() && !hasTimestamps(ctx, from) {
		times.now = info.ModTime()
	}
	timed := f.wanted.timed()
	partial := start > 0 // the stretch begins in the middle of a line
	length, err := eachLine(ctx, io.NewSectionReader(from, start, end-start), whole, func(line []byte) {
		if partial {
			partial = false
			return
		}
		if timed {
			times.read(line)
			first = cmp.Or(first, times.now)
		}
		if (!timed || !times.now.IsZero() && f.wanted.within(times.now)) && f.wanted.matches(line) {
			use(line)
		}
	})
	return first, start + length, err
}

func hasTimestamps(ctx context.Context, log *os.File) bool {
	var times clock
	_, _ = eachLine(ctx, io.NewSectionReader(log, 0, 16<<10), false, times.read)
	return !times.now.IsZero()
}

func (f *file) follow(ctx context.Context) error {
	for pause.For(ctx, 100*time.Millisecond) == nil {
		named, _ := os.Stat(f.path)
		open, _ := f.open.Stat()
		replaced := named != nil && !os.SameFile(open, named)
		size := sizeOf(f.open)
		if size < f.offset {
			f.offset = 0
		}
		if size > f.offset {
			added := io.NewSectionReader(f.open, f.offset, size-f.offset)
			length, err := eachLine(ctx, added, !replaced, func(line []byte) {
				if f.wanted.matches(line) {
					f.out.add(line)
				}
			})
			if err != nil {
				return err
			}
			f.offset += length
			f.out.flush()
		}
		if !replaced {
			continue
		}
		if next, err := os.Open(f.path); err == nil {
			f.close()
			f.open, f.offset = next, 0
		}
	}
	return nil
}

func (f *file) close() { _ = f.open.Close() }

// sizeOf is 0 for a nil file.
func sizeOf(file *os.File) int64 {
	if info, err := file.Stat(); err == nil {
		return info.Size()
	}
	return 0
}
