package vdf

import (
	"encoding/binary"
	"fmt"
	"io"
	"strings"
)

// appinfo.vdf is a header, then an entry for each app, then an app id of 0. An entry is the app's id, the size of
// the rest, a summary, and binary VDF. In version 29 the keys are indexes into a table at the end of the file.
const (
	appInfo28   = 0x07564428
	appInfo29   = 0x07564429
	summarySize = 60 // state, time, access token, change number and two hashes

	// maxPart keeps a damaged size from exhausting memory.
	maxPart = 64 << 20
)

// ReadAppInfo reads one app from appinfo.vdf. That file holds tens of megabytes, so the other apps are stepped over.
func ReadAppInfo(file io.ReaderAt, size int64, appID uint32) (Node, error) {
	header, err := readPart(file, 0, 16)
	if err != nil {
		return Node{}, err
	}
	var r binaryReader
	var firstEntry int64
	switch magic := binary.LittleEndian.Uint32(header); magic {
	case appInfo28:
		firstEntry = 8
	case appInfo29:
		firstEntry = 16
		tableAt := int64(binary.LittleEndian.Uint64(header[8:])) + 4 // after the number of keys
		table, err := readPart(file, tableAt, size-tableAt)
		if err != nil {
			return Node{}, err
		}
		r.keys = strings.Split(string(table), "\x00")
	default:
		return Node{}, fmt.Errorf("unknown format %#08x", magic)
	}
	if r.rest, err = findEntry(file, firstEntry, appID); err != nil {
		return Node{}, err
	}
	root, err := r.parse()
	return root.Get("appinfo"), err
}

// findEntry gives an app's binary VDF, searching from the entry at the offset.
func findEntry(file io.ReaderAt, offset int64, appID uint32) ([]byte, error) {
	head := make([]byte, 8)
	for {
		n, err := file.ReadAt(head, offset)
		id, size := binary.LittleEndian.Uint32(head), int64(binary.LittleEndian.Uint32(head[4:]))
		switch {
		case n >= 4 && id == 0:
			return nil, fmt.Errorf("app %d is not listed", appID)
		case n < len(head):
			return nil, err
		case id == appID:
			return readPart(file, offset+8+summarySize, size-summarySize)
		}
		offset += 8 + size
	}
}

func readPart(file io.ReaderAt, offset, size int64) ([]byte, error) {
	if offset < 0 || size < 0 || size > maxPart {
		return nil, fmt.Errorf("%d bytes at offset %d cannot be right", size, offset)
	}
	part := make([]byte, size)
	_, err := io.ReadFull(io.NewSectionReader(file, offset, size), part)
	return part, err
}
