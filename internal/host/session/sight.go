package session

import (
	"context"
	"slices"
	"sync"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/pause"
	"deckhand/internal/progress"
	"deckhand/internal/steps"
)

const (
	// MinPause is the shortest time without input in which a player may have waited for the screen.
	MinPause = 400 * time.Millisecond

	glancePace  = 200 * time.Millisecond
	maxGlimpses = 8
)

// Sight is what the screen showed as a player pressed something. A saved flow's checks are made of these.
type Sight struct {
	JPEG    []byte
	Earlier []byte        // at least MinPause before, with no input between; nil if that was not seen
	Rested  time.Duration // how long it is known to have been the same
	Exact   bool          // it was taken at that very moment
}

// eye glances at the screen in the pauses of a recording. It never does so during play, which that could disturb.
type eye struct {
	session *Session

	mutex     sync.Mutex
	lastInput time.Time
	busy      bool      // a control is held
	glimpses  []glimpse // since the last input; each differs from the one before
	stop      func()
	looking   time.Duration // of the time since the last input, what went on the picture that answered it
	underWay  chan bool     // tells whether the watch's present glance saw anything
}

type glimpse struct {
	api.Picture
	since, until time.Time
}

// input makes all that was seen out of date.
func (e *eye) input(holding bool) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.lastInput, e.busy, e.glimpses, e.looking = time.Now(), holding, nil, 0
}

// idle is the time since the last input, or 0 while a control is held.
func (e *eye) idle() time.Duration {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.busy {
		return 0
	}
	return time.Since(e.lastInput)
}

// paused reports whether the player has waited for the screen, and not just for a slow capture of it.
func (e *eye) paused() bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return !e.busy && time.Since(e.lastInput)-e.looking >= MinPause
}

// glance sees nothing if the link is down or a measurement is running. The flow then has fewer checks.
func (e *eye) glance(ctx context.Context) (seen bool) {
	e.mutex.Lock()
	var last glimpse
	if n := len(e.glimpses); n > 0 {
		last = e.glimpses[n-1]
	}
	e.mutex.Unlock()
	client, asked := e.session.open(), time.Now()
	if client == nil {
		return false
	}
	shown, err := api.Glance.Do(ctx, client, api.GlanceRequest{GameOnly: true, Have: last.Digest, Unasked: true}, nil)

	e.mutex.Lock()
	defer e.mutex.Unlock()
	n := len(e.glimpses)
	switch {
	case err != nil || shown.Digest == 0 || asked.Before(e.lastInput):
		return false
	case n > 0 && e.glimpses[n-1].Digest == shown.Digest:
		e.glimpses[n-1].until = time.Now()
	case shown.JPEG != nil:
		e.glimpses = append(e.glimpses[max(0, n+1-maxGlimpses):], glimpse{shown, time.Now(), time.Now()})
	default:
		return false
	}
	return true
}

// watch glances in the background, in place of any earlier watch. pace gives the time until the next, or 0 to end.
func (e *eye) watch(pace func(idle time.Duration) time.Duration) {
	ctx, cancel := context.WithCancel(context.Background())
	e.replaceWatch(cancel)
	go func() {
		for next := pace(0); next > 0 && pause.For(ctx, next) == nil; next = pace(e.idle()) {
			if e.idle() >= glancePace {
				seen := make(chan bool, 1)
				e.replaceUnderWay(seen)
				seen <- e.glance(ctx)
				e.replaceUnderWay(nil)
			}
		}
	}()
}

func (e *eye) replaceUnderWay(seen chan bool) (old chan bool) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	old, e.underWay = e.underWay, seen
	return old
}

// sightBeforePress ends the watch. It takes over a glance that has begun, as a second would only queue behind it.
func (e *eye) sightBeforePress(ctx context.Context) *Sight {
	var seen bool
	if underWay := e.replaceUnderWay(nil); underWay != nil {
		select {
		case seen = <-underWay:
		case <-ctx.Done():
		}
	}
	e.replaceWatch(nil)
	if seen {
		return e.sight(true)
	}
	return e.sightNow(ctx)
}

func (e *eye) replaceWatch(stop func()) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.stop != nil {
		e.stop()
	}
	e.stop = stop
}

func steadily(time.Duration) time.Duration { return glancePace }

