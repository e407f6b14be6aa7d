package project

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// gitIgnore appends to dir's .gitignore the folders that it does not cover yet, and returns the new lines.
func gitIgnore(dir string, folders ...string) (added []string, err error) {
	path := filepath.Join(dir, ".gitignore")
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if bytes.IndexByte(old, 0) >= 0 {
		return nil, errors.New("it is not UTF-8 text, so git cannot read it")
	}
	for _, folder := range folders {
		name, err := filepath.Rel(dir, folder)
		if err != nil {
			return nil, err
		}
		name = filepath.ToSlash(name)
		if !ignores(string(old), name) {
			added = append(added, "/"+name+"/")
		}
	}
	if len(added) == 0 {
		return nil, nil
	}

	newline := "\n"
	if bytes.Contains(old, []byte("\r\n")) {
		newline = "\r\n"
	}
	text := strings.Join(added, newline) + newline
	if len(old) > 0 && !bytes.HasSuffix(old, []byte("\n")) {
		text = newline + text
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	_, err = file.WriteString(text)
	return added, errors.Join(err, file.Close())
}

// ignores reports whether a line of a .gitignore covers a folder, or one above it.
func ignores(gitignore, folder string) bool {
	for line := range strings.Lines(strings.TrimPrefix(gitignore, "\ufeff")) {
		pattern := strings.TrimSuffix(strings.TrimSpace(line), "/")
		if pattern == "" {
			continue
		}
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		if covered, _ := doublestar.Match(strings.TrimPrefix(pattern, "/")+"/**", folder+"/file"); covered {
			return true
		}
	}
	return false
}
