package mcp

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"image"

	"deckhand/internal/fault"
)

// id names an image by all that coordinates need of it, so that it means the same to any run of the server.
// It ends in a checksum, as one that was miscopied would click somewhere else.
func (v view) id() string {
	var packed []byte
	for _, p := range []image.Point{v.size, v.screen, v.region.Min, v.region.Size()} {
		packed = binary.AppendUvarint(binary.AppendUvarint(packed, uint64(p.X)), uint64(p.Y))
	}
	packed = binary.BigEndian.AppendUint16(packed, uint16(crc32.ChecksumIEEE(packed)))
	return base64.RawURLEncoding.EncodeToString(packed)
}

func viewOf(id string) (view, error) {
	packed, _ := base64.RawURLEncoding.DecodeString(id)
	next := func() int {
		value, length := binary.Uvarint(packed)
		packed = packed[max(0, length):]
		return int(uint16(value))
	}
	point := func() image.Point { return image.Pt(next(), next()) }
	v := view{size: point(), screen: point()}
	corner := point()
	v.region = image.Rectangle{Min: corner, Max: corner.Add(point())}
	if v.id() != id || v.region.Empty() || v.size.X == 0 || v.size.Y == 0 {
		return v, fault.New(fault.Usage, "%.40q is not the id of an image", id).
			Fix("Copy it from the answer that had the image, or take another screenshot.")
	}
	return v, nil
}
