//go:build linux

package lab

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

//go:embed guest/staller.c
var stallerSource string

// StallerProgram builds a game that stalls on request: see guest/staller.c.
func StallerProgram(tb testing.TB) string {
	tb.Helper()
	return filepath.Join(Cached(tb, fmt.Sprintf("staller-%.6x", sha256.Sum256([]byte(stallerSource))), func(dir string) {
		WriteFiles(tb, dir, map[string]string{"staller.c": stallerSource})
		Run(tb, dir, "gcc", "-o", "staller", "staller.c", "-lX11")
	}), "staller")
}

// XServerPID asks the socket of a display that the test has started which process serves it.
func XServerPID(tb testing.TB, display string) int {
	tb.Helper()
	conn, err := net.Dial("unix", "@/tmp/.X11-unix/X"+strings.TrimPrefix(display, ":")) // the file could be replaced
	Must(tb, err)
	defer conn.Close()
	file, err := conn.(*net.UnixConn).File()
	Must(tb, err)
	defer file.Close()
	peer, err := syscall.GetsockoptUcred(int(file.Fd()), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	Must(tb, err)
	if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", peer.Pid)); string(name) != "Xvfb\n" {
		tb.Fatalf("%s is served by %q", display, name)
	}
	return int(peer.Pid)
}
