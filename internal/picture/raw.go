package picture

import (
	"encoding/binary"
	"image"
	"math/bits"
)

// Layout says where the colours are in a little-endian pixel of 2 to 4 bytes.
type Layout struct {
	Bytes            int
	Red, Green, Blue uint32 // masks
}

// The usual layouts, named from the lowest bits up.
var (
	BGRX  = Layout{4, 0xff0000, 0xff00, 0xff}
	RGBX  = Layout{4, 0xff, 0xff00, 0xff0000}
	BGR30 = Layout{4, 0x3ff << 20, 0x3ff << 10, 0x3ff}
	RGB30 = Layout{4, 0x3ff, 0x3ff << 10, 0x3ff << 20}
)

// FromRaw copies a display server's pixels, whose lines are stride bytes apart.
func FromRaw(pixels []byte, size image.Point, stride int, layout Layout) *image.RGBA {
	img := image.NewRGBA(image.Rectangle{Max: size})
	convert := layout.unpack
	if layout == BGRX {
		convert = swapRedAndBlue
	}
	inLines(size, func(y int) { convert(row(img, y), pixels[y*stride:][:size.X*layout.Bytes]) })
	return img
}

func swapRedAndBlue(to, from []byte) {
	for ; len(from) >= 8 && len(to) >= 8; to, from = to[8:], from[8:] {
		pair := bits.RotateLeft64(binary.BigEndian.Uint64(from), 32)
		binary.LittleEndian.PutUint64(to, pair>>8|0xff000000ff000000)
	}
	BGRX.unpack(to, from)
}

func (l Layout) unpack(to, from []byte) {
	red, green, blue := channelOf(l.Red), channelOf(l.Green), channelOf(l.Blue)
	for ; len(from) >= l.Bytes; to, from = to[4:], from[l.Bytes:] {
		var pixel uint32
		if len(from) >= 4 {
			pixel = binary.LittleEndian.Uint32(from)
		} else {
			for i, part := range from {
				pixel |= uint32(part) << (8 * i)
			}
		}
		binary.LittleEndian.PutUint32(to, red.of(pixel)|green.of(pixel)<<8|blue.of(pixel)<<16|0xff<<24)
	}
}

// channel stretches the bits under a mask to 0..255.
type channel struct{ mask, scale uint64 }

func channelOf(mask uint32) channel { return channel{uint64(mask), (255 << 48) / uint64(max(1, mask))} }

func (c channel) of(pixel uint32) uint32 { return uint32((uint64(pixel)&c.mask*c.scale + 1<<47) >> 48) }
