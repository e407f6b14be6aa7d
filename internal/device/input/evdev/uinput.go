//go:build linux

package evdev

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"deckhand/internal/proc"
)

// Uinput is the file through which devices are created.
const Uinput = "/dev/uinput"

// Model describes a USB device.
type Model struct {
	Name                     string
	Vendor, Product, Version uint16
	Keys, Relative, Lights   []uint16
	Absolute                 map[uint16]Range
}

// Device is one of our own. Closing it, or our end, unplugs it, and the kernel then lets go of its keys.
type Device struct {
	Node
	Path    string // of the node that its readers open
	Created time.Time

	Settled chan struct{} // closed when somebody has opened Path and kept it open, or when nobody is going to

	lights atomic.Uint32
}

// uinput's requests.
const (
	create         = 0x5501
	setUp          = 0x405c5503
	setUpAxis      = 0x401c5504
	getName        = 0x8040552c
	enableType     = 0x40045564
	enableKey      = 0x40045565
	enableRelative = 0x40045566
	enableLight    = 0x40045569
)

// Create plugs a device in. What it sends before somebody has opened it is lost: see Settled.
func Create(model Model) (*Device, error) {
	file, err := os.OpenFile(Uinput, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	d := &Device{Node: Node{file}, Created: time.Now(), Settled: make(chan struct{})}
	openings := watchOpenings()
	defer func() { go d.settle(openings) }()
	if err := errors.Join(d.declare(model), d.control(create, nil)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	var name [64]byte
	err = d.control(getName, unsafe.Pointer(&name))
	nodes, _ := filepath.Glob("/sys/class/input/" + unix.ByteSliceToString(name[:]) + "/event*")
	if len(nodes) == 0 {
		noNode := errors.New("the kernel gave it no node, so the evdev module is not loaded")
		return nil, errors.Join(noNode, err, file.Close())
	}
	d.Path = filepath.Join(Folder, filepath.Base(nodes[0]))
	go d.followLights()
	return d, nil
}

func (d *Device) declare(model Model) error {
	var failures []error
	enable := func(request uint, code uint16) {
		failures = append(failures, d.withFD(func(fd int) error { return unix.IoctlSetInt(fd, request, int(code)) }))
	}
	enableAll := func(kind uint16, request uint, codes []uint16) {
		for _, code := range codes {
			enable(enableType, kind)
			enable(request, code)
		}
	}
	enableAll(unix.EV_KEY, enableKey, model.Keys)
	enableAll(unix.EV_REL, enableRelative, model.Relative)
	enableAll(unix.EV_LED, enableLight, model.Lights)
	for code, limits := range model.Absolute {
		enable(enableType, unix.EV_ABS)
		axis := struct {
			code uint16
			axisInfo
		}{code, axisInfo{Range: limits}}
		failures = append(failures, d.control(setUpAxis, unsafe.Pointer(&axis)))
	}
	identity := struct {
		id   [4]uint16
		name [80]byte
		_    uint32
	}{id: [4]uint16{unix.BUS_USB, model.Vendor, model.Product, model.Version}}
	copy(identity.name[:len(identity.name)-1], model.Name)
	return errors.Join(append(failures, d.control(setUp, unsafe.Pointer(&identity)))...)
}

func (d *Device) followLights() {
	for data := make([]byte, eventSize); ; {
		if _, err := d.file.Read(data); err != nil {
			return
		}
		var event Event
		_, _ = binary.Decode(data[timeSize:], binary.NativeEndian, &event)
		switch {
		case event.Type != unix.EV_LED:
		case event.Value != 0:
			d.lights.Or(1 << event.Code)
		default:
			d.lights.And(^uint32(1 << event.Code))
		}
	}
}

// Lit reports whether the session has turned one of the device's lights on.
func (d *Device) Lit(light uint16) bool { return d.lights.Load()&(1<<light) != 0 }

// OpenElsewhere reports whether another of the user's processes has the device open.
func (d *Device) OpenElsewhere() bool {
	for _, pid := range proc.All() {
		if open, _ := OpenIn(pid); open[d.Path] != "" && pid != os.Getpid() {
			return true
		}
	}
	return false
}
