//go:build linux

package logs

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"deckhand/internal/api"
	"deckhand/internal/redact"
)

const (
	maxLine   = 64 << 10 // the rest of one is left out
	pieceSize = 256 << 10
)

// A source writes a log's wanted lines to its output.
type source interface {
	past(context.Context) error
	follow(context.Context) error // from where past stopped
	close()
}

// Read emits the lines that are asked for, redacted, log by log.
// If it is to follow, it then goes on until ctx ends, and emits from several goroutines.
func Read(
	ctx context.Context, home string, request api.SteamLogsRequest, private api.Private, emit func(api.SteamLog),
) error {
	wanted, err := newFilter(request, time.Now())
	if err != nil {
		return err
	}
	logs, err := choose(home, request.Names)
	if err != nil {
		return err
	}
	redactor := redactorFor(private)
	var followers []func(context.Context) error
	for _, l := range logs {
		piece := l.SteamLog
		piece.Path = redactor.Text(piece.Path)
		out := &output{send: func(text []byte) {
			piece.Text = redactor.Text(strings.ToValidUTF8(string(text), "\uFFFD"))
			emit(piece)
		}}
		var source source = &file{path: l.Path, wanted: wanted, out: out, growing: request.Follow}
		if l.journal != nil {
			source = &journal{log: l, wanted: wanted, out: out}
		}
		defer source.close()
		err := source.past(ctx)
		if len(request.Names) == 0 && (errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist)) {
			continue // one that was not named must not spoil a search of all
		} else if err != nil {
			return err
		}
		out.flush()
		followers = append(followers, source.follow)
	}
	if !request.Follow {
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, follow := range followers {
		group.Go(func() error { return follow(ctx) })
	}
	return group.Wait()
}

func redactorFor(private api.Private) redact.Redactor {
	return redact.Everything().AtHome(private.Home).Hiding(private.Words...)
}

// output gathers lines into pieces.
type output struct {
	send func([]byte)
	text []byte
}

func (o *output) add(line []byte) {
	o.text = append(append(o.text, line...), '\n')
	if len(o.text) > pieceSize {
		o.flush()
	}
}

func (o *output) flush() {
	if len(o.text) > 0 {
		o.send(o.text)
	}
	o.text = o.text[:0]
}

// lastLines holds back the last so many that it is given, until flush. With no limit, it passes each on at once.
type lastLines struct {
	out         *output
	limit, seen int
	lines       [][]byte
}

func (l *lastLines) add(line []byte) {
	if l.limit == 0 {
		l.out.add(line)
		return
	}
	if len(l.lines) < l.limit {
		l.lines = append(l.lines, nil)
	}
	at := l.seen % l.limit
	l.lines[at] = append(l.lines[at][:0], line...)
	l.seen++
}

func (l *lastLines) flush() {
	for i := range l.lines {
		l.out.add(l.lines[(l.seen+i)%len(l.lines)])
	}
}

// eachLine gives lines without their endings, and returns the bytes that they took.
// With whole, it leaves an unfinished one.
func eachLine(ctx context.Context, from io.Reader, whole bool, use func([]byte)) (length int64, err error) {
	reader := bufio.NewReaderSize(from, maxLine)
	for count := 0; count%1024 != 0 || ctx.Err() == nil; count++ {
		line, err := reader.ReadSlice('\n')
		size := len(line)
		if errors.Is(err, bufio.ErrBufferFull) {
			line = append(bytes.Clone(line), "…"...)
			for errors.Is(err, bufio.ErrBufferFull) && ctx.Err() == nil {
				var rest []byte
				rest, err = reader.ReadSlice('\n')
				size += len(rest)
			}
		}
		if err == nil || size > 0 && !whole {
			length += int64(size)
			use(bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")))
		}
		if err == io.EOF {
			return length, nil
		} else if err != nil {
			return length, err
		}
	}
	return length, ctx.Err()
}
