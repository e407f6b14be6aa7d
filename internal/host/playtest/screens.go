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
var smallShot, lastShot = api.Shot{MaxSize: 640, Quality: 70}, api.Shot{MaxSize: 1280}

// screens takes the timeline's screens beside the flow, so that no step waits for one.
type screens struct {
	capturing sync.Mutex // held during a capture
	on        atomic.Bool
	wanted    chan struct{}
	done      chan struct{}
}

func startScreens(ctx context.Context, r *run) *screens {
	s := &screens{wanted: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(s.done)
		for gap, due := time.Second/2, time.Now(); ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-s.wanted:
			case <-time.After(time.Until(due)):
			}
			s.capturing.Lock()
			start := time.Now()
			if s.on.Load() {
				// Neither a machine with no screen nor a game that has just gone is this flow's concern.
				if jpeg, blank, err := r.capture(ctx, ".jpg", smallShot); err == nil && !blank && s.on.Load() {
					gap = r.timeline.Screen(start, jpeg)
				}
			}
			s.capturing.Unlock()
			// Where a capture is slow, as gamescope's is, the game is left alone for most of the time.
			due = start.Add(gap)
			_ = pause.For(ctx, max(3*time.Since(start), gap/4))
		}
	}()
	return s
}

func (s *screens) resume() { s.on.Store(true) }

// pause returns once no capture is under way.
func (s *screens) pause() {
	s.capturing.Lock()
	defer s.capturing.Unlock()
	s.on.Store(false)
}

// abandon pauses at once, and drops a capture that is under way.
func (s *screens) abandon() { s.on.Store(false) }

func (s *screens) takeSoon() {
	select {
	case s.wanted <- struct{}{}:
	default:
	}
}

func (s *screens) wait() { <-s.done }

func (r *run) capture(ctx context.Context, extension string, shot api.Shot) (data []byte, blank bool, err error) {
	result, err := drive.Input(ctx, r.deck, drive.Request{
		Steps: []steps.Step{{Verb: steps.Screenshot, Text: "screen" + extension, Source: "screenshot"}}, Shot: shot,
		Keep: func(_ string, picture []byte) error { data = picture; return nil },
	}, progress.Discard)
	return data, err == nil && result.Screenshots[0].Blank, err
}

func (r *run) captureLast(ctx context.Context) {
	if jpeg, _, err := r.capture(ctx, ".jpg", lastShot); err == nil {
		r.timeline.Screen(time.Now(), jpeg)
	}
}
