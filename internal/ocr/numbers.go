package ocr

import (
	"slices"
	"strings"

	"deckhand/internal/lazy"
)

var (
	digits       = lazy.Regexp(`\d+`)
	markedNumber = lazy.Regexp(`(?:^|[^\pL\d])(-\p{Sc}?\.?\d+|\.\d+)|(\d+(?: ?[.,:/-] ?\d+)+)`)
	separated    = lazy.Regexp(`\d+(?: ?[.,:/-] ?\d+)+`)
	sameMark     = strings.NewReplacer(",", ".", " ", "", "$", "", "€", "", "£", "", "¥", "")
	lastRoman    = lazy.Regexp(`\pL\W+[ivx]+\W*$`)
	likeRoman    = lazy.Regexp(`[ivxl1]*$`)
	strokes      = strings.NewReplacer("l", "i", "1", "i")
)

// hasNumbersOf checks what letters and digits alone do not tell: that 1.5 is not 15, -5 not 5, 1 2 not 12, II not III and A+ not A-.
func (l Line) hasNumbersOf(wanted string, s span) bool {
	wanted = strings.TrimSpace(strings.ReplaceAll(plain(wanted), "−", "-"))
	read := plain(textOf(l.glyphs[s.first:s.end]))
	count := 0
	for i := s.first; i < s.end; i++ {
		if isDigit(l.at(i)) && (i == s.first || !isDigit(l.at(i-1)) || l.startsWord(i)) {
			count++
		}
	}
	if inWanted := len(digits().FindAllString(wanted, -1)); inWanted > 0 && count > inWanted {
		return false
	}
	if lastRoman().MatchString(wanted) && strokesOf(read) != strokesOf(wanted) {
		return false
	}
	if sign := rune(wanted[len(wanted)-1]); (sign == '+' || sign == '-') && l.at(s.end-1) != sign {
		return false
	}
	return slices.Equal(marksOf(read), marksOf(wanted))
}

// strokesOf gives the end of a text that may be a Roman numeral. The word before may add to it, as Level does.
func strokesOf(text string) string { return strokes.Replace(likeRoman().FindString(fold(text))) }

// marksOf lists the numbers that have a sign, and then those that have a separator.
func marksOf(text string) (marked []string) {
	for _, match := range markedNumber().FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			marked = append(marked, sameMark.Replace(match[1]))
		}
	}
	for _, number := range separated().FindAllString(text, -1) {
		marked = append(marked, sameMark.Replace(number))
	}
	return marked
}

// disputes reports whether a line has other numbers than a sure reading of the same words. Two tries at each number
// would double the chance of finding a wrong one.
func (l Line) disputes(first Line) bool {
	const sure = 0.8
	numbers := func(text string) string {
		text = plain(text)
		if last := text[strings.LastIndexByte(text, ' ')+1:]; lastRoman().MatchString(strokes.Replace(text)) && !digits().MatchString(last) {
			return strokesOf(last)
		}
		return strings.Join(append(digits().FindAllString(text, -1), marksOf(text)...), " ")
	}
	if first.Confidence < sure || !Middle(l.Box).In(first.Box) || !Middle(first.Box).In(l.Box) {
		return false
	}
	mine, theirs := numbers(l.Text), numbers(first.Text)
	return mine != "" && theirs != "" && mine != theirs
}
