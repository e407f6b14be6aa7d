package sshconn

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

const delayedAcksResume = false

func stopDelayingAcks(socket uintptr) {
	const setAckFrequency = windows.IOC_IN | windows.IOC_VENDOR | 23 // SIO_TCP_SET_ACK_FREQUENCY
	var returned uint32
	everyPacket := uint32(1)
	_ = windows.WSAIoctl(windows.Handle(socket), setAckFrequency,
		(*byte)(unsafe.Pointer(&everyPacket)), uint32(unsafe.Sizeof(everyPacket)), nil, 0, &returned, nil, 0)
}
