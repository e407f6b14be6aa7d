package picture

import "slices"

const (
	maxRejecters = 16
	batch        = 128
	surveyAfter  = 4 // so many runs of ruleOut show that a survey of the screen will pay
)

// search tries every place in a band, and learns as it goes,
// so that nearly all cost a probe or two whatever the screen shows.
type search struct {
	*view
	*pattern

	rejecters []probe // the probes that rejected places lately, the best first
	start     int     // the band's first corner
	ruledOut  []bool  // by place in the band
	spent     [2]int  // probes tried in each plane since ruleOut last ran

	unskipped     int   // places that the rejecters had to reject one by one
	ruleOuts      int   // times that ruleOut has run
	surveyed      int   // lines of the screen
	rejectedUntil []int // by column: the places above this line hold a pixel that is too dark or too light
}

// inLine returns the first match in a line of places, or -1.
func (s *search) inLine(y int) int {
	start := y * s.stride
	ruledOut := s.ruledOut[(start-s.start)/4:][:s.places.X]
	if s.solid.Y > 0 && s.ruleOuts > surveyAfter {
		for s.surveyed = max(s.surveyed, y); s.surveyed < y+s.solid.Y; s.surveyed++ {
			s.survey(s.surveyed)
		}
	}
	for x := 0; x < len(ruledOut); x++ {
		if ruledOut[x] || y < s.rejectedUntil[x] {
			continue
		}
		if len(s.rejecters) > 0 {
			x += s.skip(&s.rejecters[0], start+4*x, len(ruledOut)-x)
		}
		if x < len(ruledOut) && !ruledOut[x] && y >= s.rejectedUntil[x] && s.matches(start+4*x) {
			return x
		}
	}
	return -1
}

// survey rejects the places that hold a pixel of this line which the reference could have nowhere.
func (s *search) survey(y int) {
	pixels := s.planes[sharp][y*s.stride:][:4*(s.places.X+s.solid.X-1)]
	span := uint32(s.lightest - s.darkest)
	for x, next := 0, 0; len(pixels) >= 4; x, pixels = x+1, pixels[4:] {
		if uint32(lumaAt(pixels, 0)-s.darkest) > span {
			for next = max(next, x-s.solid.X+1); next <= x && next < len(s.rejectedUntil); next++ {
				s.rejectedUntil[next] = y + 1
			}
		}
	}
}

// skip counts the places in a row that one probe rejects by brightness alone, which is most of them.
func (s *search) skip(p *probe, corner, places int) (skipped int) {
	least := int32(p.low[0]) - s.allowed.high[0]
	span := uint32(p.high[0]-p.low[0]) + 2*uint32(s.allowed.high[0])
	for pixels := s.planes[p.plane&1][corner+s.offset(p):][:4*places]; len(pixels) >= 4; pixels = pixels[4:] {
		if uint32(lumaAt(pixels, 0)-least) <= span {
			break
		}
		skipped++
	}
	return skipped
}

func (s *search) matches(corner int) bool {
	open := s.allowed
	if i := s.firstFailure(s.rejecters, corner, &open); i >= 0 {
		if i > 0 {
			s.rejecters[i], s.rejecters[i/2] = s.rejecters[i/2], s.rejecters[i]
		}
		// Now and then, look for a probe that would have let skip deal with this place.
		s.unskipped++
		if s.unskipped > 8*len(s.probes[sharp]) {
			s.unskipped = 0
			s.learn(s.probes[sharp], corner)
		}
		return false
	}
	for plane, probes := range s.probes {
		for some := range slices.Chunk(probes, batch) {
			s.spent[plane] += len(some)
			if i := s.firstFailure(some, corner, &open); i >= 0 {
				s.learn(append(slices.Clip(some), s.opponent(some[i:i+1], corner)), corner)
				return false
			}
		}
	}
	return true
}

// opponent finds a probe that wants another shift than one that has failed, or gives that one if it fails alone.
func (s *search) opponent(failed []probe, corner int) probe {
	open := s.allowed
	for _, probes := range [][]probe{failed, s.rejecters, s.probes[blurred], s.probes[sharp]} {
		if i := s.firstFailure(probes, corner, &open); i >= 0 {
			return probes[i]
		}
	}
	return failed[0]
}

// learn adds the two probes that disagree most to the rejecters.
// The first to fail may barely do so, and would then reject few other places.
func (s *search) learn(probes []probe, corner int) {
	var over, under [3]struct {
		by    int32
		probe *probe
	}
	for i := range probes {
		p := &probes[i]
		for c, value := range colourAt(s.planes[p.plane&1], corner+s.offset(p)) {
			if by := value - int32(p.high[c]); i == 0 || by > over[c].by {
				over[c].by, over[c].probe = by, p
			}
			if by := int32(p.low[c]) - value; i == 0 || by > under[c].by {
				under[c].by, under[c].probe = by, p
			}
		}
	}
	margin := func(c int) int32 { return max(over[c].by, s.allowed.low[c]) + max(under[c].by, s.allowed.low[c]) }
	c := slices.MaxFunc([]int{0, 1, 2}, func(a, b int) int { return int(margin(a) - margin(b)) })
	worst, other := over[c].probe, under[c].probe
	if under[c].by > over[c].by {
		worst, other = other, worst
	}
	s.rejecters = slices.Insert(s.rejecters[:min(len(s.rejecters), maxRejecters-2)], 0, *worst, *other)
	if s.spent[worst.plane] >= len(s.probes[worst.plane])/4 {
		s.spent[worst.plane] = 0
		s.ruleOuts++
		s.ruleOut(worst, other, corner)
	}
}

// ruleOut marks the later places that the pixel under the worst probe rejects as well.
// Without it, a speck on a plain screen would be hunted down anew from each place around it.
func (s *search) ruleOut(worst, other *probe, corner int) {
	pixel := corner + s.offset(worst)
	pair := []probe{1: *other}
	for i := range s.probes[worst.plane] {
		p := &s.probes[worst.plane][i]
		later := pixel - s.offset(p)
		place := (later - s.start) / 4
		inBand := later > corner && place < len(s.ruledOut) && later+s.offset(other)+4 <= len(s.planes[sharp])
		if !inBand || s.ruledOut[place] {
			continue
		}
		open := s.allowed
		pair[0] = *p
		s.ruledOut[place] = s.firstFailure(pair, later, &open) >= 0
	}
}
