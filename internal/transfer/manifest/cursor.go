package manifest

import (
	"iter"
	"strings"
)

// A Cursor looks paths up. When they come in order, it finds most without a search.
type Cursor struct {
	entries Manifest
	next    int
}

// Cursor starts before the first entry.
func (m Manifest) Cursor() Cursor { return Cursor{entries: m} }

// Index returns where path is.
func (c *Cursor) Index(path string) (i int, found bool) {
	if i = c.next; i < len(c.entries) && c.entries[i].Path == path {
		c.next++
		return i, true
	}
	if i, found = c.entries.Index(path); found {
		c.next = i + 1
	}
	return i, found
}

// Find returns the entry at path, or nil.
func (c *Cursor) Find(path string) *Entry {
	if i, found := c.Index(path); found {
		return &c.entries[i]
	}
	return nil
}

// Children yields the indices of what lies directly in a folder, or at the top for "".
func (m Manifest) Children(folder string) iter.Seq[int] {
	return func(yield func(int) bool) {
		prefix := inside(folder)
		for i, _ := m.Index(prefix); i < len(m) && strings.HasPrefix(m[i].Path, prefix); {
			if slash := strings.IndexByte(m[i].Path[len(prefix):], '/'); slash >= 0 {
				i, _ = m.Index(m[i].Path[:len(prefix)+slash] + string('/'+1)) // past all that is in that subfolder
			} else if yield(i) {
				i++
			} else {
				return
			}
		}
	}
}

// inside is how the paths in a folder start.
func inside(folder string) string {
	if folder == "" {
		return ""
	}
	return folder + "/"
}

// Parent is the folder that holds a path, or "" at the top.
func Parent(path string) string { return path[:max(0, strings.LastIndexByte(path, '/'))] }

// Base is a path's last name, as it stands: path.Base would make a sound one of "a/".
func Base(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }
