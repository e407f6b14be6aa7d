// Package lab starts the real counterparts that tests and benchmarks run
// against. Everything lives in temporary folders and on loopback ports.
// The counterparts need Linux; the helpers that need only Go are for every system.
package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Needs marks a test that needs more than Go, which `make unit` leaves out with -short. Nothing else skips it.
// The lab calls this for whatever it finds, builds or starts.
func Needs(tb testing.TB, what string) {
	tb.Helper()
	if testing.Short() {
		tb.Skipf("needs %s: run `make test`", what)
	}
}

// Tool finds an installed program. A missing counterpart fails the test, so that CI cannot pass by skipping.
func Tool(tb testing.TB, name string) string {
	tb.Helper()
	Needs(tb, name)
	for _, candidate := range []string{name, "/usr/sbin/" + name, "/sbin/" + name, "/usr/games/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	tb.Fatalf("%s is not installed: run `make deps`", name)
	return ""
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

// Must fails the test on an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// WriteFiles writes slash-separated paths under dir, with their folders.
func WriteFiles(tb testing.TB, dir string, files map[string]string) {
	tb.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		Must(tb, os.MkdirAll(filepath.Dir(path), 0o755))
		Must(tb, os.WriteFile(path, []byte(content), 0o644))
	}
}

// Eventually waits for a condition, with a deadline that only a hang reaches.
func Eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}
