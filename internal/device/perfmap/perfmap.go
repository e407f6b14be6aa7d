//go:build linux

// Package perfmap names the code that a JIT has written, from the list that it keeps for perf in /tmp/perf-PID.map.
// It also asks .NET, Mono and V8 to keep one, and removes what they wrote.
package perfmap

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/proc"
)

const (
	pageBits = 14
	// maxListed bounds the memory for a JIT that writes code for ever. Past it, the older half is forgotten.
	maxListed   = 1 << 20
	maxCodeSize = 64 << 20
	maxLine     = 4 << 10
	// A process that has no map is not asked again sooner.
	retryAfter = time.Second
)

// Map is one process's. It follows the file as that grows, keeps the names on the disk, and is for one goroutine.
type Map struct {
	pid   int
	tried time.Time
	file  *os.File // nil until there is one

	read   int64              // up to the end of a line
	pages  map[uint64][]entry // each has the code that touches it, in the file's order
	listed int
}

type entry struct {
	start, end uint64
	line       int64 // its offset
}

// Open finds the map now, if there is one, so that it can be read after the process has ended.
func Open(pid int) *Map {
	m := &Map{pid: pid, pages: map[uint64][]entry{}}
	m.open()
	return m
}

// Exists reports whether the process keeps a map.
func (m *Map) Exists() bool { return m.file != nil }

// Close ends the use of the map.
func (m *Map) Close() {
	if m.file != nil {
		_ = m.file.Close()
	}
}

// Name gives the function, and perhaps the file and the line, that was last put at an address.
func (m *Map) Name(address uint64) (frame api.Frame, found bool) {
	if m.file == nil && time.Since(m.tried) > retryAfter {
		m.open()
	}
	if m.file == nil {
		return frame, false
	}
	m.catchUp()
	for _, code := range slices.Backward(m.pages[address>>pageBits]) {
		if code.start <= address && address < code.end {
			text := make([]byte, maxLine)
			length, _ := m.file.ReadAt(text, code.line)
			line, _, _ := bytes.Cut(text[:length], []byte{'\n'})
			_, name, valid := parseLine(line)
			return frameOf(string(name)), valid
		}
	}
	return frame, false
}

// open takes no file that another user has put in /tmp, nor one that an earlier process with this id has left.
func (m *Map) open() {
	m.tried = time.Now()
	path := fmt.Sprintf("%s/perf-%d.map", tmpOf(m.pid), ownID(m.pid))
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	stat, _ := proc.Of(m.pid).Stat()
	if info, err := file.Stat(); err == nil && isOurs(info, proc.StartOf(stat)) {
		m.file = file
	} else {
		_ = file.Close()
	}
}

func isOurs(info os.FileInfo, since time.Time) bool {
	const slack = 50 * time.Millisecond // both times come from coarse clocks
	return info.Mode().IsRegular() && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() &&
		info.ModTime().After(since.Add(-slack))
}

// tmpOf is /tmp as a process sees it.
func tmpOf(pid int) string { return fmt.Sprintf("/proc/%d/root/tmp", pid) }

// ownID is the id by which a process knows itself, which differs from ours for it in a container. A thread's id will do.
func ownID(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\nNStgid:")
	ids, _, _ := strings.Cut(rest, "\n")
	if id, err := strconv.Atoi(ids[strings.LastIndexByte(ids, '\t')+1:]); err == nil {
		return id
	}
	return pid
}

// catchUp leaves a line that is half written for the next time.
func (m *Map) catchUp() {
	info, err := m.file.Stat()
	if err != nil || info.Size() == m.read {
		return
	}
	if info.Size() < m.read { // the process has become another program, which began it again
		m.forget(math.MaxInt64)
		m.read = 0
	}
	lines := bufio.NewReaderSize(io.NewSectionReader(m.file, m.read, info.Size()-m.read), maxLine)
	for {
		line, err := lines.ReadSlice('\n')
		code, _, valid := parseLine(line)
		length := len(line)
		for ; err == bufio.ErrBufferFull; length += len(line) { //nolint:errorlint // ReadSlice does not wrap it
			line, err = lines.ReadSlice('\n')
		}
		if err != nil {
			return
		}
		if code.line = m.read; valid {
			m.add(code)
		}
		m.read += int64(length)
	}
}

func (m *Map) add(code entry) {
	for page := code.start >> pageBits; page <= (code.end-1)>>pageBits; page++ {
		m.pages[page] = append(m.pages[page], code)
		m.listed++
	}
	for before := m.read / 2; m.listed > maxListed; before += (m.read - before + 1) / 2 {
		m.forget(before)
	}
}

// forget drops the lines before an offset.
func (m *Map) forget(before int64) {
	for page, entries := range m.pages {
		kept := slices.DeleteFunc(entries, func(code entry) bool { return code.line < before })
		m.listed -= len(entries) - len(kept)
		if m.pages[page] = kept; len(kept) == 0 {
			delete(m.pages, page)
		}
	}
}

// parseLine reads "START SIZE NAME", whose numbers are hexadecimal.
func parseLine(line []byte) (code entry, name []byte, valid bool) {
	number := func() uint64 {
		var digits []byte
		digits, line, _ = bytes.Cut(bytes.TrimLeft(line, " "), []byte{' '})
		value, err := strconv.ParseUint(string(bytes.TrimPrefix(digits, []byte("0x"))), 16, 63)
		if err != nil {
			return 0
		}
		return value
	}
	start := number()
	size := number()
	name = bytes.TrimSpace(line)
	return entry{start: start, end: start + size}, name, start > 0 && size > 0 && size <= maxCodeSize && len(name) > 0
}
