//go:build linux

package steam

import (
	"encoding/binary"
	"maps"
	"slices"
)

// field is an item of a binary VDF, Steam's file format. Its value is a string, a uint32 or more fields.
type field struct {
	key   string
	value any
}

// appendBinary writes a binary VDF. Its two kinds differ only in how they write a key.
func appendBinary(out []byte, fields []field, appendKey func([]byte, string) []byte) []byte {
	const nested, text, number, end = 0, 1, 2, 8
	for _, f := range fields {
		switch value := f.value.(type) {
		case []field:
			out = appendBinary(appendKey(append(out, nested), f.key), value, appendKey)
		case string:
			out = appendString(appendKey(append(out, text), f.key), value)
		case uint32:
			out = binary.LittleEndian.AppendUint32(appendKey(append(out, number), f.key), value)
		}
	}
	return append(out, end)
}

func appendString(out []byte, text string) []byte { return append(out, text+"\x00"...) }

// encodeAppInfo writes version 29 of appinfo.vdf, whose keys are indexes into a table at its end.
func encodeAppInfo(apps map[uint32][]field) []byte {
	const magic, universe, headerSize, summarySize = 0x07564429, 1, 16, 60
	order := binary.LittleEndian
	var table []string
	appendIndex := func(out []byte, key string) []byte {
		if !slices.Contains(table, key) {
			table = append(table, key)
		}
		return order.AppendUint32(out, uint32(slices.Index(table, key)))
	}
	var entries []byte
	for _, appID := range slices.Sorted(maps.Keys(apps)) {
		info := append([]field{{"appid", appID}}, apps[appID]...)
		entry := appendBinary(make([]byte, summarySize), []field{{"appinfo", info}}, appendIndex)
		entries = order.AppendUint32(order.AppendUint32(entries, appID), uint32(len(entry)))
		entries = append(entries, entry...)
	}
	entries = order.AppendUint32(entries, 0)

	out := order.AppendUint32(order.AppendUint32(nil, magic), universe)
	out = order.AppendUint64(out, uint64(headerSize+len(entries)))
	out = order.AppendUint32(append(out, entries...), uint32(len(table)))
	for _, key := range table {
		out = appendString(out, key)
	}
	return out
}
