package playtest

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/acarl005/stripansi"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/playtest/flow"
	"deckhand/internal/host/session"
)

const logRemedy = "The trace has its last screen and its log, and `deckhand logs --all` has more."

// watch follows one launch: it feeds the timeline, and aborts the run on a crash or a hang.
type watch struct {
	run    *run
	guards atomic.Bool // the game is meant to be running
	ask    chan struct{}
	done   chan struct{}

	mutex    sync.Mutex
	changed  chan struct{} // closed and replaced at each beat
	asked    int
	beat     api.GameStatus // the last
	frames   int
	ending   *ending
	unwanted map[*regexp.Regexp]*string // the first line that matched each `expect no log`
}

type ending api.Ending

func (e ending) String() string {
	signals := map[int]string{
		4: "SIGILL", 6: "SIGABRT", 7: "SIGBUS", 8: "SIGFPE", 9: "SIGKILL", 11: "SIGSEGV", 15: "SIGTERM",
	}
	switch signal := signals[e.Status-128]; {
	case !e.Known:
		return "ended"
	case signal != "":
		return fmt.Sprintf("died with status %d (%s)", e.Status, signal)
	}
	return fmt.Sprint("exited with status ", e.Status)
}

func (r *run) watch(ctx context.Context, guards bool) *watch {
	w := &watch{
		run: r, ask: make(chan struct{}, 1), done: make(chan struct{}), changed: make(chan struct{}),
		unwanted: map[*regexp.Regexp]*string{},
	}
	w.guards.Store(guards)
	for _, line := range r.flow.Lines {
		if line.Kind == flow.ExpectNoLog {
			w.unwanted[line.Pattern] = nil
		}
	}
	go func() {
		defer close(w.done)
		ended, err := w.follow(ctx)
		if err != nil {
			r.abort(err)
			return
		}
		if w.guards.Load() && !r.mayEnd(ending(ended)) {
			r.abort(unmet("%s %s", r.Game.ID, ending(ended)).
				Fix("%s If it is meant to end here, say so with `expect exit CODE`.", logRemedy))
		}
		r.film.cut()
		w.update(func() { w.ending = new(ending(ended)) })
	}()
	return w
}

func (w *watch) follow(ctx context.Context) (api.Ending, error) {
	request := api.FollowRequest{Game: w.run.Game.ID, Freezes: w.run.flow.Freezes()}
	return session.Converse(ctx, w.run.deck, api.FollowGame, request, w.hear, w.ask, session.Prompt, w.run.report)
}

func (w *watch) hear(beat api.GameStatus) {
	r := w.run
	if beat.Log != "" {
		w.update(func() { w.read(beat.Log) })
		return
	}
	if beat.Frames > 0 {
		r.timeline.Frames(beat.Frames, beat.Total, beat.Worst)
	}
	if limit := time.Duration(r.stall.Load()); beat.Draws && beat.Silence > limit && w.guards.Load() {
		r.abort(w.hung(limit))
	}
	w.update(func() { w.beat, w.frames = beat, w.frames+beat.Frames })
}

func (w *watch) hung(limit time.Duration) error {
	return unmet("%s has hung: it has shown no frame for %s", w.run.Game.ID, limit).
		Fix("If it loads for that long, put `allow stall MS` before this; if it draws only when something changes, `allow stall 1h`.")
}

func (w *watch) read(text string) {
	if strings.Contains(text, "\x1b") {
		text = stripansi.Strip(text)
	}
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		shown := w.run.secrets.Text(line)
		w.run.timeline.Log(shown)
		for pattern, match := range w.unwanted {
			if match == nil && pattern.MatchString(line) {
				w.unwanted[pattern] = new(fmt.Sprintf("%.300s", shown))
			}
		}
	}
}

func (w *watch) update(change func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	change()
	close(w.changed)
	w.changed = make(chan struct{})
}

// await returns when met, which may read the watch's fields, or when the game has ended or the time is up.
func (w *watch) await(ctx context.Context, limit time.Duration, met func() bool) (*ending, error) {
	for timeUp := time.After(limit); ; {
		w.mutex.Lock()
		over, ended, changed := met(), w.ending, w.changed
		w.mutex.Unlock()
		if over || ended != nil {
			return ended, context.Cause(ctx)
		}
		select {
		case <-changed:
		case <-timeUp:
			return nil, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// sync returns once all that the game has done until now is known here.
func (w *watch) sync(ctx context.Context) (*ending, error) {
	w.asked++
	select {
	case w.ask <- struct{}{}:
	case <-w.done:
	}
	answered := false
	ended, err := w.await(ctx, time.Minute, func() bool { answered = w.beat.Answers >= w.asked; return answered })
	if ended == nil && err == nil && !answered {
		err = api.Lost()
	}
	return ended, err
}

// survived fails if the game should be running and is not.
func (w *watch) survived(ctx context.Context) error {
	if !w.guards.Load() {
		return nil
	}
	return w.expectRunning(ctx)
}

// expectRunning waits for a new frame too, since a game that has only just hung is still running.
func (w *watch) expectRunning(ctx context.Context) error {
	ended, err := w.sync(ctx)
	if stall := time.Duration(w.run.stall.Load()); stall < time.Hour && ended == nil && err == nil {
		before, alive := -1, false
		ended, err = w.await(ctx, stall+time.Second, func() bool {
			if before < 0 {
				before = w.frames
			}
			alive = w.beat.Blind || w.frames > before
			return alive
		})
		if !alive && ended == nil && err == nil {
			return w.hung(stall)
		}
	}
	if ended != nil && err == nil {
		return unmet("%s %s", w.run.Game.ID, ended).Fix(logRemedy)
	}
	return err
}

func (w *watch) expectExit(ctx context.Context, line *flow.Line) error {
	ended, err := w.await(ctx, line.Within, func() bool { return false })
	if ended == nil && err == nil {
		ended, err = w.sync(ctx)
	}
	switch id := w.run.Game.ID; {
	case err != nil:
		return err
	case ended == nil:
		return unmet("%s is still running after %s", id, line.Within).
			Fix("See in the trace what it shows, or allow longer with `within MS`.")
	case line.Status == flow.AnyStatus:
	case !ended.Known:
		return fault.New(fault.Unsupported, "%s has ended, but left no exit status, as is the case under Proton", id).
			Fix("Write `expect exit any`.")
	case ended.Status != line.Status:
		return unmet("%s %s", id, ended).Fix(logRemedy)
	}
	w.guards.Store(false)
	return nil
}

func (w *watch) expectNoLog(ctx context.Context, line *flow.Line) error {
	_, err := w.await(ctx, line.Within, func() bool { return w.unwanted[line.Pattern] != nil })
	_, synced := w.sync(ctx)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if match := w.unwanted[line.Pattern]; match != nil {
		return unmet("%s printed %q", w.run.Game.ID, *match).Fix("The trace has the lines around it.")
	}
	return cmp.Or(err, synced)
}
