//go:build linux

// Package rawsocket uses a Unix socket without telling Go's scheduler of each system call. Told, it wakes
// its monitor thread, which for one small message in each of a game's frames costs as much as all the rest.
// The calls never block, and deadlines work as usual.
package rawsocket

import (
	"io"
	"net"
	"syscall"
	"unsafe"
)

// Read is ReadMsgUnix: it also gives the length of what came in rights, which may be nil.
func Read(conn *net.UnixConn, data, rights []byte) (n, rightsLength int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil || len(data) == 0 {
		return 0, 0, err
	}
	vector := syscall.Iovec{Base: &data[0]}
	vector.SetLen(len(data))
	message := syscall.Msghdr{Iov: &vector, Iovlen: 1, Control: unsafe.SliceData(rights)}
	message.SetControllen(len(rights))
	var got uintptr
	var errno syscall.Errno
	err = raw.Read(func(fd uintptr) bool {
		got, _, errno = syscall.RawSyscall(syscall.SYS_RECVMSG,
			fd, uintptr(unsafe.Pointer(&message)), syscall.MSG_CMSG_CLOEXEC)
		return errno != syscall.EAGAIN
	})
	switch {
	case err != nil:
		return 0, 0, err
	case errno != 0:
		return 0, 0, errno
	case got == 0:
		return 0, 0, io.EOF
	}
	return int(got), int(message.Controllen), nil
}

// Write writes all of data.
func Write(conn *net.UnixConn, data []byte) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var errno syscall.Errno
	err = raw.Write(func(fd uintptr) bool {
		for errno = 0; len(data) > 0 && errno == 0; {
			var sent uintptr
			sent, _, errno = syscall.RawSyscall6(syscall.SYS_SENDTO,
				fd, uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), syscall.MSG_NOSIGNAL, 0, 0)
			if errno == 0 {
				data = data[sent:]
			}
		}
		return errno != syscall.EAGAIN
	})
	if err == nil && errno != 0 {
		return errno
	}
	return err
}
