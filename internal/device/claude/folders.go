//go:build linux

package claude

import (
	"os"
	"path/filepath"
	"strings"

	"deckhand/internal/api"
	"deckhand/internal/fault"
)

// workspace is the default folder. It is not the home folder, for which Claude Code asks about trust every time.
func (c Code) workspace() string { return filepath.Join(c.home, api.DataFolder, "workspace") }

// absolute reads a path as a shell in the home folder would.
func (c Code) absolute(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = "." + path[1:]
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.home, path)
}

func (c Code) workingFolder(name string) (string, error) {
	folder := c.absolute(name)
	if name == "" || folder == c.workspace() {
		return c.workspace(), os.MkdirAll(c.workspace(), 0o700)
	}
	if !isFolder(folder) {
		return "", fault.New(fault.NoFolder, "there is no folder %s", folder).
			Fix("Choose another folder, or put in the card that holds it.")
	}
	return folder, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Folders lists the default folder, the home folder, those in it, and the games that were sent.
func (c Code) Folders() []api.ClaudeFolder {
	folders := []api.ClaudeFolder{{Path: c.workspace(), Label: "deckhand's own"}, {Path: c.home, Label: "Home"}}
	for _, parent := range []string{"", "devkit-game"} {
		entries, _ := os.ReadDir(filepath.Join(c.home, parent))
		for _, entry := range entries {
			name := filepath.Join(parent, entry.Name())
			path := filepath.Join(c.home, name)
			if !strings.HasPrefix(entry.Name(), ".") && isFolder(path) {
				folders = append(folders, api.ClaudeFolder{Path: path, Label: "~/" + name})
			}
		}
	}
	return folders
}
