//go:build linux

package frames

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/session"
	"deckhand/internal/device/x11"
	"deckhand/internal/fault"
	"deckhand/internal/pause"
)

// frame is one frame's time, and about when it ended.
type frame struct{ end, took time.Duration }

// endingAt places frames that follow each other without a gap.
func endingAt(end time.Duration, times []time.Duration) []frame {
	frames := make([]frame, len(times))
	for i, took := range slices.Backward(times) {
		frames[i] = frame{end, took}
		end -= took
	}
	return frames
}

// tighten moves back the frames that were reported late: each had ended by the time that the next began.
func tighten(frames []frame) []frame {
	for i := len(frames) - 2; i >= 0; i-- {
		frames[i].end = min(frames[i].end, frames[i+1].end-frames[i+1].took)
	}
	return frames
}

// feed is a source that is recording.
type feed struct {
	name   string        // in a run's conditions
	lead   time.Duration // until the first frame is reported
	finish func() ([]frame, error)
	// progress grows with each frame. It is nil for a source that tells nothing until the end.
	progress func() int64
	// answers stands in for progress: it reports whether the game answers within hangLimit, which it does by drawing.
	answers func(context.Context) bool
}

// stillDraws waits for a frame that ends from now on.
func (f *feed) stillDraws(ctx context.Context) bool {
	if f.progress == nil {
		return f.answers(ctx)
	}
	// The first report may be of frames that were already on their way.
	if !f.advances(ctx) {
		return false
	}
	return f.advances(ctx)
}

// advances counts its looks rather than the time, so that a pause of the whole machine does not use up hangLimit.
func (f *feed) advances(ctx context.Context) bool {
	const lookEvery = 10 * time.Millisecond
	before := f.progress()
	for range hangLimit / lookEvery {
		if pause.For(ctx, lookEvery) != nil {
			return false
		}
		if f.progress() != before {
			return true
		}
	}
	return false
}

// awaitFrames waits for a game that is still loading. One that draws nothing fails later.
func (f *feed) awaitFrames(ctx context.Context) {
	if f.progress == nil {
		return
	}
	last, steps := f.progress(), 0
	_, _ = pause.Until(ctx, pollEvery, startLimit, func() bool {
		if latest := f.progress(); latest != last {
			last = latest
			steps++
		}
		return steps == 3
	})
}

// sources are listed with the best first. One that cannot be used says why.
var sources = []struct {
	name           string
	needsGamescope bool
	open           func(*Meter, context.Context, *subject) (*feed, error)
}{
	{api.SourceGamescope, true, (*Meter).openQuery},
	{api.SourceMangoapp, true, (*Meter).openMangoapp},
	{api.SourceQueue, true, (*Meter).openQueue},
	{api.SourceMangoHud, false, (*Meter).openHUD},
	{api.SourceX11, false, (*Meter).openX11},
}

// open starts the source with a name or, for "", the best that can be used.
func (m *Meter) open(ctx context.Context, name string, s *subject) (*feed, error) {
	var reasons []string
	for _, source := range sources {
		if name != "" && name != source.name {
			continue
		}
		if source.needsGamescope && s.screen.compositor == nil {
			reasons = []string{"the game does not run in gamescope"}
			continue
		}
		f, err := source.open(m, ctx, s)
		if err == nil || ctx.Err() != nil {
			return f, err
		}
		reasons = append(reasons, err.Error())
	}
	failure := fault.New(fault.NoFrames, "nothing can tell the frame times of %s: %s", s.name,
		strings.Join(reasons, "; "))
	if name != "" {
		return nil, failure.Fix("Leave out --source to use the best at hand.")
	}
	return nil, failure.Fix("Measure in Gaming Mode, or install MangoHud on that machine and let deckhand launch the game.")
}

