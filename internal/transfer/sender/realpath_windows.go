package sender

import (
	"os"
	"strings"

	"golang.org/x/sys/windows"
)

// realPath asks Windows, because filepath.EvalSymlinks does not follow junctions.
func realPath(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	name := make([]uint16, windows.MAX_LONG_PATH)
	_, err = windows.GetFinalPathNameByHandle(windows.Handle(file.Fd()), &name[0], uint32(len(name)), 0)
	if err != nil {
		return path, nil // some RAM disks and shared folders cannot say, and have no links
	}
	final := strings.Replace(windows.UTF16ToString(name), `\\?\UNC\`, `\\`, 1)
	return strings.TrimPrefix(final, `\\?\`), nil
}
