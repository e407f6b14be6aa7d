// Package disk has small helpers for reading the user's own files and folders.
package disk

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
