package manifest

import (
	"io/fs"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// stampOf opens the file, because a folder listing has no change time and may lag behind writes.
// It asks for attributes alone, which keeps no editor or exporter from replacing the file.
func stampOf(full string, _ fs.FileInfo) (Stamp, error) {
	name, err := windows.UTF16PtrFromString(full)
	if err != nil {
		return Stamp{}, err
	}
	const shared = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	file, err := windows.CreateFile(name, windows.FILE_READ_ATTRIBUTES, shared, nil,
		windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return Stamp{}, &fs.PathError{Op: "open", Path: full, Err: err}
	}
	defer windows.Close(file)
	var basic struct { // FILE_BASIC_INFO
		created, accessed, written, changed windows.Filetime
		_                                   uint64
	}
	err = windows.GetFileInformationByHandleEx(file, windows.FileBasicInfo,
		(*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic)))
	if err != nil {
		return Stamp{}, &fs.PathError{Op: "stat", Path: full, Err: err}
	}
	if basic.changed == (windows.Filetime{}) { // FAT keeps none
		basic.changed = basic.written
	}
	return Stamp{
		Modified: basic.written.Nanoseconds(), Changed: basic.changed.Nanoseconds(),
		Inode: uint64(basic.created.Nanoseconds()),
	}, nil
}

// isLink counts junctions, which Go calls irregular like OneDrive's ordinary files.
func isLink(full string, mode fs.FileMode) bool {
	if mode&fs.ModeIrregular != 0 {
		_, err := os.Readlink(full)
		return err == nil
	}
	return mode&fs.ModeSymlink != 0
}
