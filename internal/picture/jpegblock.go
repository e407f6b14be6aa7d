package picture

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
)

// block is 8x8 samples, in units of 1/65536.
type block [64]float32

// coder turns blocks of brightness, or of tint, into bits.
type coder struct {
	order  [64]uint8 // zigzag
	scales block     // in that order: they finish the transform and quantise
	middle float32   // the sum of a block that counts as zero
	dc, ac [256]code
}

type code struct{ bits, length uint32 }

func readTables(header []byte) (luma, chroma *coder) {
	luma, chroma = &coder{middle: 128 * 64 << 16}, &coder{}
	quantisers, _ := segment(header, quantiserMarker)
	huffman, _ := segment(header, huffmanMarker)
	rest := header[huffman+4:]
	for i, c := range []*coder{luma, chroma} {
		c.setSteps(header[quantisers+5+65*i:][:64])
		for _, table := range []*[256]code{&c.dc, &c.ac} {
			counts, next := rest[1:17], uint32(0)
			rest = rest[17:]
			for length, count := range counts {
				for _, symbol := range rest[:count] {
					table[symbol] = code{next, uint32(length + 1)}
					next++
				}
				rest = rest[count:]
				next <<= 1
			}
		}
	}
	return luma, chroma
}

func (c *coder) setSteps(steps []byte) {
	gain := func(frequency int) float64 {
		if frequency == 0 {
			return 1
		}
		return math.Sqrt2 * math.Cos(float64(frequency)*math.Pi/16)
	}
	i := 0
	for diagonal := range 15 {
		for along := max(0, diagonal-7); along <= min(7, diagonal); along++ {
			x, y := along, diagonal-along
			if diagonal%2 == 1 {
				x, y = y, x
			}
			c.order[i], c.scales[i] = uint8(8*y+x), float32(1/(float64(steps[i])*gain(x)*gain(y)*8*65536))
			i++
		}
	}
}

// transform is the Arai-Agui-Nakajima DCT of each line. It writes them as columns, so twice makes a whole one.
func transform(to, from *block) {
	for i := range 8 {
		s := (*[8]float32)(from[8*i:])
		a0, a1, a2, a3 := s[0]+s[7], s[1]+s[6], s[2]+s[5], s[3]+s[4]
		d0, d1, d2, d3 := s[0]-s[7], s[1]-s[6], s[2]-s[5], s[3]-s[4]

		outer, inner, slope := a0+a3, a1+a2, a0-a3
		turned := (a1 - a2 + slope) * (1 / math.Sqrt2)
		to[i], to[32+i], to[16+i], to[48+i] = outer+inner, outer-inner, slope+turned, slope-turned

		low, high, between := d3+d2, d1+d0, (d2+d1)*(1/math.Sqrt2)
		shared := (low - high) * 0.382683433
		low, high = low*0.541196100+shared, high*1.306562965+shared
		plus, minus := d0+between, d0-between
		to[40+i], to[24+i], to[8+i], to[56+i] = minus+low, minus-low, plus+high, plus-high
	}
}

// encode writes a block, given the mean of the one before, and returns its own.
func (c *coder) encode(out *bitWriter, b *block, before int32) int32 {
	var half block
	transform(&half, b)
	transform(b, &half)
	b[0] -= c.middle
	var values [64]int32
	var present uint64
	for i := range values {
		const rounder = 3 << 22 // in a float this large, the last bits are the nearest whole number
		value := int32(math.Float32bits(b[c.order[i]&63]*c.scales[i]+rounder) - math.Float32bits(rounder))
		values[i] = value
		present = present<<1 | uint64(uint32(value|-value)>>31)
	}

	const endOfBlock, sixteenZeros = 0x00, 0xf0
	out.putValue(&c.dc, 0, values[0]-before)
	last := 0
	for present <<= 1; present != 0; {
		zeros := bits.LeadingZeros64(present)
		last += zeros + 1
		present = present << (zeros & 63) << 1
		for ; zeros >= 16; zeros -= 16 {
			out.put(c.ac[sixteenZeros])
		}
		out.putValue(&c.ac, zeros, values[last&63])
	}
	if last < 63 {
		out.put(c.ac[endOfBlock])
	}
	return values[0]
}

type bitWriter struct {
	data    []byte
	pending uint64
	count   uint32
}

func (w *bitWriter) put(c code) {
	w.pending = w.pending<<(c.length&63) | uint64(c.bits)
	w.count += c.length
	if w.count >= 32 {
		w.count -= 32
		w.data = binary.BigEndian.AppendUint32(w.data, uint32(w.pending>>(w.count&63)))
	}
}

func (w *bitWriter) putValue(table *[256]code, zeros int, value int32) {
	sign := value >> 31
	length := uint32(bits.Len32(uint32(value ^ sign - sign)))
	prefix := table[uint8(zeros<<4)|uint8(length)]
	w.put(code{prefix.bits<<(length&31) | uint32(value+sign)&(1<<(length&31)-1), prefix.length + length})
}

// finish pads to a whole byte and returns the bytes, with those that look like markers escaped.
// The writer starts afresh.
func (w *bitWriter) finish() []byte {
	padding := -w.count % 8
	w.put(code{1<<padding - 1, padding})
	for ; w.count > 0; w.count -= 8 {
		w.data = append(w.data, byte(w.pending>>(w.count-8)))
	}
	escaped := bytes.ReplaceAll(w.data, []byte{0xff}, []byte{0xff, 0})
	w.data = w.data[:0]
	return escaped
}
