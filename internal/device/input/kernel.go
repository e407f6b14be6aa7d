//go:build linux

package input

import (
	"context"
	"errors"
	"io/fs"
	"sync"

	"golang.org/x/sys/unix"

	"deckhand/internal/device/input/evdev"
	"deckhand/internal/fault"
	"deckhand/internal/steps"
)

// The udev rule that lets the logged-in user create devices, which SteamOS has already. The file must sort before 73-seat-late.rules.
const (
	UdevRule     = `KERNEL=="uinput", SUBSYSTEM=="misc", OPTIONS+="static_node=uinput", TAG+="uaccess"`
	UdevRuleFile = "/etc/udev/rules.d/70-deckhand-uinput.rules"
)

// Codes of the kernel's.
const (
	buttonLeft, buttonRight, buttonMiddle = 0x110, 0x111, 0x112

	axisX, axisY         = 0, 1
	wheelAcross, wheelUp = 6, 8
	lightCapsLock        = 1
)

const (
	openSourceVendor = 0x1209
	pointerUnits     = 32768

	// An Xbox 360 pad.
	padName               = "ElfPad"
	padVendor, padProduct = 0x045e, 0x028e
)

// The devices have ElfDeckAI's names, which its users' scripts look for.

func keyboardModel() evdev.Model {
	return evdev.Model{Name: "ElfKey", Vendor: openSourceVendor, Product: 0xbeef, Version: 1, Keys: steps.KeyCodes(), Lights: []uint16{lightCapsLock}}
}

func mouseModel() evdev.Model {
	return evdev.Model{Name: "ElfMouse", Vendor: openSourceVendor, Product: 0xbee1, Version: 1,
		Keys: []uint16{buttonLeft, buttonRight, buttonMiddle}, Relative: []uint16{axisX, axisY, wheelAcross, wheelUp}}
}

// pointerModel is a device of its own, as desktops misread one with both kinds of axis.
func pointerModel() evdev.Model {
	screen := evdev.Range{Max: pointerUnits - 1}
	return evdev.Model{Name: "ElfMouse Absolute", Vendor: openSourceVendor, Product: 0xbee2, Version: 1,
		Keys: []uint16{buttonLeft, buttonRight, buttonMiddle}, Absolute: map[uint16]evdev.Range{axisX: screen, axisY: screen}}
}

// padModel has exactly the real pad's version and buttons: SDL finds its mapping by the one, and numbers the others in order.
func padModel() evdev.Model {
	return evdev.Model{Name: padName, Vendor: padVendor, Product: padProduct, Version: 0x0114,
		Keys: []uint16{0x130, 0x131, 0x133, 0x134, 0x136, 0x137, 0x13a, 0x13b, 0x13c, 0x13d, 0x13e}, Absolute: padRanges()}
}

func padRanges() map[uint16]evdev.Range {
	stick, trigger, hat := evdev.Range{Min: -32768, Max: 32767}, evdev.Range{Max: 255}, evdev.Range{Min: -1, Max: 1}
	return map[uint16]evdev.Range{
		steps.LeftX.Code: stick, steps.LeftY.Code: stick, steps.RightX.Code: stick, steps.RightY.Code: stick,
		steps.LeftTrigger.Code: trigger, steps.RightTrigger.Code: trigger, steps.HatX.Code: hat, steps.HatY.Code: hat,
	}
}

// kernel holds our uinput devices. They outlive sessions, so that games and Steam find each only once.
type kernel struct {
	mutex   sync.Mutex
	devices map[string]*evdev.Device
}

func (k *kernel) device(model evdev.Model) (*evdev.Device, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if device := k.devices[model.Name]; device != nil {
		return device, nil
	}
	device, err := evdev.Create(model)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENODEV) {
		return nil, errNoUinput("a virtual pad, keyboard or mouse")
	} else if err != nil {
		return nil, fault.New(fault.InputFailed, "cannot create the device %s: %w", model.Name, err).Fix("Run `sudo modprobe -a uinput evdev` on that machine.")
	}
	if k.devices == nil {
		k.devices = map[string]*evdev.Device{}
	}
	k.devices[model.Name] = device
	return device, nil
}

func (k *kernel) existingPad() *evdev.Device {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.devices[padName]
}

func (k *kernel) close() (err error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for _, device := range k.devices {
		err = errors.Join(err, device.Close())
	}
	clear(k.devices)
	return err
}

func settled(ctx context.Context, device *evdev.Device) error {
	select {
	case <-device.Settled:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// mayCreateDevices changes with the user who is at the machine, where the udev rule grants it.
func mayCreateDevices() bool { return unix.Access(evdev.Uinput, unix.R_OK|unix.W_OK) == nil }

func errNoUinput(what string) error {
	return fault.New(fault.InputFailed, "%s needs %s, which is missing or not writable by this user", what, evdev.Uinput).
		Fix("Install the udev rule on that machine, and be logged in at it: `echo '%s' | sudo tee %s && sudo udevadm control --reload-rules && sudo modprobe uinput && sudo udevadm trigger`.",
			UdevRule, UdevRuleFile)
}

func event(setting steps.Setting) evdev.Event {
	if setting.Axis {
		return evdev.Event{Type: unix.EV_ABS, Code: setting.Code, Value: setting.Value}
	}
	return evdev.Event{Type: unix.EV_KEY, Code: setting.Code, Value: setting.Value}
}
