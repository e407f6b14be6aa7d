//go:build linux

package frames

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/jezek/xgb/randr"
	"github.com/jezek/xgb/xproto"

	"deckhand/internal/device/gamescope"
	"deckhand/internal/device/session"
	"deckhand/internal/device/x11"
)

// screen is where a game shows: gamescope, an X server, or neither, as on a Wayland desktop.
type screen struct {
	compositor *gamescope.Compositor
	root       *gamescope.Root
	display    x11.Display
	desktop    *x11.Conn
}

// view is a screen at one moment. What is not known is zero.
type view struct {
	front   int    // the process whose window has the focus
	appID   uint32 // of that window
	covered bool   // by one of Steam's menus
	state   gamescope.State
}

func openScreen(env session.Env) (s *screen, err error) {
	s = &screen{display: env.Display()}
	if compositor, found := gamescope.Find(env); found {
		s.compositor = compositor
		s.root, err = compositor.Root()
	} else if s.display.Socket() != "" {
		s.desktop, _ = s.display.Open() // the source mangohud works without it
		if s.desktop != nil {
			s.liftLimit()
		}
	}
	return s, err
}

func (s *screen) close() {
	if s.root != nil {
		s.root.Close()
	}
	if s.desktop != nil {
		s.desktop.Close()
	}
}

// limitTime limits the time for some requests to the desktop.
func (s *screen) limitTime() (done func()) {
	s.desktop.Allow(5 * time.Second)
	return s.liftLimit
}

// liftLimit lifts the limit, which would end the idle connection.
func (s *screen) liftLimit() { s.desktop.Allow(math.MaxInt64 / 2) }

func (s *screen) view() (view, error) {
	switch {
	case s.root != nil:
		state, err := s.root.State()
		return view{state.Focused.PID, state.ShownApp, state.FocusedApp != state.ShownApp, state}, err
	case s.desktop != nil:
		defer s.limitTime()()
		return view{front: s.desktop.FocusOwner()}, nil
	}
	return view{}, nil
}

// windows lists a desktop's.
func (s *screen) windows() []x11.Window {
	if s.desktop == nil {
		return nil
	}
	defer s.limitTime()()
	windows, _ := s.desktop.Windows()
	return windows
}

// windowOf finds the largest window of a game, and its X server.
func (s *screen) windowOf(game *tree) (x11.Display, x11.Window, error) {
	if s.root != nil {
		state, err := s.root.State()
		return state.FocusDisplay, x11.Window{ID: xproto.Window(state.Focused.ID), PID: state.Focused.PID}, err
	}
	windows := slices.DeleteFunc(s.windows(), func(w x11.Window) bool { return game.members[w.PID] == nil })
	if len(windows) == 0 {
		return s.display, x11.Window{}, errors.New("the game has no X11 window")
	}
	defer s.limitTime()()
	area := func(w x11.Window) int {
		size, err := xproto.GetGeometry(s.desktop.Conn, xproto.Drawable(w.ID)).Reply()
		if err != nil {
			return 0
		}
		return int(size.Width) * int(size.Height)
	}
	return s.display, slices.MaxFunc(windows, func(a, b x11.Window) int { return cmp.Compare(area(a), area(b)) }), nil
}

// refreshHz is 0 where the screen does not say.
func (s *screen) refreshHz(v view) float64 {
	if s.desktop == nil {
		return float64(v.state.RefreshHz)
	}
	defer s.limitTime()()
	if !s.desktop.Enable("RANDR") {
		return 0
	}
	randr.QueryVersion(s.desktop.Conn, 1, 1)
	info, err := randr.GetScreenInfo(s.desktop.Conn, s.desktop.Root()).Reply()
	if err != nil {
		return 0
	}
	return float64(info.Rate)
}
