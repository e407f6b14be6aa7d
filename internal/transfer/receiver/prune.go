//go:build linux

package receiver

import (
	"bytes"
	"context"
	"encoding/binary"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"deckhand/internal/transfer/manifest"
)

// prune deletes all from a link cache but the folders of want, and its small files that have the
// inodes in their stamps.
// It returns which entries are left. It calls rescue with each name before deleting it.
func prune(
	ctx context.Context, cache string, want manifest.Manifest, rescue func(name string) error,
) (has []bool, err error) {
	has = make([]bool, len(want))
	var mutex sync.Mutex
	var unwanted []string
	for level := []string{""}; len(level) > 0 && err == nil; {
		var below []string
		err = manifest.Each(ctx, level, func(folder string) error {
			subfolders, others, err := match(cache, folder, want, has)
			mutex.Lock()
			defer mutex.Unlock()
			below, unwanted = append(below, subfolders...), append(unwanted, others...)
			return err
		})
		level = below
	}
	for _, name := range unwanted {
		if err == nil {
			err = rescue(name)
		}
		if err == nil {
			err = RemoveAll(filepath.Join(cache, name))
		}
	}
	return has, err
}

// match marks in has what one folder of a link cache holds of want, and names its subfolders and all else in it.
func match(cache, folder string, want manifest.Manifest, has []bool) (subfolders, unwanted []string, err error) {
	children := slices.Collect(want.Children(folder))
	byName := make(map[string]int, len(children))
	for _, i := range children {
		byName[want[i].Path[strings.LastIndexByte(want[i].Path, '/')+1:]] = i
	}
	err = list(filepath.Join(cache, folder), func(name []byte, kind uint8, inode uint64) {
		switch i, found := byName[string(name)]; {
		case found && kind == unix.DT_DIR && want[i].Kind == manifest.Folder:
			has[i] = true
			subfolders = append(subfolders, want[i].Path)
		case found && kind == unix.DT_REG && cacheable(&want[i]) && want[i].Stamp.Inode == inode:
			has[i] = true
		default:
			unwanted = append(unwanted, path.Join(folder, string(name)))
		}
	})
	return subfolders, unwanted, err
}

var listBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// list gives each name in a folder with its inode, which os.ReadDir would need a stat for.
// It also makes the folder writable, as it was once the game's.
func list(folder string, each func(name []byte, kind uint8, inode uint64)) error {
	dir, err := os.Open(folder)
	if err != nil {
		return err
	}
	defer dir.Close()
	if info, err := dir.Stat(); err == nil && info.Mode().Perm()&0o700 != 0o700 {
		_ = dir.Chmod(0o755)
	}
	buffer := listBuffers.Get().(*[64 << 10]byte)
	defer listBuffers.Put(buffer)
	for {
		n, err := unix.Getdents(int(dir.Fd()), buffer[:])
		if err != nil {
			return &fs.PathError{Op: "list", Path: folder, Err: err}
		} else if n == 0 {
			return nil
		}
		for rest := buffer[:n]; len(rest) > 0; {
			length := binary.NativeEndian.Uint16(rest[unsafe.Offsetof(unix.Dirent{}.Reclen):])
			name, _, _ := bytes.Cut(rest[unsafe.Offsetof(unix.Dirent{}.Name):length], []byte{0})
			if string(name) != "." && string(name) != ".." {
				each(name, rest[unsafe.Offsetof(unix.Dirent{}.Type)], binary.NativeEndian.Uint64(rest))
			}
			rest = rest[length:]
		}
	}
}
