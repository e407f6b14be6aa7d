//go:build linux

package claude

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"unicode"

	"github.com/tidwall/gjson"

	"deckhand/internal/api"
)

// A transcript can be hundreds of megabytes, and one line of it several. We read its two ends.
const (
	bufferSize = 64 << 10 // of a line, and of the file's end
	headLimit  = 16 << 20 // in which the first prompt must come
	titleLimit = 70       // characters
	untitled   = "(untitled)"
)

// transcript is a file of JSON lines, whose format Claude Code does not promise. Unreadable lines are skipped.
type transcript struct {
	id, path string
	info     fs.FileInfo
}

type readBuffers struct {
	lines *bufio.Reader
	end   [bufferSize]byte
}

var bufferPool = sync.Pool{New: func() any { return &readBuffers{lines: bufio.NewReaderSize(nil, bufferSize)} }}

// summary has no title if nothing was said in the session.
func (t transcript) summary() api.PastSession {
	session := api.PastSession{ID: t.id, Modified: t.info.ModTime()}
	file, err := os.Open(t.path)
	if err != nil {
		session.Title, session.Problem = "(unreadable)", errors.Unwrap(err).Error()
		return session
	}
	defer file.Close()
	buffers := bufferPool.Get().(*readBuffers)
	defer bufferPool.Put(buffers)

	buffers.lines.Reset(io.LimitReader(file, headLimit))
	head := readHead(buffers.lines)
	if head.prompt == "" && head.damaged {
		session.Title, session.Problem = "(unreadable)", "its transcript is damaged"
		return session
	}
	n, _ := file.ReadAt(buffers.end[:], max(0, t.info.Size()-bufferSize))
	end := buffers.end[:n]
	session.Folder = head.folder
	title := cmp.Or(lastValue(end, "custom-title", "customTitle"), lastValue(end, "ai-title", "aiTitle"))
	session.Title = oneLine(cmp.Or(title, head.title, head.prompt))
	return session
}

type head struct {
	folder, prompt, title string
	damaged               bool
}

func readHead(lines *bufio.Reader) (h head) {
	midLine := false // in a line that is longer than the buffer
	for h.prompt == "" || h.folder == "" {
		line, more, err := lines.ReadLine()
		if err != nil {
			return h
		}
		if !midLine && len(line) > 0 {
			h.damaged = h.damaged || !more && !gjson.ValidBytes(line)
			h.folder = cmp.Or(h.folder, gjson.GetBytes(line, "cwd").Str)
			h.prompt = cmp.Or(h.prompt, promptIn(line))
		}
		midLine = more
	}
	// The title is made after the first prompt, and is most often in what has been read already.
	next, _ := lines.Peek(lines.Buffered())
	h.title = lastValue(next, "ai-title", "aiTitle")
	return h
}

// promptIn returns what the owner wrote, if the record is that. The record may be cut short.
func promptIn(record []byte) string {
	kind := gjson.GetBytes(record, "type").Str
	if kind == "assistant" { // an answer came first, so the prompt was a command or looked like one
		return untitled
	}
	if kind != "user" || gjson.GetBytes(record, "isMeta").Bool() {
		return ""
	}
	content := gjson.GetBytes(record, "message.content")
	texts := []gjson.Result{content}
	if content.IsArray() {
		texts = content.Get(`#(type=="text")#.text`).Array()
	}
	for _, text := range texts {
		words := strings.TrimSpace(text.Str)
		if words != "" && words[0] != '<' && !strings.HasPrefix(words, "Caveat:") {
			return words
		}
	}
	if len(record) >= bufferSize-1 && !gjson.ValidBytes(record) {
		return untitled
	}
	return ""
}

// lastValue returns a field of the last whole record of a type.
func lastValue(lines []byte, recordType, field string) (value string) {
	for {
		before, _, found := bytes.Cut(lines, []byte(field))
		if !found {
			return value
		}
		var record []byte
		record, lines, _ = bytes.Cut(lines[bytes.LastIndexByte(before, '\n')+1:], []byte("\n"))
		if gjson.ValidBytes(record) && gjson.GetBytes(record, "type").Str == recordType {
			value = gjson.GetBytes(record, field).Str
		}
	}
}

// oneLine also takes out control characters, which a terminal would obey.
func oneLine(text string) string {
	blank := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	words := strings.FieldsFunc(fmt.Sprintf("%.500s", text), blank)
	line := []rune(strings.Join(words, " "))
	if len(line) > titleLimit {
		line = append(line[:titleLimit-1], '…')
	}
	return string(line)
}
