//go:build linux

package gamescope

import (
	"errors"
	"fmt"
	"net"
	"slices"

	"deckhand/internal/device/wayland"
)

// The opcodes in this package are written from gamescope's protocol files, not
// shared with our client, so that a slip in either shows.

var errNoSuchRequest = errors.New("invalid method")

// object handles the requests to it.
type object func(request *wayland.Message) error

// client is a Wayland connection. The compositor's lock guards it.
type client struct {
	wire    *wayland.Wire
	socket  net.Conn
	objects map[wayland.Object]object
}

type global struct {
	name    string
	version int
	bind    func(c *client, id wayland.Object, version int) object
}

func (g *compositor) globals() []global {
	globals := []global{
		{"wl_seat", 8, g.bindSeat},
		{"gamescope_control", g.release.control, g.bindControl},
		{"gamescope_input_method_manager", g.release.inputMethod, g.bindInputMethods},
	}
	if g.release.console {
		globals = append(globals, global{"gamescope_private", 1, g.bindConsole})
	}
	return globals
}

func (g *compositor) accept(listener *net.UnixListener) {
	for {
		socket, err := listener.AcceptUnix()
		if err != nil {
			return
		}
		go g.serve(&client{wire: wayland.NewWire(socket), socket: socket, objects: map[wayland.Object]object{}})
	}
}

func (g *compositor) serve(c *client) {
	defer c.wire.Close()
	c.objects[wayland.Display] = g.display(c)
	for {
		request, err := c.wire.Receive()
		if err != nil {
			break
		}
		g.Lock()
		err = c.dispatch(request)
		g.Unlock()
		if err != nil {
			break
		}
	}
	g.Lock()
	defer g.Unlock()
	g.controls = slices.DeleteFunc(g.controls, func(ctl *control) bool { return ctl.client == c })
	g.keyboards = slices.DeleteFunc(g.keyboards, func(l keyboardClient) bool { return l.client == c })
}

// dispatch reports a bad request as libwayland does, before it hangs up.
func (c *client) dispatch(request *wayland.Message) error {
	err := errors.New("invalid object")
	if handle := c.objects[request.Object]; handle != nil {
		err = handle(request)
	}
	if err != nil {
		text := fmt.Sprintf("%v (opcode %d)", err, request.Opcode)
		c.send(wayland.Display, wayland.DisplayError, request.Object, 1, text)
	}
	return err
}

// send drops a client that has stopped reading.
func (c *client) send(id wayland.Object, opcode int, args ...any) {
	if c.wire.Send(id, opcode, args...) != nil {
		_ = c.socket.Close()
	}
}

func (c *client) destroy(id wayland.Object) {
	delete(c.objects, id)
	c.send(wayland.Display, wayland.DisplayDeleteID, id)
}

func (g *compositor) display(c *client) object {
	return func(request *wayland.Message) error {
		id := request.ID()
		switch request.Opcode {
		case wayland.DisplaySync:
			if g.inputUnsynced {
				g.conn.Sync()
				g.inputUnsynced = false
			}
			c.send(id, wayland.CallbackDone, 0)
			c.destroy(id)
		case wayland.DisplayGetRegistry:
			c.objects[id] = g.registry(c)
			for i, global := range g.globals() {
				c.send(id, wayland.RegistryGlobal, i+1, global.name, global.version)
			}
		default:
			return errNoSuchRequest
		}
		return nil
	}
}

func (g *compositor) registry(c *client) object {
	globals := g.globals()
	return func(request *wayland.Message) error {
		i, name, version, id := request.Int()-1, request.Text(), request.Int(), request.ID()
		if i < 0 || i >= len(globals) || globals[i].name != name || version < 1 || version > globals[i].version {
			return fmt.Errorf("invalid global %s version %d", name, version)
		}
		c.objects[id] = globals[i].bind(c, id, version)
		return nil
	}
}
