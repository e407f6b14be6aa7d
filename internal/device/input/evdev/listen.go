//go:build linux

package evdev

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Info is what sysfs says of a device.
type Info struct {
	Path, Name      string
	Vendor, Product uint16
	keys            []string // words of a bitmap, the highest first
}

// List describes every device, and opens none.
func List() (all []Info) {
	devices, _ := filepath.Glob("/sys/class/input/event*")
	for _, device := range devices {
		read := func(name string) string {
			text, _ := os.ReadFile(filepath.Join(device, "device", name))
			return strings.TrimSpace(string(text))
		}
		id := func(name string) uint16 {
			number, _ := strconv.ParseUint(read(name), 16, 16)
			return uint16(number)
		}
		all = append(all, Info{
			filepath.Join(Folder, filepath.Base(device)), read("name"),
			id("id/vendor"), id("id/product"), strings.Fields(read("capabilities/key")),
		})
	}
	return all
}

// Valve is the vendor of the Deck's own controls, and of Steam's pads.
const Valve = 0x28de

// IsSteamPad reports whether this is a pad that Steam has made for a player.
func (i Info) IsSteamPad() bool { return i.Vendor == Valve && i.Product == 0x11ff }

// HasKey reports whether the device has a key or a button.
func (i Info) HasKey(code uint16) bool {
	at := len(i.keys) - 1 - int(code)/bits.UintSize
	if at < 0 {
		return false
	}
	word, _ := strconv.ParseUint(i.keys[at], 16, 64)
	return word>>(code%bits.UintSize)&1 == 1
}

// Listen opens a device to hear what its other readers hear.
func Listen(path string) (*Node, error) {
	const setClock = 0x400445a0
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	node := &Node{file}
	clock := int32(unix.CLOCK_MONOTONIC)
	if err := node.control(setClock, unsafe.Pointer(&clock)); err != nil {
		_ = file.Close()
		return nil, err
	}
	return node, nil
}

// Now reads the clock that reports are timed by.
func Now() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	return time.Duration(now.Nano())
}

// Reports passes on the events that happened together, with their time, until StopReports or the
// device has gone. The first report, and the one after any that the kernel dropped,
// is the state of every key and axis.
func (n *Node) Reports(each func(at time.Duration, events []Event)) {
	const endOfReport, overflow = 0, 3
	each(Now(), n.state())
	var report []Event
	buffer := make([]byte, 256*eventSize)
	lost := false
	for {
		size, err := n.file.Read(buffer)
		if errors.Is(err, os.ErrDeadlineExceeded) { // StopReports leaves what is queued to be read
			err = n.withFD(func(fd int) (err error) { size, err = unix.Read(fd, buffer); return err })
		}
		if err != nil {
			return
		}
		for data := buffer[:size]; len(data) >= eventSize; data = data[eventSize:] {
			var next struct {
				Time  unix.Timeval
				Event Event
			}
			_, _ = binary.Decode(data, binary.NativeEndian, &next)
			switch {
			case next.Event.Type != unix.EV_SYN:
				report = append(report, next.Event)
			case next.Event.Code == overflow:
				lost = true
			case next.Event.Code == endOfReport:
				if lost {
					report = n.state()
				}
				each(time.Duration(next.Time.Nano()), report)
				report, lost = nil, false
			}
		}
	}
}

// StopReports ends Reports, once that has passed on all that happened until now.
func (n *Node) StopReports() { _ = n.file.SetReadDeadline(time.Now()) }

func (n *Node) state() (events []Event) {
	const getKeys = 0x80604518
	var keys [0x60]byte
	_ = n.control(getKeys, unsafe.Pointer(&keys))
	for code := range uint16(8 * len(keys)) {
		events = append(events, Event{unix.EV_KEY, code, int32(keys[code/8] >> (code % 8) & 1)})
	}
	for axis := range uint16(0x40) {
		if info, err := n.axis(axis); err == nil && info.Min < info.Max {
			events = append(events, Event{unix.EV_ABS, axis, info.value})
		}
	}
	return events
}
