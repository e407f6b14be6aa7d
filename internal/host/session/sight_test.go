package session_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/host/session/sessiontest"
	"deckhand/internal/lab"
	"deckhand/internal/steps"
)

func TestSlowCapturesCostAPressOneGlanceAtMost(t *testing.T) {
	const capture = 300 * time.Millisecond
	sessiontest.Run(t, func(t *testing.T, deck *sessiontest.Deck) {
		var mutex sync.Mutex
		var free time.Time
		api.Glance.Handle(deck.Server, func(context.Context, api.GlanceRequest, api.Stream[api.None]) (api.Picture, error) {
			mutex.Lock() // gamescope takes one at a time, and drops none that has begun
			free = time.Now().Add(max(0, time.Until(free)) + capture)
			done := free
			mutex.Unlock()
			time.Sleep(time.Until(done))
			return api.Picture{Digest: 1, JPEG: []byte("screen")}, nil
		})
		s := deck.Session()
		s.KeepRolling()
		lab.Must(t, launch(t.Context(), s))
		tap, err := steps.Parse([]string{"key tap a"})
		lab.Must(t, err)
		press := func() (delay time.Duration, seen bool) {
			start := time.Now()
			observer := s.Recording().Observe(t.Context(), tap)
			delay = time.Since(start)
			observer.Done(0)
			time.Sleep(capture) // the picture that answers
			observer.End()
			return delay, observer.Sights[0] != nil
		}
		press()
		for _, c := range []struct {
			thinking, delay time.Duration
			seen            bool
		}{
			{150 * time.Millisecond, 0, false},
			{500 * time.Millisecond, 200 * time.Millisecond, true}, // a glance began at 400
			{time.Minute, capture, true},
		} {
			time.Sleep(c.thinking)
			if delay, seen := press(); delay != c.delay || seen != c.seen {
				t.Errorf("after %v of thinking, the press was %v late, and the screen seen: %v", c.thinking, delay, seen)
			}
		}
	})
}
