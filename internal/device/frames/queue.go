//go:build linux

package frames

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"deckhand/internal/api"
)

// queue is the System V message queue on which gamescope tells mangoapp of each frame, and mangoapp takes commands.
type queue uintptr

// The types of message.
const (
	frameMessage   = 1
	controlMessage = 2
)

// queueOf opens the queue that a process uses.
// Its key is ftok("mangoapp", 65) in that process's folder, which is -1 without such a file.
func queueOf(pid int) (queue, error) {
	key := uint32(math.MaxUint32)
	var file unix.Stat_t
	if unix.Stat(fmt.Sprintf("/proc/%d/cwd/mangoapp", pid), &file) == nil {
		key = 65<<24 | uint32(file.Dev&0xff)<<16 | uint32(file.Ino&0xffff)
	}
	id, _, errno := unix.Syscall(unix.SYS_MSGGET, uintptr(key), 0, 0)
	if errno != 0 {
		return 0, fmt.Errorf("cannot open mangoapp's queue: %w", errno)
	}
	return queue(id), nil
}

// A message starts with its type, in this many bytes that its size leaves out.
const typeSize = 8

func (q queue) send(message []byte) error {
	_, _, errno := unix.Syscall6(unix.SYS_MSGSND, uintptr(q), uintptr(unsafe.Pointer(&message[0])),
		uintptr(len(message)-typeSize), unix.IPC_NOWAIT, 0, 0)
	if errno != 0 {
		return fmt.Errorf("cannot write to mangoapp's queue: %w", errno)
	}
	return nil
}

// receive takes the next message of a type. It is nil if there is none.
func (q queue) receive(kind int) ([]byte, error) {
	const cutIfLong = 0o10000 // MSG_NOERROR
	message := make([]byte, 128)
	size, _, errno := unix.Syscall6(unix.SYS_MSGRCV, uintptr(q), uintptr(unsafe.Pointer(&message[0])),
		uintptr(len(message)-typeSize), uintptr(kind), unix.IPC_NOWAIT|cutIfLong, 0)
	switch {
	case errors.Is(errno, unix.ENOMSG):
		return nil, nil
	case errno != 0:
		return nil, fmt.Errorf("cannot read mangoapp's queue: %w", errno)
	}
	return message[:typeSize+size], nil
}

// appTimes empties the queue. A frame gives a message with its app time and, apart, one with its displayed time.
func (q queue) appTimes() (times []time.Duration, err error) {
	const version, appTime = 8, 16 // offsets
	for {
		message, err := q.receive(frameMessage)
		if message == nil {
			return times, err
		}
		if len(message) >= appTime+8 && binary.LittleEndian.Uint32(message[version:]) == 1 {
			if took := time.Duration(binary.LittleEndian.Uint64(message[appTime:])); took > 0 { // -1 if it has none
				times = append(times, took)
			}
		}
	}
}

// open reads the queue in mangoapp's place. Reading removes a message, so a running mangoapp would miss it.
func (q queue) open(ctx context.Context) (*feed, error) {
	if _, err := q.appTimes(); err != nil { // drops the old frames that nobody read
		return nil, err
	}
	return collect(ctx, api.SourceQueue, func(ctx context.Context, each func(frame)) error {
		return poll(ctx, q.appTimes, each)
	}), nil
}

// setLogging starts or stops mangoapp's log, and leaves its overlay as it is.
func (q queue) setLogging(on bool) error {
	const logSession = 17 // an offset
	message := make([]byte, 83)
	binary.LittleEndian.PutUint64(message, controlMessage)
	message[8], message[12] = 1, 1 // the version, and the kind of command
	message[logSession] = 2        // stop
	if on {
		message[logSession] = 1
	}
	return q.send(message)
}
