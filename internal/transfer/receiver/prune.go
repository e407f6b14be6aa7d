//go:build linux

package receiver

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"

	"deckhand/internal/transfer/manifest"
)

// prune deletes all from a link cache but the folders of want, and its small files that have the
// inodes in their stamps.
// It returns which entries are left. It calls rescue with each name before deleting it.
func prune(cache string, want manifest.Manifest, rescue func(name string) error) (has []bool, err error) {
	has = make([]bool, len(want))
	buffer := make([]byte, 64<<10)
	for folders := []string{""}; len(folders) > 0 && err == nil; folders = folders[1:] {
		var unwanted []string
		err = list(filepath.Join(cache, folders[0]), buffer, func(name string, kind uint8, inode uint64) {
			name = path.Join(folders[0], name)
			switch i, found := want.Index(name); {
			case found && kind == unix.DT_DIR && want[i].Kind == manifest.Folder:
				has[i] = true
				folders = append(folders, name)
			case found && kind == unix.DT_REG && cacheable(&want[i]) && want[i].Stamp.Inode == inode:
				has[i] = true
			default:
				unwanted = append(unwanted, name)
			}
		})
		for _, name := range unwanted {
			if err == nil {
				err = rescue(name)
			}
			if err == nil {
				err = RemoveAll(filepath.Join(cache, name))
			}
		}
	}
	return has, err
}

// list gives each name in a folder with its inode, which os.ReadDir would need a stat for.
// It also makes the folder writable, as it was once the game's.
func list(folder string, buffer []byte, each func(name string, kind uint8, inode uint64)) error {
	dir, err := os.Open(folder)
	if err != nil {
		return err
	}
	defer dir.Close()
	if info, err := dir.Stat(); err == nil && info.Mode().Perm()&0o700 != 0o700 {
		_ = dir.Chmod(0o755)
	}
	for {
		n, err := unix.Getdents(int(dir.Fd()), buffer)
		if err != nil {
			return &fs.PathError{Op: "list", Path: folder, Err: err}
		} else if n == 0 {
			return nil
		}
		for rest := buffer[:n]; len(rest) > 0; {
			length := binary.NativeEndian.Uint16(rest[unsafe.Offsetof(unix.Dirent{}.Reclen):])
			name, _, _ := bytes.Cut(rest[unsafe.Offsetof(unix.Dirent{}.Name):length], []byte{0})
			if string(name) != "." && string(name) != ".." {
				each(string(name), rest[unsafe.Offsetof(unix.Dirent{}.Type)], binary.NativeEndian.Uint64(rest))
			}
			rest = rest[length:]
		}
	}
}
