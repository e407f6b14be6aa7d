package cli

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

func isClosedPipe(err error) bool {
	return errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA)
}

// awaitClosedPipe cannot tell on Windows, where only the next write does.
func awaitClosedPipe(*os.File) bool { return false }
