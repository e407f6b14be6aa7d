//go:build linux

package receiver

import (
	"context"
	"crypto/rand"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/zeebo/xxh3"

	"deckhand/internal/durable"
	"deckhand/internal/transfer/manifest"
)

// keptIn holds every game's folders of files that were kept aside.
func keptIn(work string) string { return filepath.Join(work, "kept") }

// KeptSize is the bytes in a kept folder, counting a file with several names once.
func KeptSize(kept string) (size int64) {
	for _, file := range listKept(kept) {
		size += file.size
	}
	return size
}

// KeepFile copies a small file to target, which lies in the folder kept.
// Content that is there already takes no more space.
func KeepFile(ctx context.Context, kept, file, target string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if err := durable.WriteFile(target, data, 0o644); err != nil {
		return err
	}
	MergeKept(ctx, kept, target)
	return nil
}

// keptFile is one inode.
type keptFile struct {
	names []string
	size  int64
	perm  fs.FileMode
	links int // all its names, in kept or not
}

func listKept(kept string) (files []*keptFile) {
	byInode := map[uint64]*keptFile{}
	_ = filepath.WalkDir(kept+"/", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil // there may be no folder yet, and the user may be deleting from it
		}
		if info, err := entry.Info(); err == nil {
			stat := info.Sys().(*syscall.Stat_t)
			if byInode[stat.Ino] == nil {
				byInode[stat.Ino] = &keptFile{size: info.Size(), perm: info.Mode().Perm(), links: int(stat.Nlink)}
				files = append(files, byInode[stat.Ino])
			}
			byInode[stat.Ino].names = append(byInode[stat.Ino].names, path)
		}
		return nil
	})
	return files
}

// MergeKept makes equal files in kept one file with several names. It reads only those that
// may equal one whose path starts with fresh. It only saves space, so it cannot fail.
//
// A file that something may still write is left alone, or the write would change the others too:
// one that has a name outside kept, or is open for writing.
func MergeKept(ctx context.Context, kept, fresh string) {
	type fingerprint struct {
		size int64
		perm fs.FileMode
		sum  manifest.Hash
	}
	isFresh := func(file *keptFile) bool {
		return slices.ContainsFunc(file.names, func(name string) bool { return strings.HasPrefix(name, fresh) })
	}
	candidates := slices.DeleteFunc(listKept(kept), func(file *keptFile) bool {
		return file.size == 0 || file.links > len(file.names)
	})
	var groups map[fingerprint][]*keptFile
	// Most files differ in size, and most others at their start, so few are read whole.
	for _, length := range []int64{0, pageSize, math.MaxInt64} {
		groups = map[fingerprint][]*keptFile{}
		for _, file := range candidates {
			if sum, ok := hashStart(file.names[0], length); ok && ctx.Err() == nil {
				key := fingerprint{file.size, file.perm, sum}
				groups[key] = append(groups[key], file)
			}
		}
		candidates = nil
		for key, group := range groups {
			if len(group) > 1 && slices.ContainsFunc(group, isFresh) {
				candidates = append(candidates, group...)
			} else {
				delete(groups, key)
			}
		}
	}
	for _, equal := range groups {
		merge(kept, equal)
	}
}

// hashStart hashes up to length bytes of a file that nothing has open for writing.
func hashStart(path string, length int64) (sum manifest.Hash, ok bool) {
	if length == 0 {
		return sum, true
	}
	file, err := os.Open(path)
	if err != nil {
		return sum, false
	}
	defer file.Close()
	if openForWriting(path) {
		return sum, false
	}
	hash := xxh3.New()
	_, err = io.Copy(hash, io.LimitReader(file, length))
	return hash.Sum128(), err == nil
}

// merge gives the first file the names of the others. No name is ever missing.
func merge(kept string, equal []*keptFile) {
	first := equal[0].names[0]
	if syncPaths(first) != nil {
		return
	}
	spare := filepath.Join(kept, "."+rand.Text())
	for _, file := range equal[1:] {
		for _, name := range file.names {
			if os.Link(first, spare) == nil {
				_ = os.Rename(spare, name)
				_ = os.Remove(spare) // if the rename failed
			}
		}
	}
}
