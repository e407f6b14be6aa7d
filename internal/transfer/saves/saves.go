// Package saves is a set of a game's saves: how it is listed, copied and carried. It holds only plain files and
// folders, with their times. A link is replaced by what it leads to, so no write to a copy can reach the original.
package saves

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"deckhand/internal/fault"
)

// The parts of a set, which are the names at its top.
const (
	Home     = "home"         // what a Linux game keeps under the home folder
	Game     = "game"         // what any game keeps in its own folder
	Proton   = "proton"       // what a Windows game keeps on C:
	Registry = "registry.reg" // and in the user's registry
	Browser  = "browser"      // a web game's profile
)

// Parts lists them.
var Parts = []string{Home, Game, Proton, Registry, Browser}

// The limits of a set.
const (
	MaxBytes = 2e9
	MaxFiles = 100_000
)

// File is a file or a folder of a set.
type File struct {
	Name     string // with slashes
	Mode     fs.FileMode
	Size     int64
	Modified time.Time

	path string
	data []byte // if it has no path
}

// Set is some saves, with each folder before what it holds.
type Set struct {
	Files []File
	Bytes int64
}

// Add adds a file, or a folder with all in it but the folders that skip accepts. What is not there adds nothing.
func (s *Set) Add(name, source string, skip func(source string) bool) error {
	return s.add(name, source, skip, nil)
}

func (s *Set) add(name, source string, skip func(string) bool, above []fs.FileInfo) error {
	info, err := os.Stat(source)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ELOOP), errors.Is(err, syscall.ENOTDIR):
		return nil
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return s.append(File{Name: name, Mode: info.Mode(), Size: info.Size(), Modified: info.ModTime(), path: source})
	case !info.IsDir(), skip != nil && skip(source):
		return nil
	case slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }):
		return nil // a link back up
	}
	entries, err := os.ReadDir(source)
	if err == nil {
		err = s.append(File{Name: name, Mode: info.Mode(), Modified: info.ModTime()})
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		child := entries[i].Name()
		err = s.add(path.Join(name, child), filepath.Join(source, child), skip, append(above, info))
	}
	return err
}

// AddText adds a file that is on no disk.
func (s *Set) AddText(name, text string) error {
	return s.append(File{Name: name, Mode: 0o644, Size: int64(len(text)), Modified: time.Now(), data: []byte(text)})
}

func (s *Set) append(file File) error {
	s.Files, s.Bytes = append(s.Files, file), s.Bytes+file.Size
	if len(s.Files) > MaxFiles || s.Bytes > MaxBytes {
		return fault.New(fault.Unsupported, "the saves are more than %s or %s files, by the time of %s",
			humanize.Bytes(MaxBytes), humanize.Comma(MaxFiles), file.Name).
			Fix("Delete what the game does not need there, or start from `--saves empty` or a smaller folder.")
	}
	return nil
}

// Read lists the set that lies in a folder.
func Read(folder string) (set Set, err error) {
	for i := 0; i < len(Parts) && err == nil; i++ {
		err = set.Add(Parts[i], filepath.Join(folder, Parts[i]), nil)
	}
	return set, err
}

// Part is the files in one part, named from there.
func (s *Set) Part(part string) (files []File) {
	for _, file := range s.Files {
		if name, inside := strings.CutPrefix(file.Name, part+"/"); inside {
			file.Name = name
			files = append(files, file)
		}
	}
	return files
}

func (f File) open() (io.ReadCloser, error) {
	if f.path == "" {
		return io.NopCloser(bytes.NewReader(f.data)), nil
	}
	return os.Open(f.path)
}

// Copy puts files into a folder, which it makes, in place of any that have their names.
func Copy(ctx context.Context, files []File, folder string) error {
	to, err := newWriter(folder)
	if err != nil {
		return err
	}
	defer to.close()
	for _, file := range files {
		content, err := file.open()
		if err != nil {
			return err
		}
		if err := errors.Join(to.write(file, content), content.Close(), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// CopyFile copies one file, of any size, from one folder to another.
func CopyFile(ctx context.Context, from, name, to string) error {
	source := filepath.Join(from, name)
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	return Copy(ctx, []File{{Name: name, Mode: info.Mode(), Modified: info.ModTime(), path: source}}, to)
}
