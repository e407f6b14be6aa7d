//go:build linux

package input

import (
	"cmp"
	"context"
	"image"
	"strings"
	"sync"

	"deckhand/internal/device/gamescope"
	"deckhand/internal/device/x11"
	"deckhand/internal/steps"
)

// gamescopeServer points and types by gamescope's input method. Typing is slow, so it has one of its own.
type gamescopeServer struct {
	pointing, typing guarded[inputMethod]
	keys             gamescopeKeys
	onConnector      bool
}

type inputMethod = *gamescope.InputMethod

func openGamescope(ctx context.Context, compositor *gamescope.Compositor) (*gamescopeServer, error) {
	info, err := compositor.Info(ctx)
	if err != nil {
		return nil, displayFault(err)
	}
	g := &gamescopeServer{onConnector: isConnector(info.Connector)}
	g.keys = gamescopeKeys{server: g, open: map[x11.Display]*xServer{}, down: map[steps.Control]*xServer{}}
	if g.pointing.conn, err = compositor.InputMethod(ctx); err != nil {
		return nil, displayFault(err)
	}
	if g.typing.conn, err = compositor.InputMethod(ctx); err != nil {
		_ = g.pointing.conn.Close()
		return nil, displayFault(err)
	}
	return g, nil
}

// backends is given the uinput keyboard, if gamescope reads it.
func (g *gamescopeServer) backends(keyboard backend) (backend, mouse, pointer, textBackend) {
	keyboard = cmp.Or(keyboard, backend(&g.keys))
	if err := g.pointing.conn.CheckPointing(); err != nil {
		return keyboard, refusal{err}, refusal{err}, gamescopeText{g, keyboard}
	}
	return keyboard, g, g, gamescopeText{g, keyboard}
}

func (g *gamescopeServer) name() string       { return "gamescope" }
func (g *gamescopeServer) channel() channel   { return g }
func (g *gamescopeServer) hasTheScreen() bool { return g.onConnector && !console{}.hasTheScreen() }
func (g *gamescopeServer) alive() bool        { return g.sync() == nil }

func (g *gamescopeServer) sync() error {
	return g.pointing.use(func(m inputMethod) error { return m.Sync(context.Background()) })
}

func (g *gamescopeServer) close() {
	_ = g.pointing.use(inputMethod.Close)
	_ = g.typing.use(inputMethod.Close)
	g.keys.mutex.Lock()
	defer g.keys.mutex.Unlock()
	for _, x := range g.keys.open {
		x.close()
	}
}

func (g *gamescopeServer) state() (state gamescope.State, err error) {
	err = g.pointing.use(func(m inputMethod) error {
		state, err = m.State()
		return err
	})
	return state, err
}

func (g *gamescopeServer) size() (image.Point, error) {
	state, err := g.state()
	return state.Screen, err
}

func (g *gamescopeServer) set(button steps.Setting) error {
	return g.pointing.use(func(m inputMethod) error { return m.Button(int(button.Code), button.Pressed()) })
}

func (g *gamescopeServer) move(dx, dy int) error {
	return g.pointing.use(func(m inputMethod) error { return m.Move(dx, dy) })
}

func (g *gamescopeServer) scroll(x, y int) error {
	return g.pointing.use(func(m inputMethod) error { return m.Scroll(x, y) })
}

func (g *gamescopeServer) moveTo(to spot) error {
	size, err := g.size()
	if err != nil {
		return err
	}
	return g.pointing.use(func(m inputMethod) error { return m.Warp(to.on(size)) })
}

// gamescopeText has a keyboard for Tab, which the input method would put on a key where games do not look for it.
type gamescopeText struct {
	*gamescopeServer
	keyboard backend
}

func (g gamescopeText) check([]rune) error { return nil }

func (g gamescopeText) write(ctx context.Context, text []rune) (err error) {
	defer g.keys.unlock()()
	for i, part := range strings.Split(string(text), "\t") {
		if err = cmp.Or(err, ctx.Err()); err == nil && i > 0 {
			err = cmp.Or(stroke(g.keyboard, keyTab), g.keyboard.channel().sync())
		}
		if err == nil {
			err = g.typing.use(func(m inputMethod) error { return m.Type(ctx, part) })
		}
	}
	return err
}

// gamescopeKeys reaches a gamescope that reads no devices, by XTEST on whichever of its X servers has the keyboard.
type gamescopeKeys struct {
	server *gamescopeServer

	mutex sync.Mutex
	open  map[x11.Display]*xServer
	down  map[steps.Control]*xServer
	last  *xServer
}

func (k *gamescopeKeys) name() string     { return "xtest" }
func (k *gamescopeKeys) channel() channel { return k }

func (k *gamescopeKeys) set(key steps.Setting) (err error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.last = k.down[key.Control]
	if k.last == nil {
		if k.last, err = k.focused(); err != nil {
			return err
		}
	}
	if key.Pressed() {
		k.down[key.Control] = k.last
	} else {
		delete(k.down, key.Control)
	}
	return k.last.set(key)
}

func (k *gamescopeKeys) focused() (*xServer, error) {
	state, err := k.server.state()
	if err != nil {
		return nil, err
	}
	if x := k.open[state.KeyboardDisplay]; x != nil && x.alive() {
		return x, nil
	}
	x, err := openX(state.KeyboardDisplay)
	if err == nil {
		k.open[state.KeyboardDisplay] = x
	}
	return x, err
}

// unlock turns Caps Lock off until relock, if it can. The text is typed either way.
func (k *gamescopeKeys) unlock() (relock func()) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if x, err := k.focused(); err == nil {
		if relock, err := x.unlock(); err == nil {
			return relock
		}
	}
	return func() {}
}

func (k *gamescopeKeys) sync() error {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.last == nil {
		return nil
	}
	return k.last.sync()
}
