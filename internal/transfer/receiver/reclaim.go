//go:build linux

package receiver

import (
	"context"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// newInode is a symbolic link whose target is the inode number of the new folder. If the
// stage has another folder in its place, the two were exchanged. A link is never half written.
func (d Destination) newInode() string { return filepath.Join(d.Stage, "new-inode") }

func (d Destination) stagedInode() (string, error) {
	var stat unix.Stat_t
	err := unix.Lstat(d.next(), &stat)
	return strconv.FormatUint(stat.Ino, 10), os.NewSyscallError("lstat", err)
}

func (d Destination) markNewFolder() error {
	inode, err := d.stagedInode()
	if err != nil {
		return err
	}
	return os.Symlink(inode, d.newInode())
}

func (d Destination) exchanged() bool {
	marked, err := os.Readlink(d.newInode())
	staged, _ := d.stagedInode()
	return err == nil && staged != marked
}

// reclaim takes a folder that was once the game's out of the stage after a cut, and leaves only what had arrived.
func (d Destination) reclaim(ctx context.Context) (err error) {
	if d.exchanged() {
		err = d.retire(ctx, d.next())
	} else if names, unlisted := os.ReadFile(d.additions()); unlisted == nil {
		d.takeArrived(splitNames(names))
		err = d.retire(ctx, d.next())
	}
	if err == nil {
		err = d.noteCutAside()
	}
	for _, note := range []string{d.additions(), d.newInode(), d.asideLink()} {
		if _, absent := os.Lstat(note); absent == nil && err == nil {
			err = os.Remove(note)
		}
	}
	return err
}

// takeArrived moves a transfer's own files out of a staged link cache.
func (d Destination) takeArrived(names []string) {
	arrived := d.cutFolder()
	_ = os.Mkdir(arrived, 0o700)
	for i, name := range names {
		if file := filepath.Join(d.next(), name); os.Rename(file, filepath.Join(arrived, strconv.Itoa(i))) != nil {
			_ = os.Remove(file) // the disk may be full
		}
	}
}

// retire leaves a folder that was the game's, if it exists, to buildLinkCache.
func (d Destination) retire(ctx context.Context, folder string) error {
	if _, err := os.Lstat(folder); err != nil {
		return nil
	}
	if err := d.dropFormer(ctx, d.unfinishedCache()); err != nil {
		return err
	}
	makeWritable(folder)
	return os.Rename(folder, d.unfinishedCache())
}
