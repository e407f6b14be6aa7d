//go:build linux

// Package evdev creates the kernel's input devices, and writes to those of others.
package evdev

import (
	"encoding/binary"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Folder holds every device's node.
const Folder = "/dev/input"

// Event is a change to a key, an axis or a light. Its type is one of unix.EV_KEY and the like.
type Event struct {
	Type, Code uint16
	Value      int32
}

// Range is how far an absolute axis goes.
type Range struct{ Min, Max int32 }

// Each event follows a timestamp, which the kernel fills in.
const (
	timeSize  = int(unsafe.Sizeof(unix.Timeval{}))
	eventSize = timeSize + 8
)

// Node is an open device.
type Node struct{ file *os.File }

// Open opens somebody else's device, so that its readers get our events as well as its own.
func Open(path string) (*Node, error) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	return &Node{file}, err
}

// Send reports events as having happened together.
func (n *Node) Send(events ...Event) error {
	report := make([]byte, (len(events)+1)*eventSize) // the last stays zero, which ends a report
	for i, event := range events {
		_, _ = binary.Encode(report[i*eventSize+timeSize:], binary.NativeEndian, event)
	}
	_, err := n.file.Write(report)
	return err
}

type axisInfo struct {
	value int32
	Range
	fuzz, flat, resolution int32
}

// Range asks how far an axis goes. It fails once the device has gone.
func (n *Node) Range(axis uint16) (Range, error) {
	info, err := n.axis(axis)
	return info.Range, err
}

func (n *Node) axis(code uint16) (info axisInfo, err error) {
	const getAxis = 0x80184540
	err = n.control(getAxis+uint(code), unsafe.Pointer(&info))
	return info, err
}

// Close leaves somebody else's device as it is.
func (n *Node) Close() error { return n.file.Close() }

func (n *Node) control(request uint, argument unsafe.Pointer) error {
	return n.withFD(func(fd int) error { return Ioctl(fd, request, argument) })
}

// Ioctl makes a request whose argument is a structure.
func Ioctl(fd int, request uint, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), uintptr(request), uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}

func (n *Node) withFD(use func(fd int) error) error {
	raw, err := n.file.SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) { err = use(int(fd)) }); closed != nil {
		return closed
	}
	return err
}

// OpenIn gives each device node that a process has open, with a link in /proc that points to it for as long as it has.
// It fails for a process that has more rights than we have.
func OpenIn(pid int) (map[string]string, error) {
	folder := "/proc/" + strconv.Itoa(pid) + "/fd/"
	files, err := os.ReadDir(folder)
	open := map[string]string{}
	for _, file := range files {
		target, err := os.Readlink(folder + file.Name())
		if os.IsPermission(err) {
			return nil, err
		}
		if strings.HasPrefix(target, Folder+"/event") {
			open[target] = folder + file.Name()
		}
	}
	return open, err
}
