//go:build linux

package screen

import (
	"bytes"
	"context"
	"io"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/lock"
	"deckhand/internal/fault"
)

const (
	livePace    = time.Second / 30
	retryPace   = 500 * time.Millisecond
	liveSize    = 1920
	liveQuality = 75
)

// Stream emits a picture for each byte that wanted gives, as soon as the screen differs from the last one.
// While it can take none, it says why, once.
func (s *Screen) Stream(ctx context.Context, wanted io.Reader, emit func(api.LiveFrame)) error {
	w := watcher{screen: s, quiet: lock.QuietIn(s.home), emit: emit}
	for {
		if _, err := io.ReadFull(wanted, make([]byte, 1)); err != nil {
			return err
		}
		for shown := false; !shown; shown = w.look(ctx) {
			select {
			case <-time.After(time.Until(w.next)):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

type watcher struct {
	screen *Screen
	quiet  lock.Quiet
	emit   func(api.LiveFrame)

	next   time.Time
	last   *Frame
	excuse string
}

func (w *watcher) look(ctx context.Context) (shown bool) {
	w.next = time.Now().Add(livePace)
	var capture api.Capture
	var err error
	allowed := w.quiet.TryCapture(func() {
		var frame *Frame
		if frame, err = w.screen.Capture(ctx, true); err == nil && !frame.same(w.last) {
			w.last = frame
			capture, err = frame.Encode(".jpg", api.Shot{MaxSize: liveSize, Quality: liveQuality})
		}
	})
	switch {
	case !allowed:
		w.pause("measuring", api.LiveFrame{Measuring: true})
	case err != nil:
		w.pause(err.Error(), api.LiveFrame{Problem: fault.From(err)})
	case capture.Data != nil:
		w.excuse = ""
		w.emit(api.LiveFrame{JPEG: capture.Data, Screen: capture.Screen})
	}
	return capture.Data != nil
}

func (w *watcher) pause(excuse string, sight api.LiveFrame) {
	if excuse != w.excuse {
		w.emit(sight)
	}
	w.excuse, w.last, w.next = excuse, nil, time.Now().Add(retryPace)
}

// same decodes nothing.
func (f *Frame) same(other *Frame) bool {
	if other == nil || f.Size != other.Size {
		return false
	}
	if f.png != nil || other.png != nil {
		return bytes.Equal(f.png, other.png)
	}
	mine, _ := f.Image() // only decoding fails
	theirs, _ := other.Image()
	return bytes.Equal(mine.Pix, theirs.Pix)
}
