//go:build linux

package gamescope

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"

	"github.com/jezek/xgb/xproto"

	"deckhand/internal/device/x11"
)

// inputCounter is the root property that rises with key and pointer input.
const inputCounter = "GAMESCOPE_INPUT_COUNTER"

const eventSize = 32

// InputCount reads that property. It is empty until the first input.
func InputCount(conn *x11.Conn) []uint32 {
	return properties{conn.Conn, map[string]xproto.Atom{}}.get(conn.Root(), inputCounter)
}

// countInput publishes the count from now on, at most once a refresh. Like gamescope, it never reads the property back.
func (m *manager) countInput(display string, cookie []byte) error {
	events, err := m.listenToInput(display, cookie)
	if err != nil {
		return err
	}
	// The manager's own map of atoms needs the compositor's lock.
	own := properties{m.conn, map[string]xproto.Atom{inputCounter: m.atom(inputCounter)}}
	arrived := make(chan uint32, 1)
	go func() {
		defer close(arrived)
		for count := uint32(1); awaitRawEvent(events) == nil; count++ {
			select {
			case <-arrived: // only the newest count matters
			default:
			}
			arrived <- count
		}
	}()
	go func() {
		for count := range arrived {
			own.set(m.root, inputCounter, xproto.AtomCardinal, count)
			time.Sleep(time.Second / refreshRate)
		}
	}()
	return nil
}

// listenToInput asks for XInput 2's raw events, which tell of input to any window. xgb cannot read those.
func (m *manager) listenToInput(display string, cookie []byte) (io.Reader, error) {
	const extensionName = "XInputExtension"
	extension, err := xproto.QueryExtension(m.conn, uint16(len(extensionName)), extensionName).Reply()
	if err != nil {
		return nil, err
	}
	if !extension.Present {
		return nil, errors.New("the X server has no XInput")
	}
	socket, err := net.Dial("unix", x11.Display{Name: display}.Socket())
	if err != nil {
		return nil, err
	}
	const (
		queryVersion, selectEvents = 47, 46
		masterDevices              = 1
		rawEvents                  = 0b11111 << 13 // keys and buttons, down and up, and motion
	)
	var requests []byte
	for _, field := range []any{
		[]byte("l\x00"), []uint16{11, 0, uint16(len(cookieProtocol)), uint16(len(cookie)), 0},
		[]byte(cookieProtocol + "\x00\x00"), cookie,
		[]byte{extension.MajorOpcode, queryVersion}, []uint16{2, 2, 2}, // two words long, for version 2.2
		[]byte{extension.MajorOpcode, selectEvents}, uint16(5), uint32(m.root),
		[]uint16{1, 0, masterDevices, 1}, uint32(rawEvents), // one mask, of one word
	} {
		requests, _ = binary.Append(requests, binary.LittleEndian, field)
	}
	if _, err := socket.Write(requests); err != nil {
		return nil, err
	}
	var greeting [8]byte
	if _, err := io.ReadFull(socket, greeting[:]); err != nil || greeting[0] != 1 {
		return nil, errors.New("the X server refused a second connection")
	}
	_, err = io.CopyN(io.Discard, socket, 4*int64(binary.LittleEndian.Uint16(greeting[6:])))
	return socket, err
}

// awaitRawEvent passes over replies, and the events that every client gets.
func awaitRawEvent(events io.Reader) error {
	const genericEvent = 35
	var event [eventSize]byte
	for event[0] != genericEvent {
		if _, err := io.ReadFull(events, event[:]); err != nil {
			return err
		}
	}
	_, err := io.CopyN(io.Discard, events, 4*int64(binary.LittleEndian.Uint32(event[4:])))
	return err
}
