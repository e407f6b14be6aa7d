//go:build linux

package logs

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"deckhand/internal/api"
	"deckhand/internal/fault"
)

// filter says which lines are wanted.
type filter struct {
	since, until time.Time // zero is no limit
	pattern      string
	matches      func(line []byte) bool
	lines        int
}

func newFilter(request api.SteamLogsRequest, now time.Time) (f filter, err error) {
	f = filter{pattern: request.Pattern, lines: request.Lines}
	if f.lines < 0 {
		return f, fault.New(fault.Usage, "%d is not a number of lines", f.lines).Fix("Ask for 1 or more, or 0 for all.")
	}
	if f.since, err = parseTime(request.Since, now); err != nil {
		return f, err
	}
	if f.until, err = parseTime(request.Until, now); err != nil {
		return f, err
	}
	if !f.until.IsZero() && (request.Follow || f.until.Before(f.since)) {
		return f, fault.New(fault.Usage, "--until must come after --since, and does not go with --follow").
			Fix("For ages, that is --since 2h --until 1h.")
	}
	f.matches, err = parsePattern(request.Pattern)
	return f, err
}

func (f filter) timed() bool { return !f.since.IsZero() || !f.until.IsZero() }

func (f filter) within(when time.Time) bool {
	return !when.Before(f.since.Truncate(time.Second)) && (f.until.IsZero() || !when.After(f.until))
}

func parsePattern(pattern string) (func([]byte) bool, error) {
	if pattern == "" {
		return func([]byte) bool { return true }, nil
	}
	if len(pattern) > 2 && pattern[0] == '/' && pattern[len(pattern)-1] == '/' {
		expression, err := regexp.Compile(pattern[1 : len(pattern)-1])
		if err != nil {
			return nil, fault.New(fault.Usage, "%w", err).
				Fix("Correct the expression, or leave out its slashes to search for the very text.")
		}
		return expression.Match, nil
	}
	return containing(bytes.ToLower([]byte(pattern))), nil
}

// containing ignores case.
// It looks for the text's rarest character first, which is many times quicker than lowering each line.
func containing(text []byte) func([]byte) bool {
	const common = "zqjxkvwbyfg,mp_.hucd/l-:srnoiat9876543210e " // in logs, the most common last
	anchor := -1
	for i, c := range text {
		if c < utf8.RuneSelf && (anchor < 0 || strings.IndexByte(common, c) < strings.IndexByte(common, text[anchor])) {
			anchor = i
		}
	}
	if anchor < 0 {
		return func(line []byte) bool { return bytes.Contains(bytes.ToLower(line), text) }
	}
	cases := slices.Compact([]byte{text[anchor], byte(unicode.ToUpper(rune(text[anchor])))})
	return func(line []byte) bool {
		for _, c := range cases {
			for rest := line; len(rest) >= len(text); rest = rest[1:] {
				i := bytes.IndexByte(rest[anchor:len(rest)-len(text)+anchor+1], c)
				if i < 0 {
					break
				}
				rest = rest[i:]
				if bytes.EqualFold(rest[:len(text)], text) {
					return true
				}
			}
		}
		return false
	}
}

// parseTime reads an age, or a time as the Deck's clock and its logs show it.
func parseTime(text string, now time.Time) (time.Time, error) {
	text = strings.Trim(text, " []")
	if text == "" {
		return time.Time{}, nil
	}
	age := strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(text), "-"), " ago"), " ", "")
	if days, err := strconv.ParseUint(strings.TrimSuffix(age, "d"), 10, 16); err == nil && strings.HasSuffix(age, "d") {
		return now.AddDate(0, 0, -int(days)), nil
	}
	if span, err := time.ParseDuration(strings.Replace(age, "min", "m", 1)); err == nil {
		return now.Add(-span), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if when, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return when, nil
		}
	}
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if clock, err := time.Parse(layout, text); err == nil {
			when := time.Date(now.Year(), now.Month(), now.Day(),
				clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location())
			if when.After(now) {
				when = when.AddDate(0, 0, -1)
			}
			return when, nil
		}
	}
	return time.Time{}, fault.New(fault.Usage, "%.100q is neither an age nor a time", text).
		Fix(`Write it like 90s, 10m, 2h, 3d, 14:30 or "2026-03-01 14:30".`)
}

// clock follows the times that lines start with. A line with none belongs to the one before.
type clock struct {
	stamp [len(time.DateTime)]byte
	now   time.Time
}

func (c *clock) read(line []byte) {
	line = bytes.TrimPrefix(line, []byte("["))
	if len(line) < len(c.stamp) || line[4] != '-' || bytes.HasPrefix(line, c.stamp[:]) {
		return
	}
	copy(c.stamp[:], line)
	stamp := string(line[:10]) + " " + string(line[11:len(c.stamp)]) // the journal has a T between them
	if when, err := time.ParseInLocation(time.DateTime, stamp, time.Local); err == nil {
		c.now = when
	}
}
