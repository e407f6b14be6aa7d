//go:build linux

package frames

import (
	"context"
	"slices"
	"sync"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/session"
)

const (
	beatPeriod   = 50 * time.Millisecond
	lookPeriod   = 500 * time.Millisecond // between looks at the processes of a game that is not drawing
	steadyFrames = 10                     // after which a game is taken to be one that keeps drawing
)

// Follow reports a game's log and its frames until it ends. It only listens, so a measurement can go on beside it.
func (m *Meter) Follow(ctx context.Context, request api.FollowRequest, asked <-chan struct{}, emit func(api.GameStatus)) (ending api.Ending, err error) {
	run, err := m.Games.Run(request.Game)
	if err != nil {
		return ending, err
	}
	log := run.Tail(func(piece api.Log) { emit(api.GameStatus{Log: piece.Text}) })
	defer log.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p := &pulse{last: now()}
	go m.feel(ctx, request.Game, p)

	ticks := time.NewTicker(beatPeriod)
	defer ticks.Stop()
	for answers, looked, frozen := 0, now(), false; ; {
		beat, gone := p.take(), false
		if beat.Frames > 0 {
			looked, frozen = now(), false
		} else if now()-looked > lookPeriod {
			processes := run.Processes()
			looked, gone = now(), len(processes) == 0
			frozen = request.Freezes && slices.ContainsFunc(processes, func(p session.Process) bool { return p.Stat.State == "T" })
		}
		if frozen {
			p.excuse()
			beat.Draws, beat.Blind = false, true
		}
		ended := func() bool {
			ending.Status, ending.Known = run.ExitStatus()
			return ending.Known
		}
		if gone { // its status is written a moment later
			eventually(ctx, time.Second, ended)
		}
		gone = ended() || gone
		if err := log.Read(gone); err != nil || gone {
			return ending, err
		}
		beat.Answers = answers
		emit(beat)
		select {
		case <-ctx.Done():
			return ending, ctx.Err()
		case <-asked:
			answers++
		case <-ticks.C:
		}
	}
}

// pulse adds up frames between beats.
type pulse struct {
	mutex sync.Mutex
	beat  api.GameStatus
	count int
	blind bool
	last  time.Duration
}

func (p *pulse) add(took time.Duration) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.beat.Frames, p.beat.Total, p.beat.Worst = p.beat.Frames+1, p.beat.Total+took, max(p.beat.Worst, took)
	p.count, p.last = p.count+1, now()
}

func (p *pulse) excuse() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.last = now()
}

func (p *pulse) take() (beat api.GameStatus) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	beat, p.beat = p.beat, api.GameStatus{}
	beat.Draws, beat.Blind, beat.Silence = p.count >= steadyFrames, p.blind && p.count == 0, now()-p.last
	return beat
}

// feel starts afresh whenever frames stop coming, as the game may have made itself a new window.
func (m *Meter) feel(ctx context.Context, id string, p *pulse) {
	const patience = 2 * time.Second
	for ctx.Err() == nil {
		try, giveUp := context.WithCancel(ctx)
		silence := time.AfterFunc(patience, giveUp)
		_ = m.follow(try, id, func(took time.Duration) {
			silence.Reset(patience)
			p.add(took)
		})
		p.mutex.Lock()
		p.blind = try.Err() == nil // a game whose frames nothing tells is watched without them
		p.mutex.Unlock()
		<-try.Done()
	}
}

// follow uses the two sources that any number can listen to.
func (m *Meter) follow(ctx context.Context, id string, each func(time.Duration)) error {
	s, err := m.find(id)
	if err != nil {
		return err
	}
	defer s.screen.close()
	if compositor := s.screen.compositor; compositor != nil && s.appID != 0 {
		if info, err := compositor.Info(ctx); err == nil && info.PerformanceQuery {
			return compositor.FrameTimes(ctx, s.appID, each)
		}
	}
	display, window, err := s.screen.windowOf(s.tree)
	if err != nil {
		return err
	}
	conn, err := display.Open()
	if err != nil {
		return err
	}
	drawing, err := conn.ReportFrames(window.ID)
	if err != nil {
		return err
	}
	defer drawing.Close()
	return poll(ctx, drawing.Take, func(f frame) { each(f.took) })
}
