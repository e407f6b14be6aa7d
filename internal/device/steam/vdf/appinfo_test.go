package vdf

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"testing"
)

const wantedApp = 891390

// appInfoFile holds other apps of 4 KB each, and then the wanted one, whose name is Play.
func appInfoFile(magic uint32, others int) []byte {
	order := binary.LittleEndian
	entry := func(appID uint32, body string) []byte {
		head := order.AppendUint32(order.AppendUint32(nil, appID), uint32(summarySize+len(body)))
		return slices.Concat(head, bytes.Repeat([]byte{0xee}, summarySize), []byte(body))
	}
	entries := bytes.Repeat(entry(7, strings.Repeat("\xff", 4096)), others)
	header, end := order.AppendUint32(order.AppendUint32(nil, magic), 1), make([]byte, 4)
	if magic == appInfo28 {
		return slices.Concat(header, entries, entry(wantedApp, "\x00appinfo\x00\x01name\x00Play\x00\x08\x08"), end)
	}
	entries = slices.Concat(entries, entry(wantedApp, "\x00\x02\x00\x00\x00\x01\x00\x00\x00\x00Play\x00\x08\x08"), end)
	header = order.AppendUint64(header, uint64(16+len(entries)))
	return slices.Concat(header, entries, []byte("\x03\x00\x00\x00name\x00other\x00appinfo\x00"))
}

type countingReader struct {
	io.ReaderAt
	bytes int
}

func (r *countingReader) ReadAt(into []byte, offset int64) (int, error) {
	r.bytes += len(into)
	return r.ReaderAt.ReadAt(into, offset)
}

func TestReadAppInfo(t *testing.T) {
	for _, magic := range []uint32{appInfo28, appInfo29} {
		data := appInfoFile(magic, 500)
		file := &countingReader{ReaderAt: bytes.NewReader(data)}
		app, err := ReadAppInfo(file, int64(len(data)), wantedApp)
		if app.Get("name").Value != "Play" || file.bytes > len(data)/100 {
			t.Errorf("%#x: got %v, %v, from %d bytes of %d", magic, app, err, file.bytes, len(data))
		}
		if _, err := ReadAppInfo(file, int64(len(data)), 8); err == nil {
			t.Errorf("%#x: found an app that is not there", magic)
		}
	}
	later := appInfoFile(appInfo29+1, 1)
	if _, err := ReadAppInfo(bytes.NewReader(later), int64(len(later)), wantedApp); err == nil {
		t.Error("a later format was read")
	}
}

func TestACutAppInfoGivesNothingWrong(t *testing.T) {
	for _, magic := range []uint32{appInfo28, appInfo29} {
		data := appInfoFile(magic, 1)
		for size := range len(data) {
			app, _ := ReadAppInfo(bytes.NewReader(data[:size]), int64(size), wantedApp)
			if len(app.Children) > 0 && app.Get("name").Value != "Play" {
				t.Errorf("%#x cut at %d: got %v", magic, size, app)
			}
		}
	}
}
