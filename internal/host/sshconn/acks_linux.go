package sshconn

import "golang.org/x/sys/unix"

// Linux goes back to delaying ACKs whenever the traffic looks like a dialogue.
const delayedAcksResume = true

func stopDelayingAcks(socket uintptr) {
	_ = unix.SetsockoptInt(int(socket), unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1)
}
