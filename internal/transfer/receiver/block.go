//go:build linux

package receiver

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const (
	blockSize = 1 << 20
	pageSize  = 4096 // direct writes come in whole pages
)

func roundUp(size int64) int64 { return (size + pageSize - 1) &^ (pageSize - 1) }

// output is a file being written. The last of its users closes it.
type output struct {
	*os.File
	size   int64
	direct bool
	users  atomic.Int32
}

func createOutput(file source, direct bool) (*output, error) {
	perm := uint32(0o644)
	if file.Program {
		perm = 0o755
	}
	// Not os.OpenFile, which spends four more system calls on each file to learn that it cannot be polled.
	fd, err := unix.Open(file.path(), unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, perm)
	if err != nil {
		return nil, &fs.PathError{Op: "create", Path: file.path(), Err: err}
	}
	o := &output{File: os.NewFile(uintptr(fd), file.path()), size: file.Size}
	o.users.Add(1)
	// Direct writes run side by side only inside space that the file already has.
	if direct && unix.Fallocate(fd, 0, 0, roundUp(file.Size)) == nil {
		_, err = unix.FcntlInt(uintptr(fd), unix.F_SETFL, unix.O_DIRECT)
		o.direct = err == nil
		if !o.direct {
			return o, o.Truncate(o.size)
		}
	}
	return o, nil
}

func (o *output) release() {
	if o.users.Add(-1) == 0 {
		_ = o.Close() // a write that failed late shows when the file is synced
	}
}

// block is up to blockSize bytes of an output, with gaps to fill from other files.
type block struct {
	output *output
	offset int64
	data   []byte
	gaps   []copied
}

func (b *block) reset(to *output, offset int64) *block {
	if b.data == nil {
		b.data = make([]byte, blockSize) // Go aligns an allocation of this size to a page
	}
	to.users.Add(1)
	*b = block{output: to, offset: offset, data: b.data[:0], gaps: b.gaps[:0]}
	return b
}

// fill copies the gaps, with one read for those that follow each other in both files, and checks them.
func (b *block) fill(p *plan) error {
	for gaps := b.gaps; len(gaps) > 0; {
		first, n, length := gaps[0], 0, int64(0)
		for n < len(gaps) && gaps[n].to.offset == first.to.offset+length &&
			gaps[n].from == (place{first.from.source, first.from.offset + length}) {
			length += int64(gaps[n].size())
			n++
		}
		if err := first.from.read(b.data[first.to.offset-b.offset:][:length]); err != nil {
			return err
		}
		for _, gap := range gaps[:n] {
			p.check(gap, b.data[gap.to.offset-b.offset:][:gap.size()])
		}
		gaps = gaps[n:]
	}
	return nil
}

func (b *block) write(p *plan) error {
	o := b.output
	defer o.release()
	if err := b.fill(p); err != nil {
		return err
	}
	size := int64(len(b.data))
	if o.direct {
		_, err := o.WriteAt(b.data[:roundUp(size)], b.offset)
		if err == nil && b.offset+size == o.size {
			err = o.Truncate(o.size)
		}
		return err
	}
	_, err := o.WriteAt(b.data, b.offset)
	if size == blockSize {
		// This gives the final sync a head start.
		_ = unix.SyncFileRange(int(o.Fd()), b.offset, size, unix.SYNC_FILE_RANGE_WRITE)
	}
	return err
}

// read does not fail for a file that has shrunk or gone: the check of the chunks finds what is missing.
func (p place) read(into []byte) error {
	file, err := os.Open(p.path())
	if err == nil {
		defer file.Close()
		_, err = file.ReadAt(into, p.offset)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