// collect runs a source that reports frames as they come.
func collect(ctx context.Context, name string, follow func(context.Context, func(frame)) error) *feed {
	ctx, stop := context.WithCancel(ctx)
	var frames []frame
	var count atomic.Int64
	done := make(chan error, 1)
	go func() {
		done <- follow(ctx, func(f frame) {
			frames = append(frames, f)
			count.Add(1)
		})
	}()
	return &feed{name: name, progress: count.Load, finish: func() ([]frame, error) {
		stop()
		err := <-done
		return frames, err
	}}
}

// poll reads frames in batches, and a last one when the context ends. gamescope's queue has room for 96.
func poll(ctx context.Context, read func() ([]time.Duration, error), each func(frame)) error {
	tick := time.Tick(50 * time.Millisecond)
	for {
		select {
		case <-tick:
		case <-ctx.Done():
		}
		last := ctx.Err() != nil
		times, err := read()
		for _, f := range endingAt(now(), times) {
			each(f)
		}
		if last || err != nil {
			return err
		}
	}
}

func (m *Meter) openQuery(ctx context.Context, s *subject) (*feed, error) {
	compositor := s.screen.compositor
	info, err := compositor.Info(ctx)
	v, viewErr := s.screen.view()
	switch err := errors.Join(err, viewErr); {
	case err != nil:
		return nil, err
	case !info.PerformanceQuery:
		return nil, errors.New("this gamescope has no performance query")
	case v.appID == 0:
		return nil, errors.New("the game has no app id")
	}
	name := api.SourceGamescope // if it does not say which time it gives
	if displayed, err := compositor.GivesDisplayedTimes(ctx); displayed {
		name += "-displayed"
	} else if err == nil {
		name += "-app"
	}
	return collect(ctx, name, func(ctx context.Context, each func(frame)) error {
		return compositor.FrameTimes(ctx, v.appID, func(took time.Duration) { each(frame{now(), took}) })
	}), nil
}

func (m *Meter) openQueue(ctx context.Context, _ *subject) (*feed, error) {
	// Any mangoapp may be this queue's reader, whichever session it belongs to.
	if slices.ContainsFunc(session.Processes(), func(p session.Process) bool { return p.Stat.Comm == mangoappName }) {
		return nil, errors.New("mangoapp reads gamescope's queue")
	}
	sender := m.process("gamescope-wl")
	if sender == 0 {
		return nil, errors.New("gamescope's process was not found")
	}
	q, err := queueOf(sender)
	if err != nil {
		return nil, err
	}
	return q.open(ctx)
}

// process finds a program of our session by name, or gives 0.
func (m *Meter) process(name string) int {
	for _, p := range session.Processes() {
		// gamescope has a capability, which hides its environment.
		if p.Stat.Comm == name && (len(p.Env) == 0 || p.Env.Get("HOME") == m.Home) {
			return p.PID
		}
	}
	return 0
}

func (m *Meter) openX11(ctx context.Context, s *subject) (*feed, error) {
	// On a desktop a launch does not wait for the window.
	if _, err := pause.Until(ctx, pollEvery, startLimit, func() bool {
		_, _, err := s.screen.windowOf(s.tree)
		s.tree.update()
		return err == nil || s.screen.desktop == nil || len(s.tree.members) == 0
	}); err != nil {
		return nil, err
	}
	redraws, err := s.redraws()
	if err != nil {
		return nil, err
	}
	return collect(ctx, api.SourceX11, func(ctx context.Context, each func(frame)) error {
		defer redraws.Close()
		return poll(ctx, redraws.Take, each)
	}), nil
}

// redraws has the X server report whenever the game's window is drawn.
func (s *subject) redraws() (*x11.FrameReports, error) {
	display, window, err := s.screen.windowOf(s.tree)
	if err != nil {
		return nil, err
	}
	conn, err := display.Open()
	if err != nil {
		return nil, fmt.Errorf("the game's X server: %w", err)
	}
	return conn.ReportFrames(window.ID)
}
