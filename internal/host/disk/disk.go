// Package disk has small helpers for reading the user's own files and folders.
package disk

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"deckhand/internal/transfer/manifest"
)

// ReadText reads a file as any editor saves it: in UTF-8, or as its byte order mark says.
func ReadText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return data, err
}

// ReadJSON decodes a text file.
func ReadJSON(path string, into any) error {
	text, err := ReadText(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// Head returns up to limit bytes from the start of a file.
func Head(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// Exists reports whether anything, even a broken link, is at the joined path.
func Exists(path ...string) bool {
	_, err := os.Lstat(filepath.Join(path...))
	return err == nil
}

// IsFolder reports whether a path leads to a folder.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsFile reports whether a path leads to a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// InHome joins names to the user's home folder, and is empty for a user without one.
func InHome(names ...string) string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, filepath.Join(names...))
}

// Upward lists a path and then each folder above it.
func Upward(path string) []string {
	if parent := filepath.Dir(path); parent != path {
		return append([]string{path}, Upward(parent)...)
	}
	return []string{path}
}

// Resolve takes a path as a user wrote it: absolute, relative to base, or starting with ~/.
func Resolve(base, name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		name = cmp.Or(InHome(rest), name)
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(base, name)
}

// Describe returns a file's entry, with no hash yet, or nil if it has none. Stat is os.Stat or os.Lstat.
func Describe(path string, stat func(string) (os.FileInfo, error)) *manifest.Entry {
	info, err := stat(path)
	if err != nil {
		return nil
	}
	entry, err := manifest.Describe("", path, info)
	if err != nil {
		return nil
	}
	return &entry
}
