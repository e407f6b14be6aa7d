//go:build linux

package wayland

import (
	"context"
	"fmt"
	"net"
	"slices"
	"time"
)

// Display is the object that every connection starts with.
const Display Object = 1

// The opcodes of the core objects.
const (
	DisplaySync        = 0
	DisplayGetRegistry = 1
	DisplayError       = 0
	DisplayDeleteID    = 1

	RegistryBind         = 0
	RegistryGlobal       = 0
	RegistryGlobalRemove = 1

	CallbackDone = 0
)

const roundtripLimit = 10 * time.Second

// Global is something that the compositor offers.
type Global struct {
	Name      uint32
	Interface string
	Version   int
}

// Handler is given an object's events. It runs inside Await or Roundtrip, and may send.
type Handler func(event *Message)

// Client is a connection to a compositor, for one goroutine at a time. It reads only while it is waiting.
type Client struct {
	*Wire
	Globals []Global // as of the last wait

	registry Object
	handlers map[Object]Handler
	last     Object
	free     []Object
	refusal  error
}

// Dial connects and learns the globals.
func Dial(ctx context.Context, socket string) (*Client, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	c := &Client{Wire: NewWire(conn.(*net.UnixConn)), last: Display}
	c.handlers = map[Object]Handler{Display: c.displayEvent}
	c.registry = c.New(c.registryEvent)
	if err = c.Send(Display, DisplayGetRegistry, c.registry); err == nil {
		err = c.Roundtrip(ctx)
	}
	if err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Client) displayEvent(event *Message) {
	switch event.Opcode {
	case DisplayError:
		c.refusal = fmt.Errorf("the compositor refused a request to object %d, with error %d: %s",
			event.ID(), event.Uint(), event.Text())
	case DisplayDeleteID:
		id := event.ID()
		delete(c.handlers, id)
		c.free = append(c.free, id)
	}
}

func (c *Client) registryEvent(event *Message) {
	name := event.Uint()
	switch event.Opcode {
	case RegistryGlobal:
		c.Globals = append(c.Globals, Global{Name: name, Interface: event.Text(), Version: event.Int()})
	case RegistryGlobalRemove:
		c.Globals = slices.DeleteFunc(c.Globals, func(g Global) bool { return g.Name == name })
	}
}

// New gives the id for the object that the next request creates. A nil handler ignores its events.
// The id is used again once the compositor has destroyed the object.
func (c *Client) New(handler Handler) Object {
	var id Object
	if n := len(c.free); n > 0 {
		id = c.free[n-1]
		c.free = c.free[:n-1]
	} else {
		c.last++
		id = c.last
	}
	c.handlers[id] = handler
	return id
}

// Global finds the first global of an interface.
func (c *Client) Global(iface string) (Global, bool) {
	if i := slices.IndexFunc(c.Globals, func(g Global) bool { return g.Interface == iface }); i >= 0 {
		return c.Globals[i], true
	}
	return Global{}, false
}

// Bind makes an object of a global, at the highest version that both sides know.
func (c *Client) Bind(global Global, version int, handler Handler) (Object, error) {
	id := c.New(handler)
	return id, c.Send(c.registry, RegistryBind, global.Name, global.Interface, min(version, global.Version), id)
}

// BindFirst is Bind for the first global of an interface, which must be offered.
func (c *Client) BindFirst(iface string, version int, handler Handler) (Object, error) {
	global, offered := c.Global(iface)
	if !offered {
		return 0, fmt.Errorf("the compositor does not offer %s", iface)
	}
	return c.Bind(global, version, handler)
}

// Await hands events to their handlers until done says so. The connection survives the context's end.
func (c *Client) Await(ctx context.Context, done func() bool) error {
	_ = c.socket.SetReadDeadline(time.Time{})
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = c.socket.SetReadDeadline(time.Now())
		close(interrupted)
	})
	defer func() {
		if !stop() {
			<-interrupted // or it would cut the next wait short
		}
	}()
	for c.refusal == nil && !done() {
		event, err := c.Receive()
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return fmt.Errorf("lost the compositor: %w", err)
		}
		if handler := c.handlers[event.Object]; handler != nil {
			handler(event)
		}
	}
	return c.refusal
}

// Roundtrip returns when the compositor has dealt with all that was sent, and its answers have been handled.
func (c *Client) Roundtrip(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, roundtripLimit)
	defer cancel()
	answered := false
	// If this fails, what is left to read says why.
	_ = c.Send(Display, DisplaySync, c.New(func(*Message) { answered = true }))
	err := c.Await(limited, func() bool { return answered })
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		return fmt.Errorf("the compositor did not answer in %v", roundtripLimit)
	}
	return err
}
