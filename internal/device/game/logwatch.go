//go:build linux

package game

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/enginelog"
	"deckhand/internal/fault"
	"deckhand/internal/pause"
)

const watchPeriod = 20 * time.Millisecond

// LogWatch judges a launch's output for a flow. It knows every pattern beforehand and reads as the game prints,
// so its verdicts depend neither on when they are asked for, nor on the link, nor on other readers.
type LogWatch struct {
	run      Run
	wanted   []*regexp.Regexp // each is searched for after the match of the one before
	unwanted []*regexp.Regexp
	allowed  []*regexp.Regexp

	mutex     sync.Mutex
	reader    *LogReader
	failure   error
	ended     bool
	matches   []string    // of the first of wanted
	after     LogPosition // the end of the last of those
	awaited   int         // how many of them have been given
	offences  map[string]string
	scanner   enginelog.Scanner
	unallowed string
	excerpt   excerpt
}

// WatchLog begins a watch, which reads until ctx ends. It can be asked until the game's next watch begins.
func (r Run) WatchLog(ctx context.Context, patterns api.LogPatterns) (w *LogWatch, err error) {
	w = &LogWatch{run: r, reader: r.ReadLog(LogPosition{}), offences: map[string]string{}}
	if w.wanted, err = compileAll(patterns.Wanted); err != nil {
		return nil, err
	}
	if w.unwanted, err = compileAll(patterns.Unwanted); err != nil {
		return nil, err
	}
	if w.allowed, err = compileAll(patterns.Allowed); err != nil {
		return nil, err
	}
	r.logWatches.Store(r.id, w)
	go func() {
		for pause.For(ctx, watchPeriod) == nil {
			if w.mutex.TryLock() { // or else somebody is reading already
				w.readLocked(w.reader.Read)
				w.mutex.Unlock()
			}
		}
	}()
	return w, nil
}

// compileAll compiles a pattern once, however often a flow repeats it.
func compileAll(texts []string) (patterns []*regexp.Regexp, err error) {
	compiled := map[string]*regexp.Regexp{}
	for _, text := range texts {
		if compiled[text] == nil {
			if compiled[text], err = regexp.Compile(text); err != nil {
				return nil, err
			}
		}
		patterns = append(patterns, compiled[text])
	}
	return patterns, nil
}

// CatchUp judges all that has been printed until now.
func (w *LogWatch) CatchUp() { w.read(w.reader.ReadAll) }

// End judges the rest of the output of a game that has ended.
func (w *LogWatch) End() {
	w.CatchUp()
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.ended = true
}

func (w *LogWatch) read(read func(func(LogPiece)) error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.readLocked(read)
}

func (w *LogWatch) readLocked(read func(func(LogPiece)) error) {
	if w.ended || w.failure != nil {
		return
	}
	w.failure = read(w.judge)
	if w.reader.Lost() {
		w.failure = api.LogLost(w.run.id)
	}
}

func (w *LogWatch) judge(piece LogPiece) {
	w.excerpt.add(piece)
	w.judgeErrors(piece)
	w.unwanted = slices.DeleteFunc(w.unwanted, func(pattern *regexp.Regexp) bool {
		line, _, found := piece.find(pattern)
		if found {
			w.offences[pattern.String()] = clip(line)
		}
		return found
	})
	for len(w.matches) < len(w.wanted) {
		if w.after.Output == piece.Output && w.after.Offset > piece.Offset {
			_, piece = piece.cut(min(len(piece.Text), int(w.after.Offset-piece.Offset)))
		}
		line, after, found := piece.find(w.wanted[len(w.matches)])
		if !found {
			break
		}
		w.matches, w.after = append(w.matches, fmt.Sprintf("%.1000s", line)), after
	}
}

// judgeErrors holds each script error against the allowed patterns, as the record keeps only the first few.
func (w *LogWatch) judgeErrors(piece LogPiece) {
	if len(w.allowed) == 0 || w.unallowed != "" {
		return
	}
	scanner := w.scanner
	for _, line := range piece.Lines() {
		before := scanner.Errors
		scanner.Line(line)
		allows := func(pattern *regexp.Regexp) bool { return pattern.MatchString(scanner.LastError) }
		if scanner.Errors > before && !slices.ContainsFunc(w.allowed, allows) {
			w.unallowed = clip(scanner.LastError)
			return
		}
	}
	if !piece.Unfinished { // which comes again
		w.scanner = scanner
	}
}

// News gives what has been found since the last call, with times from start.
func (w *LogWatch) News(start time.Time) (api.LogNews, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	news := api.LogNews{Offences: w.offences, Unallowed: w.unallowed}
	w.offences = map[string]string{}
	news.Lines, news.LeftOut = w.excerpt.take(start, w.ended)
	return news, w.failure
}

// AwaitWatchedLine is AwaitLine for the next pattern that the game's watch wants.
func (r Run) AwaitWatchedLine(ctx context.Context, pattern *regexp.Regexp) (string, error) {
	stored, watched := r.logWatches.Load(r.id)
	if !watched {
		return "", notWatched(r.id)
	}
	w := stored.(*LogWatch)
	for ; ; time.Sleep(awaitPeriod) {
		last := ctx.Err() != nil
		if last {
			w.CatchUp()
		} else {
			w.read(w.reader.Read)
		}
		if line, found, err := w.nextMatch(pattern); found || err != nil {
			return line, err
		} else if last {
			return "", context.Cause(ctx)
		}
	}
}

func (w *LogWatch) nextMatch(pattern *regexp.Regexp) (line string, found bool, err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	switch {
	case w.failure != nil:
		return "", false, w.failure
	case w.awaited >= len(w.wanted) || w.wanted[w.awaited].String() != pattern.String():
		return "", false, notWatched(w.run.id)
	case w.awaited < len(w.matches):
		w.awaited++
		return w.matches[w.awaited-1], true, nil
	case w.ended:
		return "", false, w.run.endedWithoutLine()
	}
	return "", false, nil
}

func notWatched(id string) error {
	return fault.New(fault.Failed, "the Deck has not been watching the log of %s for that line", id).
		Fix("Play the flow again.")
}
