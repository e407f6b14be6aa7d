package session

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/host/project"
	"deckhand/internal/progress"
	"deckhand/internal/steps"
)

// MaxRecording is where a person's recording ends by itself.
const MaxRecording = time.Hour

// Recording is what has been played on a Deck, launch by launch.
//
// A person starts one and ends it, and it has the Deck to itself meanwhile. An agent does
// neither, so for one the session keeps a rolling recording, which each launch starts afresh.
type Recording struct {
	Game project.Game // unless it is rolling

	session *Session
	job     *api.Job // nil if it is rolling
	close   func()

	mutex    sync.Mutex
	id       string
	launches []*recordedLaunch
	full     bool
}

// RecordRequest starts a person's recording.
type RecordRequest struct {
	Args   []string `json:"args,omitempty"`
	Attach bool     `json:"-"` // launch nothing
	AtDeck bool     `json:"-"` // the person has the Deck in their hands, so no live view may join in
}

// StartRecording launches the game as the flow will, so that the times count from the same moment.
func (s *Session) StartRecording(
	ctx context.Context, game project.Game, request RecordRequest, report progress.Func,
) (*Recording, error) {
	held, release, err := s.Take(ctx, api.Job{By: "a recording of " + game.ID, OwnsInput: request.AtDeck}, report)
	if err != nil {
		return nil, err
	}
	job := held.Value(jobKey{s}).(api.Job)
	r := &Recording{Game: game, session: s, job: &job, close: sync.OnceFunc(func() { release(new(error)) })}
	if request.Attach {
		r.begin(request.Args)
	} else {
		if _, err := s.Launch(held, game, LaunchRequest{Args: request.Args}, report); err != nil {
			release(&err)
			return nil, err
		}
		r.launched(game.ID, request.Args)
	}
	time.AfterFunc(MaxRecording, func() {
		r.change(func(*recordedLaunch) { r.full = true })
		r.close()
	})
	s.recording.Store(r)
	return r, nil
}

// KeepRolling has the session record from now on.
func (s *Session) KeepRolling() {
	r := &Recording{session: s, close: func() {}}
	r.begin(nil)
	r.launches[0].start = time.Time{} // the game may have been running for any time
	s.recording.CompareAndSwap(nil, r)
}

// Recording is the one that is going on, or nil.
func (s *Session) Recording() *Recording { return s.recording.Load() }

// inRecording lets the game that is being recorded be restarted and closed.
func (s *Session) inRecording(ctx context.Context, game string) context.Context {
	if r := s.Recording(); r != nil && !r.Rolling() && r.Game.ID == game {
		return context.WithValue(ctx, jobKey{s}, *r.job)
	}
	return ctx
}

// Close ends the recording, and lets go of the Deck.
func (r *Recording) Close() {
	r.session.recording.CompareAndSwap(r, nil)
	r.change(func(last *recordedLaunch) { last.stopWatching() })
	r.close()
}

// Rolling reports whether it holds only what has been played since the last launch.
func (r *Recording) Rolling() bool { return r.job == nil }

// ID changes whenever a rolling recording starts afresh.
func (r *Recording) ID() (id string) {
	r.change(func(*recordedLaunch) { id = r.id })
	return id
}

// Ended is closed once the game of the last launch is seen to have ended.
func (r *Recording) Ended() (ended <-chan struct{}) {
	r.change(func(last *recordedLaunch) { ended = last.ended })
	return ended
}

// Played gives the launches so far, and reports whether more was played than a recording holds.
func (r *Recording) Played() (played []Played, cut bool) {
	r.change(func(*recordedLaunch) {
		for _, launch := range r.launches {
			played = append(played, launch.played())
		}
		cut = r.full
	})
	return played, cut
}

func (r *Recording) change(edit func(last *recordedLaunch)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	edit(r.launches[len(r.launches)-1])
}

// begin adds a launch. Call it with the mutex, once others know of the recording.
func (r *Recording) begin(args []string) *recordedLaunch {
	if n := len(r.launches); n > 0 {
		r.launches[n-1].stopWatching()
		r.launches[n-1].end(api.Ending{Closed: true})
	}
	if r.Rolling() {
		r.id, r.launches, r.full = rand.Text()[:10], nil, false
	}
	launch := &recordedLaunch{args: args, start: time.Now(), ended: make(chan struct{}), stopWatching: func() {}}
	// What is held as the game starts is a part of the play.
	for _, setting := range r.session.heldLive() {
		launch.add(launch.start, steps.Step{Verb: steps.Set, Settings: []steps.Setting{setting}})
	}
	r.launches = append(r.launches, launch)
	return launch
}

// launched adds a launch, and looks out for its end.
func (r *Recording) launched(game string, args []string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.full && !r.Rolling() {
		return
	}
	launch := r.begin(args)
	ctx, cancel := context.WithCancel(context.Background())
	launch.stopWatching = cancel
	go func() {
		// A send or a measurement that follows must not wait behind an attempt to connect for this.
		if client := r.session.open(); client != nil {
			if ending, err := api.AwaitEnd.Do(ctx, client, game, nil); err == nil {
				r.change(func(*recordedLaunch) { launch.end(ending) })
			}
		}
	}()
}
