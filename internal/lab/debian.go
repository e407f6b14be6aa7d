//go:build linux

package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
)

// Cached returns a folder in the user's cache that fill makes on first use.
// It appears whole or not at all, however many test processes ask at once.
func Cached(tb testing.TB, name string, fill func(dir string)) string {
	tb.Helper()
	Needs(tb, name)
	parent, err := cacheDir("data")
	Must(tb, err)
	dir := filepath.Join(parent, name)
	lock := flock.New(dir + ".lock")
	Must(tb, lock.Lock())
	defer lock.Close()
	if _, err := os.Stat(dir); err != nil {
		partial := dir + ".partial"
		Must(tb, os.RemoveAll(partial))
		Must(tb, os.Mkdir(partial, 0o755))
		fill(partial)
		Must(tb, os.Rename(partial, dir))
	}
	return dir
}

// Unpack downloads Debian packages and extracts them into dir. It installs nothing and needs no root.
func Unpack(tb testing.TB, dir string, packages ...string) {
	tb.Helper()
	downloads := tb.TempDir()
	Run(tb, downloads, "apt-get", append([]string{"download"}, packages...)...)
	archives, err := os.ReadDir(downloads)
	Must(tb, err)
	for _, archive := range archives {
		Run(tb, downloads, "dpkg-deb", "--extract", archive.Name(), dir)
	}
	Must(tb, os.RemoveAll(downloads))
}

// Run runs an installed program in dir and returns what it printed. It must succeed.
func Run(tb testing.TB, dir, program string, args ...string) string {
	tb.Helper()
	command := exec.CommandContext(tb.Context(), Tool(tb, program), args...)
	command.Dir = dir
	var problems strings.Builder
	command.Stderr = &problems
	out, err := command.Output()
	if err != nil {
		tb.Fatalf("%s: %v\n%s%s", command, err, out, &problems)
	}
	return string(out)
}
