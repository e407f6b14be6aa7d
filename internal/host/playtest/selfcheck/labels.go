package selfcheck

import (
	"cmp"
	"image"
	"slices"
	"strings"

	"deckhand/internal/host/reading"
	"deckhand/internal/lazy"
	"deckhand/internal/ocr"
	"deckhand/internal/picture"
	"deckhand/internal/steps"
)

var (
	words        = lazy.Regexp(`\pL[\pL'&-]*\pL( \pL[\pL'&-]*){0,5}`)
	numeral      = lazy.Regexp(`\d+\p{Ll}*`) // with its ending, as in 1st or 30s
	numberedName = lazy.Regexp(`^\pL[\pL ]*\pL ?(\d{1,3})(-\d+)?$|^第\d+\p{Han}$`)
	figure       = lazy.Regexp(`(?i)time|score|best|fps|ping|seed|version|build`)
)

// keepsNumber tells a name such as Level 2 from a figure that differs from run to run.
func (s *screen) keepsNumber(text string) bool {
	name := numberedName().FindStringSubmatch(text)
	return name != nil && !figure().MatchString(text) && (len(name[1]) <= 1 || !s.steered) &&
		(s.earlier == nil || s.lasted(steps.Label{Text: text}) || !s.lasted(steps.Label{Text: longestWords(text)}))
}

func longestWords(text string) string {
	text = numeral().ReplaceAllString(text, "0")
	return slices.MaxFunc(append(words().FindAllString(text, -1), ""), func(a, b string) int { return len(a) - len(b) })
}

// labelOf gives the part of a line that a flow can count on.
func (s *screen) labelOf(line ocr.Line) (steps.Label, bool) {
	if s.keepsNumber(line.Text) {
		return s.labelIn(line, line.Text)
	}
	return s.labelIn(line, longestWords(line.Text))
}

// labelIn makes a label of some of a line's text, if two readings agree on it.
func (s *screen) labelIn(line ocr.Line, text string) (label steps.Label, good bool) {
	const sure, leastLength = 0.9, 2
	label.Text = text
	query, err := label.Query()
	if err != nil || line.Confidence < sure || len([]rune(text)) < leastLength {
		return label, false
	}
	first, second := s.page.Find(query, line.Box), ocr.Page{Lines: s.page.Others}.Find(query, line.Box)
	if len(first) == 0 || len(second) == 0 {
		return label, false
	}
	// Save is not Delete Save. But a close neighbour may be read as a part of its line another time.
	around := image.Rect(line.Box.Min.X-line.Box.Dy(), ocr.Middle(line.Box).Y, line.Box.Max.X+line.Box.Dy(), ocr.Middle(line.Box).Y+1)
	crowded := slices.ContainsFunc(s.page.Legible(), func(other ocr.Line) bool { return other.Box != line.Box && other.Box.Overlaps(around) })
	label.Exact = first[0].Whole && second[0].Whole && !crowded
	return label, true
}

// newLabels gives those that were not on the previous screen, the most telling first.
func (s *screen) newLabels(previous *screen) (labels []steps.Label) {
	const leastLength, plain = 3, 0.97
	lines := slices.DeleteFunc(s.page.All(), s.isScenery)
	rank := func(l ocr.Line) int {
		size := l.Box.Dy() / 8 // so that among lines of one size the first wins, which is often a title
		if l.Confidence < plain {
			return size - 1000
		}
		return size
	}
	slices.SortStableFunc(lines, func(a, b ocr.Line) int { return cmp.Compare(rank(b), rank(a)) })
	var passing []steps.Label
	for _, line := range lines {
		label, good := s.labelOf(line)
		lasted := good && s.lasted(label)
		if last := strings.LastIndexByte(label.Text, ' '); !lasted && last > 0 && s.lasted(steps.Label{Text: strings.Fields(label.Text)[0]}) {
			label = steps.Label{Text: label.Text[:last]} // it is being typed, and may end in half a word
		}
		switch {
		case !good || len(label.Text) < leastLength || previous.shows(label) && !previous.hasOnlyAsPart(label) || slices.Contains(labels, label):
		case lasted:
			labels = append(labels, label)
		case s.Exact:
			passing = append(passing, label)
		}
	}
	if labels == nil {
		return passing
	}
	return labels
}

// isScenery reports whether a line is small and stands on no panel. It may be the name of a town that the game has made up.
func (s *screen) isScenery(l ocr.Line) bool {
	const heightsToAScreen = 32
	if l.Box.Dy()*heightsToAScreen > s.page.Bounds.Dy() {
		return false
	}
	for y := l.Box.Min.Y; y < l.Box.Max.Y; y++ {
		if picture.Plain(s.image, image.Rect(l.Box.Min.X+l.Box.Dy()/2, y, l.Box.Max.X-l.Box.Dy()/2, y+1)) {
			return false
		}
	}
	return true
}

// hasOnlyAsPart reports whether an exact label would not be met here: Options, where there is only Game Options.
func (s *screen) hasOnlyAsPart(label steps.Label) bool {
	query, _ := label.Query()
	return label.Exact && len(s.page.Suspect(query, label.Region)) == 0
}

func (s *screen) goneLabels(previous *screen) (gone []steps.Label) {
	if previous == nil {
		return nil
	}
	for _, label := range previous.newLabels(s) {
		if label.Exact = false; !s.shows(label) {
			gone = append(gone, label)
		}
	}
	return gone
}

// changedFigures gives the lines in which only a number has changed, and has then stayed, as when a setting was turned up.
func (s *screen) changedFigures(previous *screen) (labels []steps.Label) {
	for _, line := range s.page.Legible() {
		label, good := s.labelIn(line, line.Text)
		if good && previous != nil && !s.steered && !figure().MatchString(line.Text) && s.lasted(label) && !previous.shows(label) {
			labels = append(labels, label)
		}
	}
	return labels
}

// labelAt names the words under the pointer so that a click finds them, or gives nil. A click beside them may be on
// an arrow or a slider, and stays where it was.
func (s *screen) labelAt(move steps.Step) *steps.Label {
	at := pixelOf(move, s.page.Bounds.Size())
	line, found := s.lineAt(at)
	if !found {
		return nil
	}
	label, good := s.labelOf(line)
	query, _ := label.Query()
	if good && label.Text != line.Text && len(s.page.Find(query, image.Rectangle{})) > 1 {
		label, good = s.labelIn(line, line.Text) // the rest tells it from the others
		query, _ = label.Query()
	}
	if !good || !s.Exact && !s.lasted(label) {
		return nil
	}
	places := reading.Preferred(s.page.Find(query, image.Rectangle{}))
	index := slices.IndexFunc(places, func(m ocr.Match) bool { return ocr.Middle(m.Box).In(line.Box) && at.In(m.Box.Inset(-m.Box.Dy()/4)) })
	if index < 0 {
		return nil
	}
	if len(places) > 1 {
		label.Nth = index + 1
	}
	return &label
}

func (s *screen) lineAt(at image.Point) (nearest ocr.Line, found bool) {
	apart := func(l ocr.Line) int { return max(ocr.Middle(l.Box).Y-at.Y, at.Y-ocr.Middle(l.Box).Y) }
	for _, line := range s.page.Legible() {
		if at.In(line.Box.Inset(-line.Box.Dy()/4)) && (!found || apart(line) < apart(nearest)) {
			nearest, found = line, true
		}
	}
	return nearest, found
}
