//go:build linux

package proc

import (
	"encoding/binary"
	"fmt"

	"golang.org/x/sys/unix"
)

// Unread is how many bytes wait in a process's Unix sockets, as far as the kernel tells.
func Unread(pid int) (total int) {
	diag, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return 0
	}
	defer unix.Close(diag)
	for _, target := range OpenFiles(pid) {
		var inode uint32
		if _, err := fmt.Sscanf(target, "socket:[%d]", &inode); err == nil {
			total += unreadIn(diag, inode)
		}
	}
	return total
}

// These are unix_diag_req, and unix_diag_msg with its first attribute, of sock_diag(7).
type (
	diagRequest struct {
		Header              unix.NlMsghdr
		Family              uint8
		_                   [3]byte
		States, Inode, Show uint32
		Cookie              int64
	}
	diagAnswer struct {
		Header    unix.NlMsghdr
		_         [16]byte
		Attribute unix.NlAttr
		Unread    uint32
	}
)

func unreadIn(diag int, inode uint32) int {
	const showQueues, queuesAttribute, anyCookie = 0x10, 4, -1
	request := diagRequest{Family: unix.AF_UNIX, Inode: inode, Show: showQueues, Cookie: anyCookie}
	request.Header = unix.NlMsghdr{
		Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST,
	}
	data, _ := binary.Append(nil, binary.NativeEndian, request) // its size is fixed
	if _, err := unix.Write(diag, data); err != nil {
		return 0
	}
	data = make([]byte, 256)
	_, _, _ = unix.Recvfrom(diag, data, unix.MSG_DONTWAIT) // the answer is made during the write
	var answer diagAnswer
	_, _ = binary.Decode(data, binary.NativeEndian, &answer)
	if answer.Header.Type != unix.SOCK_DIAG_BY_FAMILY || answer.Attribute.Type != queuesAttribute {
		return 0
	}
	return int(answer.Unread)
}
