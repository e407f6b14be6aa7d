//go:build linux

package lab

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"path/filepath"
	"testing"
)

//go:embed guest/quitter.c
var quitterSource string

// QuitterProgram builds a game that can take its time over quitting, or refuse to: see guest/quitter.c.
func QuitterProgram(tb testing.TB) string {
	tb.Helper()
	return filepath.Join(Cached(tb, fmt.Sprintf("quitter-%.6x", sha256.Sum256([]byte(quitterSource))), func(dir string) {
		WriteFiles(tb, dir, map[string]string{"quitter.c": quitterSource})
		Run(tb, dir, "gcc", "-o", "quitter", "quitter.c", "-lX11")
	}), "quitter")
}
