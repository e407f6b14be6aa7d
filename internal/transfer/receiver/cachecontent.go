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
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"deckhand/internal/transfer/manifest"
)

// cacheContent is what a link cache holds of a manifest: its folders, and its small files that have the inodes in their stamps.
type cacheContent struct {
	has    []bool   // for each entry
	others []string // all else in it, but for its own manifest
}

func readCache(ctx context.Context, cache string, want manifest.Manifest) (content cacheContent, err error) {
	content.has = make([]bool, len(want))
	var mutex sync.Mutex
	for level := []string{""}; len(level) > 0 && err == nil; {
		var below []string
		err = manifest.Each(ctx, level, func(folder string) error {
			subfolders, others, err := match(cache, folder, want, content.has)
			mutex.Lock()
			defer mutex.Unlock()
			below, content.others = append(below, subfolders...), append(content.others, others...)
			return err
		})
		level = below
	}
	return content, err
}

// of says what the cache holds of the next build, given the manifest that it was read by.
func (c cacheContent) of(next, read manifest.Manifest) cacheContent {
	kept := cacheContent{has: make([]bool, len(next)), others: c.others}
	wanted := next.Cursor()
	for i := range read {
		if !c.has[i] {
			continue
		}
		e := &read[i]
		if j, found := wanted.Index(e.Path); found && next[j].Kind == e.Kind && next[j].Stamp == e.Stamp {
			kept.has[j] = true
		} else {
			kept.others = append(kept.others, e.Path)
		}
	}
	return kept
}

// match marks in has what one folder of a link cache holds of want, and names its subfolders and all else in it.
func match(cache, folder string, want manifest.Manifest, has []bool) (subfolders, unwanted []string, err error) {
	children := slices.Collect(want.Children(folder))
	byName := make(map[string]int, len(children))
	for _, i := range children {
		byName[manifest.Base(want[i].Path)] = i
	}
	err = list(filepath.Join(cache, folder), func(name []byte, kind uint8, inode uint64) {
		switch i, found := byName[string(name)]; {
		case found && kind == unix.DT_DIR && want[i].Kind == manifest.Folder:
			has[i] = true
			subfolders = append(subfolders, want[i].Path)
		case found && kind == unix.DT_REG && cacheable(&want[i]) && want[i].Stamp.Inode == inode:
			has[i] = true
		case folder == "" && kind == unix.DT_DIR && string(name) == manifest.OwnFolder:
			subfolders = append(subfolders, manifest.OwnFolder)
		case folder == manifest.OwnFolder && path.Join(folder, string(name)) == manifest.OwnManifest: // see shareManifest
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
	makeWritable(folder)
	dir, err := os.Open(folder)
	if err != nil {
		return err
	}
	defer dir.Close()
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
