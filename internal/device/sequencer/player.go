//go:build linux

// Package sequencer runs sequences of steps against one clock, and sees to it that
// nothing stays pressed or frozen, whatever becomes of the caller or of us.
package sequencer

import (
	"cmp"
	"context"
	"encoding/gob"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/awake"
	"deckhand/internal/device/game"
	"deckhand/internal/device/input"
	"deckhand/internal/device/screen"
	"deckhand/internal/fault"
	"deckhand/internal/pause"
	"deckhand/internal/steps"
)

// Player plays steps and captures the screen for one user. Sequences may run side by side.
type Player struct {
	// Front says whether the game with an id is in front.
	Front func(game string) (api.Front, error)

	games   *game.Library
	devices *input.Devices
	screen  *screen.Screen
	held    *heldInputs
	awake   *awake.Keeper
	audit   string // the path of the log of steps
	lastTap atomic.Pointer[tapped]

	acting     sync.RWMutex            // shared by the sequences that use the devices
	interrupts sync.Map                // func(cause error) for each of those, and for each FIFO's queue
	live       sync.Map                // the *lease of each live view that has control
	reservedBy atomic.Pointer[api.Job] // which keeps other input out
	blocked    atomic.Bool             // a person's play is being recorded
}

// New touches nothing.
func New(home string, games *game.Library) *Player {
	folder, devices := filepath.Join(home, api.DataFolder), input.New(home)
	return &Player{
		games: games, devices: devices, screen: screen.New(home), awake: awake.New(home),
		held:  newHeldInputs(devices, filepath.Join(folder, "input.lock")),
		audit: filepath.Join(folder, "input.log"),
	}
}

// Play checks a whole sequence, then runs it. If it fails or ctx ends, all that it holds is let go.
// What it leaves held lasts for its HoldLimit and, if it is EndsWithLink, no longer than client.
func (p *Player) Play(
	ctx, client context.Context, request api.InputRequest, emit func(api.InputEvent),
) (api.InputResult, error) {
	return p.Converse(ctx, client, request, emit, strings.NewReader(""))
}

// reactionTime lets a game draw its answer to the last event, which the next frame or two do not show yet.
const reactionTime = 50 * time.Millisecond

// Converse is Play for a host that answers the looks of text steps.
func (p *Player) Converse(
	ctx, client context.Context, request api.InputRequest, emit func(api.InputEvent), answers io.Reader,
) (api.InputResult, error) {
	result, err := p.play(ctx, client, request, emit, answers)
	if err != nil || request.ThenLook == "" {
		return result, err
	}
	if n := len(request.Steps); n > 0 && request.Steps[n-1].ActsAsItEnds() {
		_ = pause.For(ctx, reactionTime)
	}
	// It is a sequence of its own, so that a failure lets go of nothing.
	request.Steps = []steps.Step{{Verb: steps.Screenshot, Text: request.ThenLook, Source: "screenshot"}}
	request.Images, request.ReportSteps = nil, false
	looked, err := p.play(ctx, client, request, emit, answers)
	if err != nil {
		emit(api.InputEvent{Warning: api.NoLookAfterwards(err)})
	}
	result.Game = cmp.Or(looked.Game, result.Game) // the last step may have crashed it since
	return result, nil
}

func (p *Player) play(
	ctx, client context.Context, request api.InputRequest, emit func(api.InputEvent), answers io.Reader,
) (result api.InputResult, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s := &sequence{Player: p, InputRequest: request, lease: &lease{}, emit: emit, answers: gob.NewDecoder(answers)}
	if err := s.check(); err != nil {
		return result, err
	}
	finish := s.watchGame(ctx, cancel)
	// Screenshots alone let the Deck go to sleep.
	if slices.ContainsFunc(request.Steps, func(step steps.Step) bool { return !step.Is(steps.WritesFile) }) {
		defer p.awake.Keep()()
	}
	if s.acts {
		p.acting.RLock()
		defer p.acting.RUnlock()
		defer p.onInterrupt(s, cancel)()
		if p.blocked.Load() {
			return result, errRecording()
		}
		if job := p.reservedBy.Load(); job != nil && job.Token != request.Token && len(request.Steps) > 0 {
			return result, errReserved(*job)
		}
		if err := s.prepare(ctx); err != nil {
			return result, err
		}
		if err := s.checkFront(); err != nil {
			return result, err
		}
	}
	p.record(request.Steps)

	if err = finish(s.run(ctx, cancel)); err != nil {
		p.held.end(s.lease)
	} else if s.acts {
		if !request.EndsWithLink {
			client = context.Background()
		}
		p.held.expire(client, s.lease, request.HoldLimit)
	}
	if s.needs.Pad { // the focus may have moved since the start
		s.result.Route.Pad, s.result.Route.Player = p.devices.PadRoute()
	}
	s.result.Held, s.result.Frozen = p.held.outstanding()
	return s.result, err
}

// PlugInPad makes our own pad, if it is not there yet.
func (p *Player) PlugInPad(ctx context.Context) error {
	_, err := p.Play(ctx, nil, api.InputRequest{OwnPad: true}, nil)
	return err
}

func (p *Player) onInterrupt(who any, interrupt func(cause error)) (forget func()) {
	p.interrupts.Store(who, interrupt)
	return func() { p.interrupts.Delete(who) }
}

func (p *Player) interruptAllBut(spared any, cause error) {
	for who, interrupt := range p.interrupts.Range {
		if who != spared {
			interrupt.(func(error))(cause)
		}
	}
}

// lockOthersOut interrupts the sequences that act until it has locked acting, which the caller unlocks.
func (p *Player) lockOthersOut(cause error) {
	for {
		p.interruptAllBut(nil, cause)
		if p.acting.TryLock() {
			return
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// Recover undoes what an agent that was killed left pressed or frozen.
func (p *Player) Recover() { p.held.recover() }

// Busy reports whether the agent must stay: something is held, or a game uses our pad.
func (p *Player) Busy() bool {
	held, frozen := p.held.outstanding()
	return held > 0 || frozen || p.devices.PadInUse()
}

// Yield ends the sequences that act, lets go of everything, and leaves the devices to another agent.
func (p *Player) Yield() {
	p.lockOthersOut(fault.New(fault.Cancelled, "another build of deckhand took the input devices").
		Fix("Use one build of deckhand at a time with this Deck."))
	defer p.acting.Unlock()
	p.held.yield()
}

// Close leaves the machine as we found it.
func (p *Player) Close() {
	p.Yield()
	p.screen.Close()
}
