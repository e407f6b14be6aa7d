//go:build linux

package lab

import (
	"os"
	"path/filepath"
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
