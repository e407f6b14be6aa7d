package playtest

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/host/drive"
	"deckhand/internal/pause"
	"deckhand/internal/progress"
	"deckhand/internal/steps"
)

// The screens of the timeline are small, but for the last.
var filmShot, lastShot = api.Shot{MaxSize: 640, Quality: 70}, api.Shot{MaxSize: 1280}

// film takes the timeline's screens beside the flow, so that no step waits for one.
type film struct {
	shutter sync.Mutex // held during a capture
	rolling atomic.Bool
	nudges  chan struct{}
	done    chan struct{}
}

func startFilm(ctx context.Context, r *run) *film {
	f := &film{nudges: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(f.done)
		for gap, due := time.Second/2, time.Now(); ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-f.nudges:
			case <-time.After(time.Until(due)):
			}
			f.shutter.Lock()
			start := time.Now()
			if f.rolling.Load() {
				// Neither a machine with no screen nor a game that has just gone is this flow's concern.
				if jpeg, blank, err := r.capture(ctx, ".jpg", filmShot); err == nil && !blank && f.rolling.Load() {
					gap = r.timeline.Screen(start, jpeg)
				}
			}
			f.shutter.Unlock()
			// Where a capture is slow, as gamescope's is, the game is left alone for most of the time.
			due = start.Add(gap)
			_ = pause.For(ctx, max(3*time.Since(start), gap/4))
		}
	}()
	return f
}

// roll starts or pauses the film. Once it is paused, no capture is under way.
func (f *film) roll(on bool) {
	f.shutter.Lock()
	defer f.shutter.Unlock()
	f.rolling.Store(on)
}

// cut pauses the film, and drops a capture that is under way.
func (f *film) cut() { f.rolling.Store(false) }

// nudge asks for a screen soon.
func (f *film) nudge() {
	select {
	case f.nudges <- struct{}{}:
	default:
	}
}

func (f *film) end() { <-f.done }

func (r *run) capture(ctx context.Context, extension string, shot api.Shot) (data []byte, blank bool, err error) {
	result, err := drive.Input(ctx, r.deck, drive.Request{
		Steps: []steps.Step{{Verb: steps.Screenshot, Text: "screen" + extension, Source: "screenshot"}}, Shot: shot,
		Keep: func(_ string, picture []byte) error { data = picture; return nil },
	}, progress.Discard)
	return data, err == nil && result.Screenshots[0].Blank, err
}

func (r *run) lastLook(ctx context.Context) {
	if jpeg, _, err := r.capture(ctx, ".jpg", lastShot); err == nil {
		r.timeline.Screen(time.Now(), jpeg)
	}
}
