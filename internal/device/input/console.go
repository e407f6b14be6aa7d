//go:build linux

package input

import (
	"image"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"deckhand/internal/device/input/evdev"
	"deckhand/internal/fault"
)

// The console's requests.
const (
	consoleGetMode  = 0x4b3b
	consoleGetKey   = 0x4b46
	consoleGetLocks = 0x4b64
)

// console stands for the display on a machine that shows only text.
type console struct{}

func activeConsole() string {
	name, _ := os.ReadFile("/sys/class/tty/tty0/active")
	return strings.TrimSpace(string(name))
}

// isConnector reports whether an output's name is that of a screen of this machine, such as eDP-1.
func isConnector(name string) bool {
	connectors, _ := filepath.Glob("/sys/class/drm/card*-*")
	for _, connector := range connectors {
		if _, found, _ := strings.Cut(filepath.Base(connector), "-"); found == name {
			return true
		}
	}
	return false
}

// openConsole opens the active console, which only the user who is logged in on it can do.
func openConsole() (fd int, err error) {
	return unix.Open("/dev/"+activeConsole(), unix.O_RDONLY|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
}

// hasTheScreen is false when a desktop has it, even one that we did not find.
func (console) hasTheScreen() bool {
	const textMode = 0
	fd, err := openConsole()
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	mode, err := unix.IoctlGetUint32(fd, consoleGetMode)
	return err == nil && mode == textMode
}

func (console) keyboard() (l layout, capsLock bool, err error) {
	const latin, letter, firstUnicode, capsLockFlag = 0, 11, 15, 4
	fd, err := openConsole()
	if err != nil {
		return nil, false, errSessionEnded()
	}
	defer unix.Close(fd)
	var locks uint8
	_ = evdev.Ioctl(fd, consoleGetLocks, unsafe.Pointer(&locks))
	l = newLayout(keyAltGr, func(key uint16, level int) rune {
		entry := struct {
			table, key uint8
			value      uint16
		}{table: uint8(level), key: uint8(key)}
		_ = evdev.Ioctl(fd, consoleGetKey, unsafe.Pointer(&entry))
		switch kind := entry.value >> 8; {
		case kind == latin || kind == letter:
			return rune(entry.value & 0xff)
		case kind >= firstUnicode:
			return rune(entry.value ^ 0xf000)
		}
		return 0
	})
	return l, locks&capsLockFlag != 0, nil
}

func (console) alive() bool { return true }
func (console) sync() error { return nil }
func (console) close()      {}

func (console) size() (image.Point, error) {
	return image.Point{}, fault.New(fault.NoDisplay, "there is no display, so there are no pixels to point at").
		Fix("Log in to a graphical session, or give the size of the screen: `mouse moveto X Y WIDTH HEIGHT`.")
}
