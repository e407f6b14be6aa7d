package sshconn

import "golang.org/x/sys/unix"

const delayedAcksResume = false

func stopDelayingAcks(socket uintptr) {
	_ = unix.SetsockoptInt(int(socket), unix.IPPROTO_TCP, unix.TCP_SENDMOREACKS, 1)
}
