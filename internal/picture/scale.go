package picture

import (
	"encoding/binary"
	"image"
)

// Fit scales down until the longer side is no more than longest. With 0, or a small enough image, it returns img.
func Fit(img *image.RGBA, longest int) *image.RGBA {
	size := img.Rect.Size()
	side := max(size.X, size.Y)
	if longest <= 0 || side <= longest {
		return img
	}
	size = size.Mul(longest).Add(image.Pt(side/2, side/2)).Div(side)
	return Resize(img, image.Pt(max(1, size.X), max(1, size.Y)))
}

// Resize makes each new pixel the average of the area that it covers, so that thin lines and text survive.
func Resize(img *image.RGBA, size image.Point) *image.RGBA {
	if size == img.Rect.Size() {
		return img
	}
	out := image.NewRGBA(image.Rectangle{Max: size})
	columns, lines := spans(img.Rect.Dx(), size.X), spans(img.Rect.Dy(), size.Y)
	inBands(size, func() func(band) {
		sums := make([]uint64, img.Rect.Dx())
		return func(b band) {
			for y := b.top; y < b.bottom; y++ {
				clear(sums)
				for i, weight := range lines[y].weights {
					addLine(sums, row(img, lines[y].first+i), weight)
				}
				narrow(row(out, y), sums, columns)
			}
		}
	})
	return out
}

// A pixel's four channels are summed at once, in 16 bits each.
const (
	lowBytes = 0x00ff00ff00ff00ff
	halves   = 0x0080008000800080
)

func addLine(sums []uint64, line []byte, weight uint64) {
	for ; len(sums) >= 2 && len(line) >= 8; sums, line = sums[2:], line[8:] {
		pair := binary.LittleEndian.Uint64(line)
		even, odd := pair&lowBytes, pair>>8&lowBytes
		sums[0] += (even&0xffffffff | odd<<32) * weight
		sums[1] += (even>>32 | odd&^0xffffffff) * weight
	}
	if len(sums) > 0 {
		pixel := uint64(binary.LittleEndian.Uint32(line))
		sums[0] += (pixel | pixel<<24) & lowBytes * weight
	}
}

func narrow(to []byte, sums []uint64, columns []span) {
	for x, column := range columns {
		total := uint64(halves)
		for i, sum := range sums[column.first:][:len(column.weights)] {
			total += (sum + halves) >> 8 & lowBytes * column.weights[i]
		}
		total = total >> 8 & lowBytes
		binary.LittleEndian.PutUint32(to[4*x:], uint32(total|total>>24))
	}
}

// span is the old pixels under a new one. Its weights add up to 256.
type span struct {
	first   int
	weights []uint64
}

func spans(from, to int) []span {
	all, weights := make([]span, to), make([]uint64, 0, from+to)
	for i := range all {
		// In these units an old pixel is `to` long, and a new one `from`.
		start, used, given := i*from, len(weights), 0
		for old := start / to; given < 256; old++ {
			covered := (min((old+1)*to-start, from)*256 + from/2) / from
			weights = append(weights, uint64(covered-given))
			given = covered
		}
		all[i] = span{start / to, weights[used:]}
	}
	return all
}
