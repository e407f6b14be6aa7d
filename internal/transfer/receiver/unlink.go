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
	moveBack(moved, path)
	return errReplaced
}

// moveBack leaves the file where it is if yet another has taken its place. It is then kept under the odd name.
func moveBack(moved, path string) {
	_ = unix.Renameat2(unix.AT_FDCWD, moved, unix.AT_FDCWD, path, unix.RENAME_NOREPLACE)
}

const sparePrefix = ".spare-"

// spareName fits only this file as it is now, so a file that a crash leaves under it is known to be spare.
func spareName(info fs.FileInfo) string {
	return sparePrefix + fmt.Sprintf("%x-%x-%x", inodeOf(info), info.ModTime().UnixNano(), info.Size())
}

func hasAnotherName(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

func inodeOf(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

func isAt(file fs.FileInfo, path string) bool {
	there, err := os.Lstat(path)
	return err == nil && os.SameFile(file, there)
}

// unlinkIfAlsoAt deletes a name if its file has the other one too. A name that stays is dealt with when its folder goes.
func unlinkIfAlsoAt(path, other string) {
	if info, err := os.Lstat(path); err == nil && isAt(info, other) {
		_ = unlinkJudged(path, info)
	}
}
