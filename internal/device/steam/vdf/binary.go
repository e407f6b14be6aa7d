package vdf

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
)

const (
	typeMap     = 0x00
	typeString  = 0x01
	typeInt32   = 0x02
	typeFloat32 = 0x03
	typePointer = 0x04
	typeColour  = 0x06
	typeUint64  = 0x07
	typeEnd     = 0x08
	typeInt64   = 0x0a
)

// ParseBinary reads a file such as shortcuts.vdf. The result's children are its top-level keys.
func ParseBinary(data []byte) (Node, error) {
	r := binaryReader{rest: data}
	return r.parse()
}

// binaryReader keeps its first error, after which every read gives zeros.
type binaryReader struct {
	rest []byte
	keys []string // if set, a key is an index into these
	err  error
}

func (r *binaryReader) parse() (Node, error) {
	children := r.items(0)
	if r.err != nil {
		return Node{}, r.err
	}
	return Node{Children: children}, nil
}

func (r *binaryReader) items(depth int) []Node {
	if depth > maxDepth {
		r.fail(errors.New("nested too deeply"))
	}
	var items []Node
	for r.err == nil && (depth > 0 || len(r.rest) > 0) {
		kind := r.take(1)[0]
		if kind == typeEnd {
			break
		}
		item := Node{Key: r.key()}
		switch kind {
		case typeMap:
			item.Children = r.items(depth + 1)
		case typeString:
			item.Value = r.text()
		case typeInt32, typePointer, typeColour:
			item.Value = fmt.Sprint(binary.LittleEndian.Uint32(r.take(4)))
		case typeFloat32:
			item.Value = fmt.Sprint(math.Float32frombits(binary.LittleEndian.Uint32(r.take(4))))
		case typeUint64, typeInt64:
			item.Value = strconv.FormatUint(binary.LittleEndian.Uint64(r.take(8)), 10)
		default:
			r.fail(fmt.Errorf("key %q has unknown type %#02x", item.Key, kind))
		}
		items = append(items, item)
	}
	return items
}

func (r *binaryReader) take(n int) []byte {
	if len(r.rest) < n {
		r.fail(io.ErrUnexpectedEOF)
		return make([]byte, n)
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *binaryReader) key() string {
	if r.keys == nil {
		return r.text()
	}
	index := binary.LittleEndian.Uint32(r.take(4))
	if int64(index) >= int64(len(r.keys)) {
		r.fail(fmt.Errorf("key %d is not in the table", index))
		return ""
	}
	return r.keys[index]
}

func (r *binaryReader) text() string {
	text, rest, ended := bytes.Cut(r.rest, []byte{0})
	if !ended {
		r.fail(io.ErrUnexpectedEOF)
	}
	r.rest = rest
	return string(text)
}

func (r *binaryReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.rest = nil
}
