//go:build linux

package receiver

import (
	"io/fs"
	"os"
	"path/filepath"
)

// carried is a file of the game's own that has been linked into the new folder.
type carried struct {
	name   string
	linked fs.FileInfo
}

func (t *transfer) noteCarried(name string) {
	t.summary.Carried++
	if linked, err := os.Lstat(filepath.Join(t.next(), name)); err == nil {
		t.carried = append(t.carried, &carried{name, linked})
	}
}

// catchUp repeats in the new folder what a program has done to the name in the old one. If it renamed save.tmp to
// slot1 there, a save.tmp left in the new folder would be that very file, and its next save would overwrite it.
func (c *carried) catchUp(oldFolder, newFolder string) {
	source, target := filepath.Join(oldFolder, c.name), filepath.Join(newFolder, c.name)
	if isAt(c.linked, source) || !c.withdraw(target) {
		return
	}
	if os.Link(source, target) != nil {
		return
	}
	if linked, err := os.Lstat(target); err == nil {
		c.linked = linked
	}
}

// leave follows the exchange at once. It takes the old name away, so that a rename which is under way either has
// been made, and is caught up with, or fails. The file keeps a name there, as the exchange is not yet durable.
func (c *carried) leave(oldFolder, newFolder string) {
	source := filepath.Join(oldFolder, c.name)
	moved := filepath.Join(filepath.Dir(source), spareName(c.linked))
	if os.Rename(source, moved) == nil {
		if isAt(c.linked, moved) {
			return
		}
		moveBack(moved, source)
	}
	c.catchUp(oldFolder, newFolder)
}

// withdraw deletes the link, unless something has been saved there that is nowhere else.
func (c *carried) withdraw(link string) bool {
	now, err := os.Lstat(link)
	if err != nil || !os.SameFile(now, c.linked) {
		return false
	}
	return (hasAnotherName(now) || spareName(now) == spareName(c.linked)) && unlinkJudged(link, now) == nil
}
