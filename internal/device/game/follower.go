//go:build linux

package game

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"deckhand/internal/api"
)

const logPiece = 256 << 10

// logSource is a log from some offset on.
type logSource struct {
	path   string
	offset int64
}

// LogFollower emits a growing log in whole lines, so that no piece ends inside a character.
type LogFollower struct {
	emit    func(api.Log)
	current func() logSource // the file that the log is in now

	file    *os.File
	offset  int64 // of the piece that is being emitted, or else of pending
	pending []byte
}

// Read emits the lines that have been added, and if final also an unfinished one.
// When another file has taken the log's place, it finishes the old one first.
func (f *LogFollower) Read(final bool) error {
	if current := f.current(); !f.isAt(current.path) {
		if err := f.open(current, 0); err != nil {
			return err
		}
	}
	return f.drain(final)
}

// Close lets go of the file. From emit, it also ends the reading.
func (f *LogFollower) Close() {
	if f.file != nil {
		_ = f.file.Close()
		f.file = nil
	}
}

// open starts on the last lines of a log, or on all for 0. A file that is not there is an empty one.
func (f *LogFollower) open(log logSource, lines int) error {
	if err := f.drain(true); err != nil {
		return err
	}
	f.Close()
	file, err := os.Open(log.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	size := sizeOf(log.path)
	if log.offset > size { // it has begun anew
		log.offset = 0
	}
	f.file, f.pending = file, nil
	f.offset, err = file.Seek(max(log.offset, startOfLast(file, size, lines)), io.SeekStart)
	if err != nil {
		return err
	}
	return f.drain(false)
}

func (f *LogFollower) isAt(path string) bool {
	open, _ := f.file.Stat()
	named, _ := os.Stat(path)
	return os.SameFile(open, named) && named.Size() >= f.offset // an engine may start its log afresh in place
}

func (f *LogFollower) drain(final bool) error {
	for f.file != nil {
		more, err := io.ReadAll(io.LimitReader(f.file, logPiece))
		if err != nil {
			return err
		}
		f.pending = append(f.pending, more...)
		end := bytes.LastIndexByte(f.pending, '\n') + 1
		if end == 0 && (len(f.pending) > logPiece || final && len(more) == 0) {
			end = len(f.pending)
		}
		if info, err := f.file.Stat(); err == nil && end > 0 {
			f.emit(api.Log{Path: f.file.Name(), Modified: info.ModTime().Unix(), Text: string(f.pending[:end])})
			f.offset += int64(end)
			f.pending = bytes.Clone(f.pending[end:])
		}
		if len(more) == 0 {
			break
		}
	}
	return nil
}

// startOfLast is the offset of a file's last lines, found from its end.
func startOfLast(file *os.File, size int64, lines int) int64 {
	if lines == 0 {
		return 0
	}
	block := make([]byte, 64<<10)
	for end := size - 1; end > 0; end -= int64(len(block)) { // the last byte ends a line, and starts none
		start := max(0, end-int64(len(block)))
		n, _ := file.ReadAt(block[:end-start], start)
		for i := bytes.LastIndexByte(block[:n], '\n'); i >= 0; i = bytes.LastIndexByte(block[:i], '\n') {
			lines--
			if lines == 0 {
				return start + int64(i) + 1
			}
		}
	}
	return 0
}

// readTail returns a log's last lines, as far as it can be read.
func readTail(log logSource, lines int) string {
	var text strings.Builder
	f := LogFollower{emit: func(piece api.Log) { text.WriteString(piece.Text) }}
	defer f.Close()
	_ = errors.Join(f.open(log, lines), f.drain(true))
	return text.String()
}
