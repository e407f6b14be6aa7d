//go:build linux

// Package steam is what the agent knows of the Steam client: its devkit pipe and
// its files, which are only ever read. Nothing is cached, as a mode switch restarts Steam.
package steam

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"deckhand/internal/device/steam/vdf"
)

// Client is the Steam of the user whose home folder is Home.
type Client struct{ Home string }

// Installed reports whether the user has a Steam folder.
func (c Client) Installed() bool { return isDir(c.path()) }

// Running reports whether Steam can take a request.
func (c Client) Running() bool {
	pipe, err := c.openPipe()
	return err == nil && pipe.Close() == nil
}

// openPipe fails unless Steam runs. The pid file outlives Steam and its number is
// reused after a restart, so the pipe must also have a reader: without one, the open gives ENXIO.
func (c Client) openPipe() (*os.File, error) {
	if pid := c.pid(); pid <= 0 || syscall.Kill(pid, 0) != nil {
		return nil, os.ErrProcessDone
	}
	return os.OpenFile(c.sessionFile("steam.pipe"), os.O_WRONLY|syscall.O_NONBLOCK, 0)
}

func (c Client) pid() int {
	pid, _ := strconv.Atoi(readText(c.sessionFile("steam.pid")))
	return pid
}

func (c Client) sessionFile(name string) string { return filepath.Join(c.Home, ".steam", name) }

// path names a file in Steam's folder, which distributions put in different places and link to.
func (c Client) path(elements ...string) string {
	root, err := filepath.EvalSymlinks(c.sessionFile("steam"))
	if err != nil {
		root = filepath.Join(c.Home, ".local/share/Steam")
	}
	return filepath.Join(root, filepath.Join(elements...))
}

// gamesDir is the folder that holds every devkit title.
func (c Client) gamesDir() string { return filepath.Join(c.Home, "devkit-game") }

func readVDF(path string, parse func([]byte) (vdf.Node, error)) (vdf.Node, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return vdf.Node{}, err
	}
	root, err := parse(data)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return root, err
}

// textVDF is empty for a file that is missing or damaged.
func textVDF(path string) vdf.Node {
	root, _ := readVDF(path, vdf.ParseText)
	return root
}

// readText gives a file without the space around its text, or "" if it cannot be read.
func readText(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}

// Glob matches patterns below a folder. The folder's own name may hold any character, as a card's label can.
func Glob(folder string, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		// A plain name at the end is looked up: fs.Glob would list every folder that might hold it.
		var plain string
		if above, name := filepath.Split(pattern); above != "" && !strings.ContainsAny(name, `*?[\`) {
			pattern, plain = strings.TrimSuffix(above, "/"), name
		}
		matches, _ := fs.Glob(os.DirFS(folder), pattern)
		for _, match := range matches {
			if path := filepath.Join(folder, match, plain); plain == "" || exists(path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// number is 0 for a missing or malformed value.
func number(node vdf.Node) uint64 {
	n, _ := strconv.ParseUint(node.Value, 10, 64)
	return n
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
