//go:build unix

package cli

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func isClosedPipe(err error) bool { return errors.Is(err, unix.EPIPE) }

// awaitClosedPipe returns true once the file's reader has gone, and false at once if it is no pipe.
func awaitClosedPipe(file *os.File) bool {
	if info, err := file.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return false
	}
	watched := []unix.PollFd{{Fd: int32(file.Fd())}} // errors are reported without being asked for
	for {
		if _, err := unix.Poll(watched, -1); !errors.Is(err, unix.EINTR) {
			return watched[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
		}
	}
}
