package vdf

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

const spaces = " \t\r\n"

var unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\t`, "\t")

// ParseText reads a file such as loginusers.vdf or an app manifest. The result's children are its top-level keys.
func ParseText(data []byte) (Node, error) {
	text := strings.TrimPrefix(string(data), "\ufeff")
	r := textReader{rest: text}
	children, err := r.items(0)
	if err != nil {
		return Node{}, fmt.Errorf("line %d: %w", 1+strings.Count(text[:len(text)-len(r.rest)], "\n"), err)
	}
	return Node{Children: children}, nil
}

type textReader struct{ rest string }

func (r *textReader) items(depth int) ([]Node, error) {
	if depth > maxDepth {
		return nil, errors.New("nested too deeply")
	}
	var items []Node
	for {
		r.skipFiller()
		if depth == 0 && r.rest == "" || depth > 0 && r.accept("}") {
			return items, nil
		}
		key, err := r.word()
		if err != nil {
			return nil, err
		}
		item := Node{Key: key}
		r.skipFiller()
		if r.accept("{") {
			item.Children, err = r.items(depth + 1)
		} else {
			item.Value, err = r.word()
		}
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
}

// skipFiller passes over space, comments and platform conditions such as [$LINUX].
func (r *textReader) skipFiller() {
	for {
		r.rest = strings.TrimLeft(r.rest, spaces)
		switch {
		case r.accept("//"):
			_, r.rest, _ = strings.Cut(r.rest, "\n")
		case r.accept("["):
			_, r.rest, _ = strings.Cut(r.rest, "]")
		default:
			return
		}
	}
}

func (r *textReader) accept(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

func (r *textReader) word() (string, error) {
	if r.accept(`"`) {
		return r.quoted()
	}
	if r.rest == "" {
		return "", io.ErrUnexpectedEOF
	}
	end := strings.IndexAny(r.rest, spaces+`"{}`)
	if end == 0 {
		return "", fmt.Errorf("unexpected %c", r.rest[0])
	}
	if end < 0 {
		end = len(r.rest)
	}
	word := r.rest[:end]
	r.rest = r.rest[end:]
	return word, nil
}

func (r *textReader) quoted() (string, error) {
	for i := 0; i < len(r.rest); i++ {
		switch r.rest[i] {
		case '\\':
			i++
		case '"':
			word := unescape.Replace(r.rest[:i])
			r.rest = r.rest[i+1:]
			return word, nil
		}
	}
	return "", io.ErrUnexpectedEOF
}
