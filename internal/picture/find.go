package picture

import (
	"image"
	"sync"
)

// Find returns the middle of a match, in the screen's coordinates:
// the first in reading order, but an exact one before any other.
func (r *Reference) Find(screen *image.RGBA) (middle image.Point, found bool) {
	places := screen.Rect.Size().Sub(r.size).Add(image.Pt(1, 1))
	if places.X <= 0 || places.Y <= 0 {
		return image.Point{}, false
	}
	v := view{[2][]byte{sharp: pixelsOf(screen)}, screen.Stride, places}
	at, found := v.first(&r.exact)
	if !found {
		v.planes = planesOf(screen)
		if at, found = v.first(&r.loose); !found {
			return image.Point{}, false
		}
		at = v.refine(r.loose.probes, at)
	}
	return at.Add(r.size.Div(2)).Add(screen.Rect.Min), true
}

// view is a screen, ready to be probed. A corner is the offset in its planes of a place for the reference.
type view struct {
	planes [2][]byte
	stride int
	places image.Point
}

func (v *view) corner(place image.Point) int { return place.Y*v.stride + 4*place.X }

func (v *view) offset(p *probe) int { return int(p.y)*v.stride + 4*int(p.x) }

func (v *view) first(pattern *pattern) (at image.Point, found bool) {
	var mutex sync.Mutex
	beaten := func(y int) bool {
		mutex.Lock()
		defer mutex.Unlock()
		return found && at.Y < y
	}
	inBands(v.places, func() func(band) {
		s := &search{view: v, pattern: pattern, rejectedUntil: make([]int, v.places.X)}
		return func(b band) {
			s.start = b.top * v.stride
			s.ruledOut = append(s.ruledOut[:0], make([]bool, (b.bottom-b.top)*v.stride/4)...)
			for y := b.top; y < b.bottom && !beaten(y); y++ {
				if x := s.inLine(y); x >= 0 {
					mutex.Lock()
					if !found || y < at.Y {
						at, found = image.Pt(x, y), true
					}
					mutex.Unlock()
				}
			}
		}
	})
	return at, found
}

// refine walks to the best match nearby, as a soft image also matches a little before its true place.
func (v *view) refine(probes [2][]probe, at image.Point) image.Point {
	sample := probes[sharp][:min(len(probes[sharp]), 1024)]
	least := v.misfit(sample, v.corner(at))
	for {
		best := at
		for i := range 9 {
			if next := at.Add(image.Pt(i%3-1, i/3-1)); next != at && next.In(image.Rectangle{Max: v.places}) {
				if misfit := v.misfit(sample, v.corner(next)); misfit < least {
					best, least = next, misfit
				}
			}
		}
		if best == at || !v.fits(probes, best) {
			return at
		}
		at = best
	}
}

func (v *view) fits(probes [2][]probe, place image.Point) bool {
	open := anyShift
	return v.firstFailure(probes[blurred], v.corner(place), &open) < 0 &&
		v.firstFailure(probes[sharp], v.corner(place), &open) < 0
}

// misfit is the variance of the differences in brightness, which a shift leaves alone.
func (v *view) misfit(probes []probe, corner int) float64 {
	var sum, squares int64
	for i := range probes {
		p := &probes[i]
		difference := int64(lumaAt(v.planes[sharp], corner+v.offset(p))) - int64(p.low[0]+p.high[0])/2
		sum += difference
		squares += difference * difference
	}
	return float64(squares) - float64(sum)*float64(sum)/float64(len(probes))
}

// shifts are those that would satisfy the probes tried so far.
type shifts struct{ low, high colour }

var anyShift = shifts{colour{-maxShift, -maxShift, -maxShift}, colour{maxShift, maxShift, maxShift}}

// firstFailure narrows the shifts by each probe in turn. It returns the probe that leaves none, or -1.
func (v *view) firstFailure(probes []probe, corner int, open *shifts) int {
	for i := range probes {
		p := &probes[i]
		pixel := v.planes[p.plane&1][corner+v.offset(p):][:3]
		red, blue := int32(pixel[0]), int32(pixel[2])
		luma := lumaOf(red, int32(pixel[1]), blue)
		if open.narrow(0, luma, p) || open.narrow(1, blue-luma, p) || open.narrow(2, red-luma, p) {
			return i
		}
	}
	return -1
}

func (s *shifts) narrow(c int, value int32, p *probe) (none bool) {
	s.low[c], s.high[c] = max(s.low[c], value-int32(p.high[c])), min(s.high[c], value-int32(p.low[c]))
	return s.low[c] > s.high[c]
}
