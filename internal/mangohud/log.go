// Package mangohud reads the CSV logs of MangoHud and mangoapp: of any version,
// finished or still being written, and as a spreadsheet saves them again.
package mangohud

import (
	"bufio"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"deckhand/internal/fault"
)

const (
	// MaxFrames is two days at 60 fps.
	MaxFrames = 10_000_000

	maxLine      = 16 << 20 // a power cut can leave a long run of zeros
	maxFrame     = time.Hour
	sensorPeriod = 500 * time.Millisecond // MangoHud refreshes its sensors no faster
	shortestGap  = 2 * time.Second
)

// Log is every frame of a log, in order.
type Log struct {
	System System
	Frames []time.Duration
	// Elapsed is the log's own clock from the start of the first frame to the end of the
	// last. It exceeds their sum where frames are missing, and is 0 if the log has no clock.
	Elapsed  time.Duration
	Readings []Reading
	// CutAt is the line of an unfinished last row, which is left out; else 0.
	// A log that is still being written often has one.
	CutAt int
}

// System is what a log says of the machine. Any of it may be empty.
type System struct{ OS, CPU, GPU string }

// Reading is the sensors at one moment, by column name. MangoHud writes 0 for a sensor that it lacks.
type Reading struct {
	At     time.Duration
	Values map[string]float64
}

// Read reads a whole log. The error is fault.NoFrames for a log that has no frame
// yet, and fault.BadRun for one that is damaged, ambiguous or sampled.
func Read(r io.Reader) (*Log, error) {
	text := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), headSize)
	head, err := text.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	layout, err := findLayout(string(head))
	if err != nil {
		return nil, err
	}
	if _, err := text.Discard(layout.start); err != nil {
		return nil, err
	}
	lines, log := bufio.NewScanner(text), &builder{layout: layout, Log: Log{System: layout.system}}
	lines.Buffer(make([]byte, headSize), maxLine)
	lines.Split(layout.nextLine)
	var row []string
	line := layout.line + 1
	for ; lines.Scan(); line++ {
		text := lines.Text()
		row = layout.cells(row[:0], text)
		if isBlank(row) {
			continue
		}
		if err := log.add(row, line); err != nil {
			if text[len(text)-1] == layout.ending {
				return nil, err
			}
			log.CutAt = line
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, bad("line %d is too long to be a frame", line).Fix("Remove that line.")
	} else if lines.Err() != nil {
		return nil, lines.Err()
	}
	return log.finish()
}

type builder struct {
	Log
	*layout
	total, nextReading time.Duration
	first, last        float64 // of the elapsed column
	gaps               float64 // the time in long jumps of that column, in its unit
	pauses             int     // how many those are
}

func (b *builder) add(row []string, line int) error {
	if err := b.checkWidth(row, line); err != nil {
		return err
	}
	if len(b.Frames) == MaxFrames {
		return bad("it has more than %d frames", MaxFrames).Fix("Log a shorter stretch.")
	}
	length, err := b.cell(row, b.frametime, line)
	if err != nil {
		return err
	}
	if length*b.frameUnit > float64(maxFrame) {
		return bad("line %d: a frame time of %s is over an hour", line, row[b.frametime]).Fix(useOriginal)
	}
	frame := time.Duration(length*b.frameUnit + 0.5)
	if err := b.tick(row, frame, line); err != nil || frame == 0 { // some versions start with an empty row
		return err
	}
	if b.total >= b.nextReading {
		b.read(row)
	}
	b.Frames = append(b.Frames, frame)
	b.total += frame
	return nil
}

// tick follows the log's clock.
func (b *builder) tick(row []string, frame time.Duration, line int) error {
	if b.elapsed < 0 {
		return nil
	}
	now, err := b.cell(row, b.elapsed, line)
	switch {
	case err != nil:
		return err
	case len(b.Frames) == 0:
		b.first = now
	case now < b.last:
		return bad("line %d: the elapsed time goes back, so the rows were sorted or two logs were joined", line).
			Fix("Keep one log to a file, in the order of its elapsed column.")
	case (now-b.last)*b.clockUnit > float64(frame+shortestGap):
		b.pauses++
		b.gaps += now - b.last - float64(frame)/b.clockUnit
	}
	b.last = now
	return nil
}

func (b *builder) read(row []string) {
	reading := Reading{At: b.total, Values: map[string]float64{}}
	for i, name := range b.columns {
		if value, ok := b.notation.parse(row[i]); ok && i != b.fps && i != b.frametime && i != b.elapsed {
			reading.Values[name] = value
		}
	}
	b.Readings = append(b.Readings, reading)
	b.nextReading = b.total + sensorPeriod
}

func (b *builder) finish() (*Log, error) {
	if len(b.Frames) == 0 {
		return nil, noFrames()
	}
	if b.elapsed < 0 {
		return &b.Log, nil
	}
	span := (b.last - b.first) * b.clockUnit
	if span > float64(math.MaxInt64/2) {
		return nil, bad("its elapsed column spans centuries").Fix(useOriginal)
	}
	b.Elapsed = time.Duration(span) + b.Frames[0]
	// One row a frame makes the frame times add up to the clock, but for a few pauses.
	framed, steps := float64(b.total-b.Frames[0]), float64(len(b.Frames)-1)
	unbroken := span - b.gaps*b.clockUnit
	if b.pauses > len(b.Frames)/2 || max(unbroken, framed) > 1.1*min(unbroken, framed)+float64(slack) {
		return nil, sampled("it has a row every %.0f ms, while a frame takes %.1f ms", span/steps/1e6, framed/steps/1e6)
	}
	return &b.Log, nil
}

// slack allows for a row that was written late.
const slack = 50 * time.Millisecond

const useOriginal = "Use the file as MangoHud wrote it."

func bad(format string, args ...any) *fault.Error { return fault.New(fault.BadRun, format, args...) }

func noFrames() error {
	return fault.New(fault.NoFrames, "the log has no frames").
		Fix("Let the game draw for a few seconds while MangoHud logs.")
}

func sampled(format string, args ...any) error {
	return bad("the log is sampled, so its percentiles and hitches would be wrong: "+format, args...).
		Fix("Log every frame, with log_interval=0 in MANGOHUD_CONFIG.")
}

func isBlank(row []string) bool {
	return !slices.ContainsFunc(row, func(cell string) bool { return trim(cell) != "" })
}
