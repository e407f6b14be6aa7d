// Package unpack turns a file that holds a build, or a runtime for one, into a folder.
package unpack

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/charmap"

	"deckhand/internal/lazy"
	"deckhand/internal/transfer/manifest"
)

var (
	zipName = lazy.Regexp(`(?i)\.(zip|love)$`)
	tarName = lazy.Regexp(`(?i)\.(tar|tar\.(gz|bz2|xz|zst)|tgz)$`)
	// litter is what macOS adds to an archive, and a folder that would pass for ours.
	litter = manifest.Patterns{"__MACOSX/", "._*", ".DS_Store", manifest.OwnFolder}
)

// No game unpacks to more than this, but a damaged or malicious archive may.
const (
	maxFiles     = 1_000_000
	maxExpansion = 200
	anySize      = 1 << 30 // is allowed, however small the archive
)

// IsArchive goes by a file's name.
func IsArchive(name string) bool { return zipName().MatchString(name) || tarName().MatchString(name) }

// writer makes an archive's entries, and nothing outside its root.
type writer struct {
	root  *os.Root
	files int
	room  int64
}

// format writes the entries of an archive of one kind.
type format func(w *writer, ctx context.Context, archive *os.File, size int64) error

// Archive unpacks a zip or a tar.
func Archive(ctx context.Context, archive, into string) error {
	if zipName().MatchString(archive) {
		return write(ctx, archive, into, (*writer).zip)
	}
	return write(ctx, archive, into, (*writer).tar)
}

// PartOfZip unpacks the files to which place gives a name other than "", and no links.
func PartOfZip(ctx context.Context, archive, into string, place func(name string) string) error {
	return write(ctx, archive, into, func(w *writer, ctx context.Context, file *os.File, size int64) error {
		files, err := zip.NewReader(file, size)
		if err != nil {
			return err
		}
		for _, entry := range files.File {
			if name := place(entry.Name); name != "" && entry.Mode().IsRegular() {
				if err := w.copy(ctx, files, entry.Name, name); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func write(ctx context.Context, archive, into string, entries format) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(into)
	if err != nil {
		return err
	}
	defer root.Close()
	w := &writer{root: root, room: max(anySize, maxExpansion*info.Size())}
	return entries(w, ctx, file, info.Size())
}

func (w *writer) zip(ctx context.Context, file *os.File, size int64) error {
	const encrypted = 1
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return err
	}
	for _, entry := range archive.File {
		if entry.Flags&encrypted != 0 {
			return errors.New("it has a password")
		}
		name, mode := entry.Name, entry.Mode()
		if !utf8.ValidString(name) { // the format's own encoding, which Windows still writes
			name, _ = charmap.CodePage437.NewDecoder().String(name)
		}
		name = strings.ReplaceAll(name, `\`, "/") // as PowerShell writes them
		if strings.HasSuffix(name, "/") {
			mode = fs.ModeDir
		}
		content, err := entry.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(w.add(ctx, name, mode, content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) tar(ctx context.Context, file *os.File, _ int64) error {
	stream, err := decompress(bufio.NewReader(file), file.Name())
	if err != nil {
		return err
	}
	defer stream.Close()
	archive := tar.NewReader(stream)
	for {
		entry, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			_, err = io.Copy(io.Discard, io.LimitReader(stream, anySize)) // the checksum comes last
			return err
		case err != nil, entry.Typeflag == tar.TypeXGlobalHeader:
		case entry.Typeflag == tar.TypeLink:
			err = w.hardLink(ctx, entry)
		case entry.Typeflag == tar.TypeSymlink:
			err = w.add(ctx, entry.Name, fs.ModeSymlink, strings.NewReader(entry.Linkname))
		default:
			err = w.add(ctx, entry.Name, entry.FileInfo().Mode(), archive)
		}
		if err != nil {
			return err
		}
	}
}

func decompress(file io.Reader, name string) (io.ReadCloser, error) {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".gz", ".tgz":
		return gzip.NewReader(file)
	case ".bz2":
		return io.NopCloser(bzip2.NewReader(file)), nil
	case ".xz":
		stream, err := xz.NewReader(file)
		return io.NopCloser(stream), err
	case ".zst":
		stream, err := zstd.NewReader(file)
		if err != nil {
			return nil, err
		}
		return stream.IOReadCloser(), nil
	}
	return io.NopCloser(file), nil
}

// hardLink makes a copy, as the Deck would get one anyway.
func (w *writer) hardLink(ctx context.Context, entry *tar.Header) error {
	if path.Clean(entry.Name) == path.Clean(entry.Linkname) { // a file that was packed twice
		return nil
	}
	return w.copy(ctx, w.root.FS(), path.Clean(entry.Linkname), entry.Name)
}

func (w *writer) copy(ctx context.Context, files fs.FS, from, to string) error {
	content, err := files.Open(from)
	if err != nil {
		return err
	}
	defer content.Close()
	return w.add(ctx, to, 0, content)
}

// add keeps no permissions: Windows stores none, and a send tells programs by their content.
func (w *writer) add(ctx context.Context, name string, mode fs.FileMode, content io.Reader) error {
	name = path.Clean(name)
	w.files++
	switch {
	case !filepath.IsLocal(name):
		return fmt.Errorf("its file %q would lie outside its folder", name)
	case w.files > maxFiles:
		return errors.New("it holds more files than any game")
	case litter.Cover(name, mode.IsDir()):
		return ctx.Err()
	case mode.IsDir():
		return w.root.MkdirAll(name, 0o755)
	}
	if err := w.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	switch mode.Type() {
	case 0:
		return w.file(ctx, name, content)
	case fs.ModeSymlink:
		return w.link(name, content)
	}
	return fmt.Errorf("its file %q is a pipe or a device", name)
}

func (w *writer) file(ctx context.Context, name string, content io.Reader) (err error) {
	const piece = 16 << 20 // between two looks at ctx
	file, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	for ctx.Err() == nil {
		written, err := io.Copy(file, io.LimitReader(content, piece))
		w.room -= written
		if w.room < 0 {
			return fmt.Errorf("it grows to more than %d times its size", maxExpansion)
		}
		if err != nil || written < piece {
			return err
		}
	}
	return ctx.Err()
}

func (w *writer) link(name string, content io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(content, 4096))
	if err != nil {
		return err
	}
	target := string(text)
	if path.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(name), target)) {
		return fmt.Errorf("its link %q leads outside its folder", name)
	}
	return w.root.Symlink(target, name)
}
