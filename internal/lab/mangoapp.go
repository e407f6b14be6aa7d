//go:build linux

package lab

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// MangoappQueue makes the System V queue of a gamescope or a mangoapp that runs in dir, and gives its id.
// They take its key from a file there, so a test never shares a queue with a real one, or with another test.
func MangoappQueue(tb testing.TB, dir string) int {
	tb.Helper()
	Needs(tb, "a System V message queue")
	for try := 0; ; try++ {
		path := filepath.Join(dir, fmt.Sprint("key", try))
		Must(tb, os.WriteFile(path, nil, 0o600))
		var file unix.Stat_t
		Must(tb, unix.Stat(path, &file))
		key := uintptr(65<<24 | file.Dev&0xff<<16 | file.Ino&0xffff) // ftok(3)
		id, _, errno := unix.Syscall(unix.SYS_MSGGET, key, unix.IPC_CREAT|unix.IPC_EXCL|0o600, 0)
		if errors.Is(errno, unix.EEXIST) {
			continue
		} else if errno != 0 {
			tb.Fatal(errno)
		}
		tb.Cleanup(func() { _, _, _ = unix.Syscall(unix.SYS_MSGCTL, id, unix.IPC_RMID, 0) })
		Must(tb, os.Rename(path, filepath.Join(dir, "mangoapp")))
		return int(id)
	}
}

// PoseAsAMD is a variable, and its value, for every game that a test starts with MangoHud. With any other renderer,
// MangoHud 0.6 looks for NVIDIA's on the first 16 X displays, which are other tests' and may be stopped.
const (
	PoseAsAMD   = "force_gl_renderer"
	AMDRenderer = "AMD llvmpipe"
)

// UseForMangoHud makes a copy of an example the computer's project, with PoseAsAMD set for its game.
func (c *Computer) UseForMangoHud(example string) {
	c.tb.Helper()
	Tool(c.tb, "mangohud")
	Must(c.tb, os.RemoveAll(c.Project))
	Must(c.tb, os.CopyFS(c.Project, os.DirFS(example)))
	text, err := os.ReadFile(filepath.Join(example, "deckhand.json"))
	Must(c.tb, err)
	env := fmt.Sprintf(`"env": {%q: %q}, "engine"`, PoseAsAMD, AMDRenderer)
	WriteFiles(c.tb, c.Project, map[string]string{"deckhand.json": strings.Replace(string(text), `"engine"`, env, 1)})
}
