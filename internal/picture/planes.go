package picture

import (
	"encoding/binary"
	"image"
)

func colourAt(pixels []byte, offset int) colour {
	pixel := binary.LittleEndian.Uint32(pixels[offset:])
	return colourOf(int32(pixel&0xff), int32(pixel>>8&0xff), int32(pixel>>16&0xff))
}

func lumaAt(pixels []byte, offset int) int32 {
	pixel := pixels[offset : offset+3]
	return lumaOf(int32(pixel[0]), int32(pixel[1]), int32(pixel[2]))
}

func pixelsOf(img *image.RGBA) []byte { return img.Pix[:(img.Rect.Dy()-1)*img.Stride+4*img.Rect.Dx()] }

// planesOf gives two planes with the image's stride. A blurred pixel is the mean of the square whose corner it is.
func planesOf(img *image.RGBA) [2][]byte {
	pixels := pixelsOf(img)
	means := make([]byte, len(pixels))
	inBands(img.Rect.Size(), func() func(band) {
		across := make([]byte, min(len(pixels), (bandHeight(img.Rect.Dx())+square-1)*img.Stride))
		return func(b band) {
			lines := pixels[b.top*img.Stride : min(len(pixels), (b.bottom+square-1)*img.Stride)]
			averageFour(across, lines, 4)
			averageFour(means[b.top*img.Stride:], across[:len(lines)], img.Stride)
		}
	})
	return [2][]byte{blurred: means, sharp: pixels}
}

// averageFour makes each byte the mean of four that are a step apart, as far as there are four.
func averageFour(to, from []byte, step int) {
	half := func(a, b uint64) uint64 { return a&b + (a^b)&0xfefefefefefefefe>>1 }
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(from[i : i+8]) }
	i, end := 0, len(from)-3*step
	for ; i+8 <= end; i += 8 {
		mean := half(half(word(i), word(i+step)), half(word(i+2*step), word(i+3*step)))
		binary.LittleEndian.PutUint64(to[i:i+8], mean)
	}
	one := func(i int) uint64 { return uint64(from[i]) }
	for ; i < end; i++ {
		to[i] = byte(half(half(one(i), one(i+step)), half(one(i+2*step), one(i+3*step))))
	}
}
