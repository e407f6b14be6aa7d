//go:build linux

package game

import (
	"slices"
	"strings"
	"time"

	"deckhand/internal/api"
)

// A trace gets this much of a log, so that a chatty game cannot fill a slow link.
const (
	excerptBurst = 128 << 10 // bytes at once
	excerptRate  = 32 << 10  // and each second
	excerptTail  = 4 << 10   // beyond that at the game's end, whose last lines say why
	lineCost     = 12        // bytes that travel with a line
)

// excerpt is the newest lines of a log that have yet to be sent.
type excerpt struct {
	pieces     []LogPiece
	size       int
	leftOut    int
	unfinished LogPiece
	sent       LogPosition // the end of what was taken

	spent   float64 // of the burst
	spentAt time.Time
}

func (e *excerpt) add(piece LogPiece) {
	e.unfinished = LogPiece{}
	if piece.Unfinished {
		e.unfinished = piece
		return
	}
	e.pieces, e.size = append(e.pieces, piece), e.size+len(piece.Text)
	for e.size-len(e.pieces[0].Text) > excerptBurst {
		e.leftOut += strings.Count(e.pieces[0].Text, "\n")
		e.size -= len(e.pieces[0].Text)
		e.pieces = slices.Delete(e.pieces, 0, 1)
	}
}

// take gives as many of the newest lines as are allowed now, and counts those before them.
func (e *excerpt) take(start time.Time, last bool) (lines []api.LogLine, leftOut int) {
	for _, piece := range append(e.pieces, e.unfinished) {
		if piece.Output == e.sent.Output && piece.Offset < e.sent.Offset { // a line that was sent unfinished
			_, piece = piece.cut(min(len(piece.Text), int(e.sent.Offset-piece.Offset)))
		}
		for end, line := range piece.Lines() {
			lines = append(lines, api.LogLine{At: piece.Time(end - 1).Sub(start), Text: clip(line)})
			e.sent = LogPosition{piece.Output, piece.end()}
		}
	}
	e.spent = max(0, e.spent-time.Since(e.spentAt).Seconds()*excerptRate)
	e.spentAt = time.Now()
	allowed := float64(excerptBurst)
	if last {
		allowed += excerptTail
	}
	first := len(lines)
	for ; first > 0 && e.spent < allowed; first-- {
		e.spent += float64(len(lines[first-1].Text) + lineCost)
	}
	leftOut = e.leftOut + first
	e.pieces, e.size, e.leftOut, e.unfinished = nil, 0, 0, LogPiece{}
	if first == len(lines) { // the count goes with the next line
		e.leftOut = leftOut
		return nil, 0
	}
	return lines[first:], leftOut
}

// clip leaves far more than is shown, so that the host still knows a secret that crosses its own cut.
func clip(line string) string { return line[:min(len(line), 4<<10)] }
