//go:build linux

package logs

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"deckhand/internal/fault"
)

// journalLimit bounds a search of the journal, which a damaged one can make endless.
const journalLimit = time.Minute

// journal reads through journalctl, as the journal's format has no other reader without cgo.
type journal struct {
	log
	wanted filter
	out    *output
	cursor string
}

func (l log) hasEntries(ctx context.Context) (found bool) {
	ctx, cancel := context.WithTimeout(ctx, journalLimit)
	defer cancel()
	_ = l.journalctl(ctx, func([]byte) { found = true }, "--boot", "--lines=1")
	return found
}

// past keeps to this boot unless it is given a time.
func (j *journal) past(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, journalLimit)
	defer cancel()
	args := []string{"--show-cursor"}
	if !j.wanted.since.IsZero() {
		args = append(args, fmt.Sprint("--since=@", j.wanted.since.Unix()))
	}
	if !j.wanted.until.IsZero() {
		args = append(args, fmt.Sprint("--until=@", j.wanted.until.Unix()))
	}
	if !j.wanted.timed() {
		args = append(args, "--boot")
		if j.wanted.pattern == "" && j.wanted.lines > 0 {
			args = append(args, fmt.Sprint("--lines=", j.wanted.lines))
		}
	}
	last := &lastLines{out: j.out, limit: j.wanted.lines}
	defer last.flush()
	return j.journalctl(ctx, j.matching(last.add), args...)
}

func (j *journal) follow(ctx context.Context) error {
	from := "--lines=0"
	if j.cursor != "" {
		from = "--after-cursor=" + j.cursor
	}
	return j.journalctl(ctx, j.matching(func(line []byte) {
		j.out.add(line)
		j.out.flush()
	}), "--follow", from)
}

func (j *journal) matching(use func([]byte)) func([]byte) {
	return func(line []byte) {
		if cursor, is := bytes.CutPrefix(line, []byte("-- cursor: ")); is {
			j.cursor = string(cursor)
		} else if j.wanted.matches(line) {
			use(line)
		}
	}
}

func (j *journal) close() {}

// journalctl gives no lines on a machine that has no journal, or none that the user may read.
func (l log) journalctl(ctx context.Context, use func([]byte), args ...string) error {
	format := []string{"--quiet", "--no-pager", "--no-hostname", "--output=short-iso"}
	command := exec.CommandContext(ctx, "journalctl", slices.Concat(format, l.journal, args)...)
	var complaints strings.Builder
	command.Stderr = &complaints
	lines, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err == nil {
		var length int64
		length, err = eachLine(ctx, lines, false, use)
		err = cmp.Or(err, command.Wait())
		if length == 0 && ctx.Err() == nil {
			return nil
		}
	}
	if err == nil || errors.Is(err, exec.ErrNotFound) || errors.Is(ctx.Err(), context.Canceled) {
		return nil
	}
	err = cmp.Or(ctx.Err(), err)
	return fault.New(fault.NoLog, "cannot read all of the %s log: %w %.300s", l.Name, err, &complaints).
		Fix("Ask for less of it, or run `%s` on the Deck.", l.Path)
}
