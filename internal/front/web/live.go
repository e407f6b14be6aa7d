package web

import (
	"context"
	"image"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/session"
	"deckhand/internal/steps"
)

const (
	maxFramesWanted = 4
	maxStepsWaiting = 1024
)

// viewer is one live view. The page asks for each picture, which comes as a binary message.
type viewer struct {
	*Server
	to   *socket
	deck *session.Session
	fail context.CancelCauseFunc

	input   chan steps.Step // while it has control
	release func()
}

func (s *Server) serveLive(to *socket) error {
	deck, err := s.deck(to.request)
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(to.ctx)
	defer fail(nil)
	v := &viewer{Server: s, to: to, deck: deck, fail: fail}
	wanted := make(chan struct{}, maxFramesWanted)
	go func() { fail(v.listen(ctx, wanted)) }()

	var screen image.Point
	return deck.View(ctx, wanted, func(frame api.LiveFrame) {
		if frame.JPEG == nil {
			to.send(map[string]any{"paused": map[string]any{"measuring": frame.Measuring, "problem": frame.Problem}})
			return
		}
		if frame.Screen != screen {
			screen = frame.Screen
			to.send(map[string]any{"screen": []int{screen.X, screen.Y}})
		}
		_ = to.Write(to.ctx, websocket.MessageBinary, frame.JPEG)
	})
}

func (v *viewer) listen(ctx context.Context, wanted chan<- struct{}) error {
	defer v.releaseControl()
	for {
		var said struct{ Do, Step string }
		if err := wsjson.Read(v.to.ctx, v.to.Conn, &said); err != nil {
			return err
		}
		switch said.Do {
		case "frame":
			select {
			case wanted <- struct{}{}:
			default:
			}
		case "take":
			v.takeControl(ctx)
		case "release":
			v.releaseControl()
		case "step":
			v.forward(said.Step)
		}
	}
}

func (v *viewer) takeControl(ctx context.Context) {
	v.releaseControl()
	game, _ := v.game(v.to.request) // any game can be played, also with no project
	ctx, cancel := context.WithCancel(ctx)
	input := make(chan steps.Step, maxStepsWaiting)
	v.input, v.release = input, cancel
	go func() {
		err := v.deck.Control(ctx, api.ControlRequest{OwnPad: game.OwnPad}, input, v.refuse)
		if ctx.Err() == nil {
			v.fail(err)
		}
	}()
}

func (v *viewer) releaseControl() {
	if v.input != nil {
		v.release()
		v.input = nil
	}
}

func (v *viewer) forward(line string) {
	if v.input == nil {
		return
	}
	step, err := session.ParseLive(line)
	if err != nil {
		v.refuse(fault.From(err))
		return
	}
	select {
	case v.input <- step:
	default: // dropping one step could leave a key down, so all of them go
		v.fail(api.Lost())
	}
}

func (v *viewer) refuse(problem *fault.Error) { v.to.send(map[string]any{"refused": problem}) }
