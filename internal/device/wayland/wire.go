//go:build linux

// Package wayland speaks the Wayland wire format, and is a small client for
// protocols whose opcodes its callers know.
package wayland

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"deckhand/internal/device/rawsocket"
)

const (
	headerSize = 8
	maxMessage = 4096 // libwayland's limit
	maxFiles   = 28   // and how many descriptors it sends at once
	sendLimit  = 5 * time.Second
)

var order = binary.NativeEndian

// Object is the id of an object on one connection. 0 is the null object.
type Object uint32

// Wire is either end of a connection. One goroutine may receive while others send.
type Wire struct {
	socket *net.UnixConn
	buffer [2 * maxMessage]byte
	unread []byte
	rights []byte
	files  []int
}

// NewWire takes over a socket.
func NewWire(socket *net.UnixConn) *Wire {
	return &Wire{socket: socket, rights: make([]byte, syscall.CmsgSpace(4*maxFiles))}
}

// Send writes one message. An argument is an Object, a uint32, an int32 or an int, a float64
// for a fixed-point number, a string, a []byte for an array, or an *os.File, which stays the caller's.
func (w *Wire) Send(object Object, opcode int, args ...any) error {
	data := make([]byte, headerSize, 64)
	var files []int
	for _, arg := range args {
		switch arg := arg.(type) {
		case Object:
			data = order.AppendUint32(data, uint32(arg))
		case uint32:
			data = order.AppendUint32(data, arg)
		case int32:
			data = order.AppendUint32(data, uint32(arg))
		case int:
			data = order.AppendUint32(data, uint32(arg))
		case float64:
			data = order.AppendUint32(data, uint32(int32(math.Round(arg*256))))
		case string:
			data = appendArray(data, []byte(arg+"\x00"))
		case []byte:
			data = appendArray(data, arg)
		case *os.File:
			files = append(files, int(arg.Fd()))
		default:
			return fmt.Errorf("a Wayland message cannot carry a %T", arg)
		}
	}
	if len(data) > maxMessage {
		return fmt.Errorf("a Wayland message cannot hold %d bytes", len(data))
	}
	order.PutUint32(data, uint32(object))
	order.PutUint32(data[4:], uint32(len(data)<<16|opcode))
	_ = w.socket.SetWriteDeadline(time.Now().Add(sendLimit))
	if files == nil {
		return rawsocket.Write(w.socket, data)
	}
	_, _, err := w.socket.WriteMsgUnix(data, syscall.UnixRights(files...), nil)
	return err
}

func appendArray(data, array []byte) []byte {
	data = append(order.AppendUint32(data, uint32(len(array))), array...)
	return append(data, make([]byte, -len(array)&3)...)
}

// Receive waits for the next message, which is valid until the next call.
func (w *Wire) Receive() (*Message, error) {
	for {
		if len(w.unread) >= headerSize {
			word := order.Uint32(w.unread[4:])
			size := int(word >> 16)
			if size < headerSize || size > maxMessage {
				return nil, errors.New("the peer does not speak Wayland")
			}
			if size <= len(w.unread) {
				message := &Message{Object(order.Uint32(w.unread)), int(word & 0xffff), w.unread[headerSize:size], w}
				w.unread = w.unread[size:]
				return message, nil
			}
		}
		if err := w.fill(); err != nil {
			return nil, err
		}
	}
}

func (w *Wire) fill() error {
	kept := copy(w.buffer[:], w.unread)
	w.unread = w.buffer[:kept]
	n, rights, err := rawsocket.Read(w.socket, w.buffer[kept:], w.rights)
	if err != nil {
		return err
	}
	w.unread = w.buffer[:kept+n]
	controls, _ := syscall.ParseSocketControlMessage(w.rights[:rights])
	for _, control := range controls {
		files, _ := syscall.ParseUnixRights(&control)
		w.files = append(w.files, files...)
	}
	return nil
}

// Close ends the connection, and closes the descriptors that nobody took. It must not run beside Receive.
func (w *Wire) Close() error {
	for _, fd := range w.files {
		_ = syscall.Close(fd)
	}
	w.files = nil
	return w.socket.Close()
}

// Message is a request or an event. Its methods take the arguments in order, and give zero past the end.
type Message struct {
	Object Object
	Opcode int
	body   []byte
	wire   *Wire
}

// Uint takes an unsigned argument.
func (m *Message) Uint() uint32 {
	if len(m.body) < 4 {
		return 0
	}
	value := order.Uint32(m.body)
	m.body = m.body[4:]
	return value
}

// Int takes a signed argument.
func (m *Message) Int() int { return int(int32(m.Uint())) }

// ID takes an object, old or new.
func (m *Message) ID() Object { return Object(m.Uint()) }

// Fixed takes a fixed-point number.
func (m *Message) Fixed() float64 { return float64(m.Int()) / 256 }

// Array takes an array.
func (m *Message) Array() []byte {
	size := min(int(m.Uint()), len(m.body))
	array := slices.Clone(m.body[:size])
	m.body = m.body[min((size+3)&^3, len(m.body)):]
	return array
}

// Text takes a string.
func (m *Message) Text() string { return strings.TrimSuffix(string(m.Array()), "\x00") }

// File takes a descriptor, or gives nil. Descriptors queue apart from the messages,
// so the handler of any message that carries one must take it, if only to close it.
func (m *Message) File() *os.File {
	if len(m.wire.files) == 0 {
		return nil
	}
	fd := m.wire.files[0]
	m.wire.files = m.wire.files[1:]
	return os.NewFile(uintptr(fd), "wayland")
}

// The opcodes by which a seat tells its keymap.
const (
	SeatGetKeyboard = 1
	KeyboardKeymap  = 0
)

// Keymap takes the arguments of a KeyboardKeymap event, and reads its text.
func (m *Message) Keymap() []byte {
	file, _, size := m.File(), m.Uint(), m.Uint()
	defer file.Close()
	keymap, _ := io.ReadAll(io.NewSectionReader(file, 0, int64(size)))
	return keymap
}
