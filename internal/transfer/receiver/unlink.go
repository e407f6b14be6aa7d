//go:build linux

package receiver

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

var errReplaced = errors.New("the file has been replaced or written since it was judged")

// unlinkJudged deletes a name only if it still has the file that was judged to be spare. A program may save
// over it at any moment, so the file is first moved to a name that no program knows, and looked at there.
func unlinkJudged(path string, judged fs.FileInfo) error {
	moved := filepath.Join(filepath.Dir(path), spareName(judged))
	if os.Rename(path, moved) != nil { // a full disk may have no room for the name
		moved = path
	}
	now, err := os.Lstat(moved)
	if err != nil {
		return err
	}
	if spareName(now) == spareName(judged) {
		return os.Remove(moved)
	}
	_ = unix.Renameat2(unix.AT_FDCWD, moved, unix.AT_FDCWD, path, unix.RENAME_NOREPLACE) // or it is kept by the odd name
	return errReplaced
}

// spareName fits only this file as it is now, so a file that a crash leaves under it is known to be spare.
func spareName(info fs.FileInfo) string {
	return fmt.Sprintf(".spare-%x-%x-%x", info.Sys().(*syscall.Stat_t).Ino, info.ModTime().UnixNano(), info.Size())
}

func hasAnotherName(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// unlinkSecondName deletes a name if its file has another. A name that stays is dealt with when its folder goes.
func unlinkSecondName(path string) {
	if info, err := os.Lstat(path); err == nil && !info.IsDir() && hasAnotherName(info) {
		_ = unlinkJudged(path, info)
	}
}
