package cli

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"unicode"
	"unicode/utf8"
)

// printable spells out, as in \u001b, each character that could work a terminal or reorder a line, and replaces
// what is not UTF-8. Tabs and line ends stay. JSON reads that spelling as the character, so it loses nothing.
func printable(text []byte) []byte {
	out := make([]byte, 0, len(text))
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		text = text[size:]
		switch {
		case ' ' <= r && r <= '~', r == '\n', r == '\t', r == '\r' && bytes.HasPrefix(text, []byte("\n")):
			out = append(out, byte(r))
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}

// printableWriter makes all that passes through it printable. It reports no failure, as its stream remembers that.
type printableWriter struct {
	to io.Writer

	mutex sync.Mutex
	held  []byte // the end of the last write, which only the next can explain
}

func (w *printableWriter) Write(data []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.held = append(w.held, data...)
	w.release(len(w.held) - unfinished(w.held))
	return len(data), nil
}

func (w *printableWriter) flush() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.release(len(w.held))
}

func (w *printableWriter) release(count int) {
	if count > 0 {
		_, _ = w.to.Write(printable(w.held[:count]))
		w.held = bytes.Clone(w.held[count:])
	}
}

// unfinished counts the last bytes if they are the start of a character or of a CRLF.
func unfinished(text []byte) int {
	if bytes.HasSuffix(text, []byte("\r")) {
		return 1
	}
	for count := 1; count < utf8.UTFMax && count <= len(text); count++ {
		if !utf8.FullRune(text[len(text)-count:]) {
			return count
		}
	}
	return 0
}
