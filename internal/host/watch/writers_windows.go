package watch

import (
	"errors"

	"golang.org/x/sys/windows"
)

// openForWriting opens each file in a way that tolerates no writer.
func openForWriting(_ string, paths []string) string {
	for _, path := range paths {
		name, _ := windows.UTF16PtrFromString(path)
		file, err := windows.CreateFile(name, windows.GENERIC_READ,
			windows.FILE_SHARE_READ|windows.FILE_SHARE_DELETE, nil, windows.OPEN_EXISTING, 0, 0)
		if err == nil {
			_ = windows.CloseHandle(file)
		} else if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
			return path
		}
	}
	return ""
}
