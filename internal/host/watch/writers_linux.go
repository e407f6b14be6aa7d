package watch

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// openForWriting asks for a read lease, which the kernel refuses while anybody has the file open for writing.
func openForWriting(_ string, paths []string) string {
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			continue
		}
		_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
		var disk unix.Statfs_t
		_ = unix.Fstatfs(int(file.Fd()), &disk)
		file.Close()
		// A network drive gives the same answer when its server has merely granted us nothing.
		remote := disk.Type == unix.NFS_SUPER_MAGIC || disk.Type == unix.CIFS_SUPER_MAGIC ||
			disk.Type == unix.SMB2_SUPER_MAGIC
		if errors.Is(err, unix.EAGAIN) && !remote {
			return path
		}
	}
	return ""
}