// lessAndLess is for an agent that may think for minutes, or never come back.
func lessAndLess(idle time.Duration) time.Duration {
	const giveUp = 8 * time.Second
	if idle > giveUp {
		return 0
	}
	return max(MinPause, idle)
}

// sight is nil unless the screen has just been seen, and one that is not exact has been seen before too.
func (e *eye) sight(exact bool) *Sight {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if len(e.glimpses) == 0 {
		return nil
	}
	last := e.glimpses[len(e.glimpses)-1]
	sight := &Sight{JPEG: last.JPEG, Rested: last.until.Sub(last.since), Exact: exact}
	for _, g := range slices.Backward(e.glimpses) {
		if last.until.Sub(g.since) >= MinPause-glancePace/2 {
			sight.Earlier = g.JPEG
			break
		}
	}
	const stale = 2 * MinPause // gamescope takes a third of a second for a picture
	if time.Since(last.until) > stale || !exact && sight.Earlier == nil {
		return nil
	}
	return sight
}

func (e *eye) sightNow(ctx context.Context) *Sight {
	if !e.glance(ctx) {
		return nil
	}
	return e.sight(true)
}

// LastSight is the screen as a recording ends, with the time since the last input.
func (r *Recording) LastSight(ctx context.Context) (*Sight, time.Duration) {
	_, _ = r.session.Agent(ctx, progress.Discard) // after a break in the link
	const tick = 1100 * time.Millisecond          // in which a clock moves on
	idle, first := r.eye.idle(), r.eye.sightNow(ctx)
	if first == nil || pause.For(ctx, tick) != nil {
		return nil, 0
	}
	last := r.eye.sightNow(ctx)
	if last != nil {
		last.Earlier = first.JPEG
	}
	return last, idle
}

// Observer gathers the sights of one of an agent's sequences.
type Observer struct {
	eye      *eye
	sequence []steps.Step
	ended    time.Time      // when the last step did
	Sights   map[int]*Sight // by the index of the step that each came before
}

// Observe comes just before a sequence is played.
func (r *Recording) Observe(ctx context.Context, sequence []steps.Step) *Observer {
	o := &Observer{eye: &r.eye, sequence: sequence, Sights: map[int]*Sight{}}
	if !slices.ContainsFunc(sequence, steps.Step.Plays) {
		return o
	}
	if first := sequence[0]; o.wants(0) && (first.Is(steps.HasPoint) || r.eye.paused()) {
		o.Sights[0] = r.eye.sightBeforePress(ctx)
	}
	r.eye.replaceWatch(nil)
	for i := 1; i < len(sequence); i++ {
		if o.wants(i) && !slices.ContainsFunc(sequence, steps.Step.IsTimedPlay) {
			r.eye.watch(steadily)
			break
		}
	}
	return o
}

// wants reports whether a step is the first press after a pause. A text step brings its own picture.
func (o *Observer) wants(i int) bool {
	if i >= len(o.sequence) || !o.sequence[i].Is(steps.Presses) || o.sequence[i].Is(steps.ReadsText) {
		return false
	}
	return i == 0 || o.sequence[i-1].Verb == steps.Wait && o.sequence[i-1].Duration >= MinPause
}

// Done hears that a step has ended.
func (o *Observer) Done(i int) {
	if i == len(o.sequence)-1 {
		o.ended = time.Now()
	}
	if o.sequence[i].Is(steps.Acts) {
		o.eye.input(false)
	}
	if o.wants(i + 1) {
		o.Sights[i+1] = o.eye.sight(false)
	}
}

// Read takes the picture in which a text step found its text.
func (o *Observer) Read(i int, jpeg []byte) { o.Sights[i] = &Sight{JPEG: jpeg, Exact: true} }

// End comes after the sequence.
func (o *Observer) End() {
	if !slices.ContainsFunc(o.sequence, steps.Step.Plays) {
		return
	}
	if !o.ended.IsZero() {
		o.eye.mutex.Lock()
		o.eye.looking = time.Since(o.ended)
		o.eye.mutex.Unlock()
	}
	o.eye.watch(lessAndLess)
}

// WatchLaunch follows an agent's launch.
func (r *Recording) WatchLaunch() { r.eye.watch(lessAndLess) }
