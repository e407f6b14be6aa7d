//go:build linux

package relay

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
)

// Part is a stretch of a launch's output: a second name for a file that is or was the log. That name
// outlasts rotation, and says where in the output the file begins, so a reader knows if it has missed any.
type Part struct {
	Path   string
	Launch int64 // when the launch began, in nanoseconds since the epoch
	Start  int64 // the offset of the file's first byte in the whole output
}

const partSuffix = ".%d-%d"

func partOf(log string, launch, start int64) Part {
	return Part{log + fmt.Sprintf(partSuffix, launch, start), launch, start}
}

func (p Part) timesFile() string { return p.Path + ".times" }

func (p Part) lossFile() string { return p.Path + ".lost" }

func (p Part) remove() {
	for _, path := range []string{p.Path, p.timesFile(), p.lossFile()} {
		_ = os.Remove(path)
	}
}

// Incomplete reports whether some of the part could not be written.
func (p Part) Incomplete() bool {
	_, err := os.Stat(p.lossFile())
	return err == nil
}

// Parts lists, oldest first, what is kept of the launch that wrote a file, which is or was the log.
// There are none if no relay wrote it.
func Parts(log string, file os.FileInfo) []Part {
	parts := listParts(log)
	for _, part := range parts {
		if info, err := os.Stat(part.Path); err == nil && os.SameFile(info, file) {
			return slices.DeleteFunc(parts, func(other Part) bool { return other.Launch != part.Launch })
		}
	}
	return nil
}

func listParts(log string) (parts []Part) {
	entries, _ := os.ReadDir(filepath.Dir(log))
	for _, entry := range entries {
		var launch, start int64
		suffix := strings.TrimPrefix(entry.Name(), filepath.Base(log))
		if _, err := fmt.Sscanf(suffix, partSuffix, &launch, &start); err == nil {
			parts = append(parts, partOf(log, launch, start))
		}
	}
	slices.SortFunc(parts, func(a, b Part) int {
		return cmp.Or(cmp.Compare(a.Launch, b.Launch), cmp.Compare(a.Start, b.Start))
	})
	return slices.Compact(parts) // the files beside a part have named it again
}

// Stamp says when the output from an offset on was printed, in nanoseconds since the epoch.
type Stamp struct{ Offset, Time int64 }

const stampSize = 16

// Stamps gives those that tell the times of the output between two offsets.
func (p Part) Stamps(from, to int64) []Stamp {
	file, err := os.Open(p.timesFile())
	if err != nil {
		return nil
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	read := func(index, count int) []Stamp {
		stamps := make([]Stamp, count)
		_ = binary.Read(io.NewSectionReader(file, int64(index)*stampSize, size), binary.LittleEndian, stamps)
		return stamps
	}
	firstAfter := func(offset int64) int {
		return sort.Search(int(size/stampSize), func(i int) bool { return read(i, 1)[0].Offset > offset })
	}
	first := max(0, firstAfter(from)-1)
	return read(first, max(0, firstAfter(to-1)-first))
}
