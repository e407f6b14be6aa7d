package picture

import (
	"errors"
	"image"
	"math/rand/v2"
)

// Reference is an image to look for on the screen, at its own size. It is safe for concurrent use.
//
// It is kept as probes: one for each opaque pixel, and a stricter one for the mean of the square at each.
// It matches where one slight shift of colour brings every probe within its slack.
type Reference struct {
	size         image.Point
	loose, exact pattern
}

// pattern is what a place must satisfy.
type pattern struct {
	probes            [2][]probe // by plane
	allowed           shifts
	solid             image.Point // the size, if no pixel is transparent
	darkest, lightest int32       // no probe accepts a pixel beyond these
}

// The planes are the means of squares, which reject most places sooner, and the pixels themselves.
const (
	blurred = iota
	sharp
)

const (
	square      = 4  // the side of what blur averages
	maxShift    = 12 // of the whole image's brightness or tint
	gainDivisor = 16 // and contrast may differ by one part in this
)

type probe struct {
	x, y      uint16
	plane     uint16
	low, high [3]int16 // the colour, give or take the slack
}

// slack is a floor, plus sixteenths of the contrast nearby: JPEG rings around edges, and smears their tint most.
var slack = [2]struct{ floor, sixteenths colour }{
	blurred: {colour{4, 8, 8}, colour{1, 7, 7}},
	sharp:   {colour{18, 32, 32}, colour{3, 20, 20}},
}

// edgeContrast is assumed at the border, since an edge just outside a cropped image leaves its JPEG noise inside.
var edgeContrast = colour{48, 32, 32}

// NewReference reads a PNG or JPEG. Transparent pixels match anything.
func NewReference(data []byte) (*Reference, error) {
	img, err := decodeWithAlpha(data)
	if err != nil {
		return nil, err
	}
	for i := 3; i < len(img.Pix); i += 4 {
		if img.Pix[i] >= 250 { // an editor's rounding
			img.Pix[i] = 0xff
		}
	}
	squares, mean, count := survey(img)
	if count == 0 {
		return nil, errors.New("the image is transparent all over, so it would match anything")
	}
	r := &Reference{size: img.Rect.Size()}
	contrasts := squares.contrasts()
	for plane, pixels := range planesOf(img) {
		r.loose.probes[plane] = make([]probe, 0, count)
		margin := [2]int{blurred: square - 1}[plane]
		for y := range r.size.Y - margin {
			for x := range r.size.X - margin {
				if offset := img.PixOffset(x, y); opaque(pixels, offset) {
					p := probe{x: uint16(x), y: uint16(y), plane: uint16(plane)}
					p.expect(colourAt(pixels, offset), contrasts[(y+margin/2)/square][(x+margin/2)/square], mean)
					r.loose.probes[plane] = append(r.loose.probes[plane], p)
				}
			}
		}
	}
	// Shuffled, the first few probes are a fair sample of the whole image.
	random := rand.New(rand.NewPCG(1, 1))
	for _, probes := range r.loose.probes {
		random.Shuffle(len(probes), func(i, j int) { probes[i], probes[j] = probes[j], probes[i] })
	}
	r.exact.probes[sharp] = make([]probe, 0, count)
	for _, p := range r.loose.probes[sharp] {
		for c := range p.low {
			p.low[c] = (p.low[c] + p.high[c]) / 2
		}
		p.high = p.low
		r.exact.probes[sharp] = append(r.exact.probes[sharp], p)
	}
	r.loose.complete(r.size, anyShift)
	r.exact.complete(r.size, shifts{})
	return r, nil
}

func (p *pattern) complete(size image.Point, allowed shifts) {
	p.allowed = allowed
	p.darkest = 255
	if len(p.probes[sharp]) == size.X*size.Y {
		p.solid = size
	}
	for _, probe := range p.probes[sharp] {
		p.darkest = min(p.darkest, int32(probe.low[0])+allowed.low[0])
		p.lightest = max(p.lightest, int32(probe.high[0])+allowed.high[0])
	}
}

func (p *probe) expect(value, contrast, mean colour) {
	rule := slack[p.plane]
	for c := range value {
		give := rule.floor[c] + contrast[c]*rule.sixteenths[c]/16 + abs(value[c]-mean[c])/gainDivisor
		p.low[c], p.high[c] = int16(value[c]-give), int16(value[c]+give)
	}
}

func opaque(pixels []byte, offset int) bool { return pixels[offset+3] == 0xff }

// extent is the least and greatest of some colours.
type extent struct {
	low, high colour
	seen      bool
}

func (e *extent) include(other extent) {
	if !e.seen {
		*e = other
	} else if other.seen {
		for c := range e.low {
			e.low[c], e.high[c] = min(e.low[c], other.low[c]), max(e.high[c], other.high[c])
		}
	}
}

// extremes are those of each square, by line and column.
type extremes [][]extent

// survey looks at the opaque pixels.
func survey(img *image.RGBA) (squares extremes, mean colour, count int) {
	squares = make(extremes, (img.Rect.Dy()+square-1)/square)
	var sum [3]int64
	for y := range img.Rect.Dy() {
		if y%square == 0 {
			squares[y/square] = make([]extent, (img.Rect.Dx()+square-1)/square)
		}
		for x := range img.Rect.Dx() {
			if opaque(img.Pix, img.PixOffset(x, y)) {
				value := colourAt(img.Pix, img.PixOffset(x, y))
				squares[y/square][x/square].include(extent{value, value, true})
				for c := range sum {
					sum[c] += int64(value[c])
				}
				count++
			}
		}
	}
	for c := range mean {
		mean[c] = int32(sum[c] / int64(max(1, count)))
	}
	return squares, mean, count
}

func (e extremes) contrasts() [][]colour {
	all := make([][]colour, len(e))
	for line := range e {
		for column := range e[line] {
			all[line] = append(all[line], e.contrastAround(column, line))
		}
	}
	return all
}

// contrastAround looks as far as a JPEG block reaches, which for tint is twice as far.
func (e extremes) contrastAround(column, line int) (contrast colour) {
	within := func(reach int) (all extent) {
		for _, squares := range e[max(0, line-reach):min(len(e), line+reach+1)] {
			for _, other := range squares[max(0, column-reach):min(len(squares), column+reach+1)] {
				all.include(other)
			}
		}
		return all
	}
	near, far := within(8/square), within(16/square)
	atBorder := line == 0 || column == 0 || line == len(e)-1 || column == len(e[0])-1
	for c, all := range []extent{near, far, far} {
		contrast[c] = all.high[c] - all.low[c]
		if atBorder {
			contrast[c] = max(contrast[c], edgeContrast[c])
		}
	}
	return contrast
}
