//go:build linux

package receiver

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"deckhand/internal/fault"
)

// reserve stays free, because Gaming Mode does not start on a full disk.
const reserve = 1e9

const freeSpaceRemedy = "Free some space on the Deck (Settings > Storage, or `deckhand remove`), then send again."

// FreeSpace is how many bytes an ordinary user can still write to the filesystem of path.
func FreeSpace(path string) (int64, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(path, &stat); err != nil {
		return 0, &fs.PathError{Op: "statfs", Path: path, Err: err}
	}
	return int64(stat.Bavail) * stat.Bsize, nil
}

// checkSpace refuses a build whose peak need, with the old one still there, eats into the reserve.
func (t *transfer) checkSpace(ctx context.Context, p *plan) error {
	const perEntry = 256 // a name in its folder, and a line of the manifest
	need := int64(len(t.wanted)) * perEntry
	for _, file := range p.writes {
		need += roundUp(file.Size)
	}
	if err := os.MkdirAll(t.Stage, 0o700); err != nil {
		return err
	}
	free, err := FreeSpace(t.Stage)
	if err == nil && free-need < reserve {
		outgoing, _ := os.ReadDir(outgoingIn(t.work()))
		checkOutgoing(ctx, t.work(), outgoing)
		EmptyTrash(t.Trash)
		free, err = FreeSpace(t.Stage)
	}
	switch {
	case err != nil || free-need >= reserve:
		return err
	case free+t.leftovers.Size()-need >= reserve:
		retry := fault.New(fault.DeckChanged, "what a cut send left had to go, to make room").Fix("Send again.")
		return errors.Join(retry, RemoveAll(t.Stage))
	}
	return tooLittle("the send", need, free)
}

// CheckRoom refuses a copy of some size that would eat into the reserve of a folder's filesystem.
func CheckRoom(folder string, need int64) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	free, err := FreeSpace(folder)
	if err == nil && free-need < reserve {
		return tooLittle("the test copy", need, free)
	}
	return err
}

func tooLittle(what string, need, free int64) error {
	return fault.New(fault.DiskFull, "%s needs %s on the Deck and must leave %s free, but the disk is %s short of that", what,
		humanize.Bytes(uint64(need)), humanize.Bytes(reserve), humanize.Bytes(uint64(need+reserve-free))).Fix(freeSpaceRemedy)
}

// Discard moves a folder, if it exists, to the trash: deleting a build takes longer than sending a change to it.
func Discard(folder, trash string) error {
	if _, err := os.Lstat(folder); err != nil {
		return nil
	}
	if err := os.MkdirAll(trash, 0o700); err != nil {
		return err
	}
	return os.Rename(folder, filepath.Join(trash, rand.Text()))
}

// EmptyTrash deletes what was discarded. Whatever it cannot delete waits for the next time.
func EmptyTrash(trash string) {
	entries, _ := os.ReadDir(trash)
	for _, entry := range entries {
		_ = RemoveAll(filepath.Join(trash, entry.Name()))
	}
}

// RemoveAll is os.RemoveAll, also through folders that a game made read-only.
func RemoveAll(folder string) error {
	if err := os.RemoveAll(folder); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(folder)
}
