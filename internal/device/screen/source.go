//go:build linux

package screen

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"deckhand/internal/device/gamescope"
	"deckhand/internal/device/session"
	"deckhand/internal/device/wayland"
	"deckhand/internal/fault"
)

// A source is the back end that can capture the session's screen.
type source struct {
	name       string
	capture    func(ctx context.Context, overlays bool) (*Frame, error)
	connection io.Closer // if it has one for this capture alone
}

func (s source) close() {
	if s.connection != nil {
		_ = s.connection.Close()
	}
}

// Probe names the Source that a capture would have. It takes no picture, and writes no permit for KWin.
func Probe(ctx context.Context, home string) (name string, err error) {
	if compositor, found := gamescope.Find(session.Find(home)); found {
		_, err := compositor.Info(ctx)
		return "gamescope", err
	}
	s := New(home)
	defer s.Close()
	source, err := s.findSource(ctx)
	source.close()
	return source.name, err
}

func (s *Screen) findSource(ctx context.Context) (source, error) {
	env := session.Find(s.home)
	if env == nil {
		return source{}, fault.New(fault.NoDisplay,
			"there is no screen to capture: this user has no graphical session").
			Fix("Log in to Gaming Mode or a desktop on that machine, as the same user.")
	}
	if compositor, found := gamescope.Find(env); found {
		return source{name: "gamescope", capture: gamescopeScreen{compositor}.capture}, nil
	}
	if socket := env.WaylandSocket("WAYLAND_DISPLAY"); socket != "" {
		client, err := wayland.Dial(ctx, socket)
		if err == nil {
			return s.waylandSource(ctx, env, client)
		}
		// An X11 session can inherit the variable from a Wayland one that has ended.
		if env.Display().Socket() == "" || ctx.Err() != nil {
			return source{}, err
		}
	}
	if s.x11 == nil || s.x11.display != env.Display() {
		s.release()
		var err error
		if s.x11, err = openX11(env.Display()); err != nil {
			return source{}, err
		}
		if s.x11.conn.IsXwayland() { // whose root window is not the desktop
			s.release()
			return s.sourceBehindXwayland(ctx, env)
		}
	}
	return source{name: "x11", capture: s.x11.capture}, nil
}

var waylandSocketName = regexp.MustCompile(`^wayland-\d+$`)

// sourceBehindXwayland looks for the compositor of a program that was told of X11 alone, as games often are.
func (s *Screen) sourceBehindXwayland(ctx context.Context, env session.Env) (source, error) {
	folder := env.Get("XDG_RUNTIME_DIR")
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if waylandSocketName.MatchString(entry.Name()) {
			if client, err := wayland.Dial(ctx, filepath.Join(folder, entry.Name())); err == nil {
				return s.waylandSource(ctx, env, client)
			}
		}
	}
	return source{}, errCannotCapture(env)
}

// waylandSource takes over the client.
func (s *Screen) waylandSource(ctx context.Context, env session.Env, client *wayland.Client) (source, error) {
	if _, offered := client.Global(screencopyInterface); offered {
		return source{"wlroots", wlrootsScreen{s, client}.capture, client}, nil
	}
	_ = client.Close()
	if bus := findKWin(ctx, env); bus != nil {
		return source{"kwin", kwinScreen{s.home, bus}.capture, bus}, nil
	}
	return source{}, errCannotCapture(env)
}

func errCannotCapture(env session.Env) error {
	return fault.New(fault.Unsupported,
		"this Wayland desktop (%s) offers no way to capture the screen that deckhand can use",
		cmp.Or(env.Get("XDG_CURRENT_DESKTOP"), "unnamed")).
		Fix("Use Gaming Mode, KDE Plasma, a wlroots desktop such as sway, or an X11 session.")
}
