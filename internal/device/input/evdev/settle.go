//go:build linux

package evdev

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// udev and SDL open a new node for a look and close it again, and libinput discards what it finds queued.
	keptOpen = 150 * time.Millisecond
	// With no game running, nobody may ever open a pad.
	settleLimit = 3 * time.Second
)

// watchOpenings watches the folder, since an ordinary user may not watch a keyboard's own node.
// It is nil if that fails.
func watchOpenings() *os.File {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	openings := os.NewFile(uintptr(fd), "inotify")
	if _, err := unix.InotifyAddWatch(fd, Folder, unix.IN_OPEN|unix.IN_CLOSE); err != nil {
		_ = openings.Close()
		return nil
	}
	return openings
}

func (d *Device) settle(openings *os.File) {
	defer openings.Close()
	defer close(d.Settled)
	limit := time.Now().Add(settleLimit)
	until := limit
	buffer := make([]byte, 4096)
	for d.Path != "" {
		_ = openings.SetReadDeadline(until)
		n, err := openings.Read(buffer)
		if err != nil {
			time.Sleep(time.Until(until))
			return
		}
		for notices := buffer[:n]; len(notices) > 0; {
			var notice unix.InotifyEvent
			header, _ := binary.Decode(notices, binary.NativeEndian, &notice)
			name := unix.ByteSliceToString(notices[header:][:notice.Len])
			notices = notices[header+int(notice.Len):]
			switch {
			case name != filepath.Base(d.Path):
			case notice.Mask&unix.IN_OPEN != 0 && time.Now().Before(limit):
				until = time.Now().Add(keptOpen)
			default:
				until = limit
			}
		}
	}
}
