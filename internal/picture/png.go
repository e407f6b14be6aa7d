package picture

import (
	"bytes"
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"image"
	"slices"

	"github.com/klauspost/compress/flate"
)

// PNG encodes as 8-bit RGB. Bands are deflated side by side, each flushed to a whole byte, and so join into one stream.
func PNG(img *image.RGBA) []byte {
	size := img.Rect.Size()
	lineLength := 1 + 3*size.X
	chunks, sums := make([][]byte, countBands(size)), make([]checksum, countBands(size))
	inBands(size, func() func(band) {
		var packed bytes.Buffer
		packer, _ := flate.NewWriter(nil, flate.BestSpeed) // fails only for an unknown level
		buffer := make([]byte, min(size.Y, bandHeight(size.X))*lineLength+2)
		return func(b band) {
			for y := b.top; y < b.bottom; y++ {
				filter(buffer[(y-b.top)*lineLength:], img, y)
			}
			lines := buffer[:(b.bottom-b.top)*lineLength]
			packed.Reset()
			packer.Reset(&packed)
			_, _ = packer.Write(lines) // a bytes.Buffer does not fail
			_ = packer.Flush()
			chunks[b.index] = chunk("IDAT", packed.Bytes())
			sums[b.index] = checksum{adler32.Checksum(lines), len(lines)}
		}
	})

	const bitDepth, rgb = 8, 2
	header := append(binary.BigEndian.AppendUint64(nil, uint64(size.X)<<32|uint64(size.Y)), bitDepth, rgb, 0, 0, 0)
	zlibHeader, lastBlock := []byte{0x78, 0x01}, []byte{0x03, 0x00}
	return bytes.Join(slices.Concat(
		[][]byte{[]byte("\x89PNG\r\n\x1a\n"), chunk("IHDR", header), chunk("IDAT", zlibHeader)},
		chunks,
		[][]byte{chunk("IDAT", binary.BigEndian.AppendUint32(lastBlock, join(sums))), chunk("IEND", nil)},
	), nil)
}

// filter writes a line as its difference from the one above, two pixels at a time. It needs two bytes to spare.
func filter(to []byte, img *image.RGBA, y int) {
	const up, topBits = 2, 0x8080808080808080
	line := row(img, y)
	var above []byte
	if y > 0 {
		above = row(img, y-1)
	} else {
		above = make([]byte, len(line))
	}
	to[0] = up
	to = to[1:]
	for ; len(line) >= 8 && len(above) >= 8 && len(to) >= 8; to, line, above = to[6:], line[8:], above[8:] {
		a, b := binary.LittleEndian.Uint64(line), binary.LittleEndian.Uint64(above)
		difference := ((a | topBits) - (b &^ topBits)) ^ ((a ^ ^b) & topBits)
		binary.LittleEndian.PutUint64(to, difference&0xffffff|difference>>32<<24)
	}
	if len(line) > 0 {
		to[0], to[1], to[2] = line[0]-above[0], line[1]-above[1], line[2]-above[2]
	}
}

func chunk(kind string, data []byte) []byte {
	out := binary.BigEndian.AppendUint32(make([]byte, 0, len(data)+12), uint32(len(data)))
	out = append(append(out, kind...), data...)
	return binary.BigEndian.AppendUint32(out, crc32.ChecksumIEEE(out[4:]))
}

// checksum is the Adler-32 of so many bytes.
type checksum struct {
	sum    uint32
	length int
}

// join gives the checksum of the parts laid end to end.
func join(parts []checksum) uint32 {
	const modulus = 65521
	low, high := uint64(1), uint64(0)
	for _, part := range parts {
		carried := low + modulus - 1 // each part began from 1 instead
		high = (high + uint64(part.sum>>16) + carried*uint64(part.length)) % modulus
		low = (carried + uint64(part.sum&0xffff)) % modulus
	}
	return uint32(high<<16 | low)
}
