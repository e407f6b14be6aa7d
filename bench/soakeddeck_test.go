//go:build bench && linux

package bench

import (
	"bufio"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jezek/xgb/xproto"
	"github.com/prometheus/procfs"

	"deckhand/internal/api"
	"deckhand/internal/device/session"
	"deckhand/internal/device/x11"
	"deckhand/internal/lab"
)

const (
	listSums = "find data -type f | LC_ALL=C sort | xargs sha256sum"
	testCopy = "_deckhand_test" // ends its name
)

// soakedDeck is a virtual Deck to strike at and to inspect.
type soakedDeck struct {
	lab.VirtualDeck
	t       *testing.T
	hopper  string   // the example, exported
	resting []string // the names of its processes when nothing is going on

	streamed atomic.Bool // a reader of the video stream has been seen
}

func newSoakedDeck(t *testing.T) *soakedDeck {
	s := &stage{lab.NewComputer(t), t}
	d := &soakedDeck{VirtualDeck: s.PairWithVirtual("--pipewire"), t: t}
	hopperProject(s)
	s.Run(nil, "send")
	s.Run(nil, "remove")
	d.hopper, d.resting = filepath.Join(s.Project, "build/deck"), d.names()
	t.Cleanup(func() { d.kill(func(p session.Process) bool { return p.Env.Get("GAMESCOPE_WAYLAND_DISPLAY") != "" }) }) // not the Deck's children any more
	return d
}

func (d *soakedDeck) processes() []session.Process {
	return slices.DeleteFunc(session.Processes(), func(p session.Process) bool { return p.Env.Get("HOME") != d.Home })
}

// names leaves out one relay, which is the MCP server's connection if it was that which started the agent.
func (d *soakedDeck) names() (names []string) {
	processes := d.processes()
	if relay := slices.IndexFunc(processes, runsAs("agent", "connect")); relay >= 0 {
		processes = slices.Delete(processes, relay, relay+1)
	}
	for _, p := range processes {
		names = append(names, p.Stat.Comm)
	}
	return slices.Sorted(slices.Values(names))
}

func (d *soakedDeck) kill(chosen func(session.Process) bool) {
	for _, p := range d.processes() {
		if chosen(p) {
			_ = syscall.Kill(p.PID, syscall.SIGKILL)
		}
	}
}

func runsAs(arguments ...string) func(session.Process) bool {
	return func(p session.Process) bool {
		argv, _ := p.CmdLine()
		return len(argv) > 0 && slices.Equal(argv[1:], arguments)
	}
}

var isAgent = runsAs("agent")

func isSteam(p session.Process) bool { return p.Stat.Comm == "virtual-steam" }

func (d *soakedDeck) killAgent() { d.kill(isAgent) }

// restartSteam leaves its game running, as a crash does.
func (d *soakedDeck) restartSteam() {
	processes := d.processes()
	old := processes[slices.IndexFunc(processes, isSteam)]
	argv, err := old.CmdLine()
	lab.Must(d.t, err)
	d.kill(isSteam)
	time.Sleep(2 * time.Second)
	steam := &exec.Cmd{Path: lab.Deckhand(d.t), Args: argv, Env: old.Env}
	ready, err := steam.StdoutPipe()
	lab.Must(d.t, err)
	lab.Must(d.t, steam.Start())
	bufio.NewScanner(ready).Scan()
	go func() { _ = steam.Wait() }()
}

// game is the process of the player's game, or 0.
func (d *soakedDeck) game() int {
	for _, p := range d.processes() {
		if folder, _ := p.Cwd(); p.Stat.Comm == "Hopper.x86_64" && !strings.Contains(folder, testCopy) {
			return p.PID
		}
	}
	return 0
}

func readsStream(p session.Process) bool {
	argv, _ := p.CmdLine()
	return slices.Contains(argv, "pipewiresrc")
}

// check is for after each call.
func (d *soakedDeck) check() {
	d.checkCopy()
	if slices.ContainsFunc(d.processes(), readsStream) {
		d.streamed.Store(true)
	}
}

// checkNothingStopped comes before the game is closed, which would hide what a backtrace or a review has left.
func (d *soakedDeck) checkNothingStopped() {
	time.Sleep(2*api.Silence + time.Second) // a call that was cut off may still have its lease
	for _, p := range d.processes() {
		if strings.EqualFold(p.Stat.State, "T") {
			d.t.Errorf("%s is left stopped, in state %s", p.Stat.Comm, p.Stat.State)
		}
	}
}

// checkNoTestCopy looks for its folders and its library entry, and for its writing in the player's saves.
func (d *soakedDeck) checkNoTestCopy() {
	left := lab.Run(d.t, d.Home, "find", ".", "-name", "*"+testCopy+"*", "-o", "-path", "*/deckhand/loans/*/*")
	if left != "" {
		d.t.Errorf("a test copy has left:\n%.2000s", left)
	}
	libraries, _ := filepath.Glob(filepath.Join(d.Home, ".local/share/Steam/userdata/*/config/shortcuts.vdf"))
	if libraries == nil {
		d.t.Error("Steam has no library to inspect")
	}
	for _, path := range append(libraries, filepath.Join(d.Home, soakSaves, "folders")) {
		text, err := os.ReadFile(path)
		if lab.Must(d.t, err); strings.Contains(string(text), testCopy) {
			d.t.Errorf("%s tells of a test copy", path)
		}
	}
}

// checkCopy fails unless the game's folder holds exactly one client's build. A send may swap the folder meanwhile, and then it looks again.
func (d *soakedDeck) checkCopy() {
	folder := filepath.Join(d.Home, lab.GameFolder)
	for {
		before, err := os.Stat(filepath.Join(folder, "SUMS"))
		if _, missing := os.Stat(folder); missing != nil {
			return
		}
		check := exec.Command("sh", "-c", listSums+" | diff - SUMS && diff -r hopper \"$0\"", d.hopper)
		check.Dir = folder
		out, wrong := check.CombinedOutput()
		if after, _ := os.Stat(filepath.Join(folder, "SUMS")); err != nil || os.SameFile(before, after) {
			if wrong != nil {
				d.t.Errorf("the Deck has a wrong copy: %s", out)
			}
			return
		}
	}
}

type holding struct{ memory, descriptors int64 }

func holdingOf(t *testing.T, pid int) holding {
	process, err := procfs.NewProc(pid)
	lab.Must(t, err)
	descriptors, err := process.FileDescriptorsLen()
	lab.Must(t, err)
	return holding{resident(t, pid), int64(descriptors)}
}

type footprint struct {
	agent, server holding
	files, bytes  int64
}

// inspect fails if anything is held or still runs, and says what the Deck and the MCP server use.
func (d *soakedDeck) inspect(server int) (f footprint) {
	// The stream is read for 15 s after the last look.
	for end := time.Now().Add(20 * time.Second); time.Now().Before(end) && slices.ContainsFunc(d.processes(), readsStream); {
		time.Sleep(time.Second)
	}
	time.Sleep(5 * time.Second) // the agent keeps its last screen for three
	d.checkNoTestCopy()
	if names := d.names(); !slices.Equal(names, d.resting) {
		d.t.Errorf("the Deck runs %q, and at rest %q", names, d.resting)
	}
	x, err := x11.Display{Name: d.Display, Authority: filepath.Join(d.Home, ".Xauthority")}.Open()
	lab.Must(d.t, err)
	defer x.Close()
	keys, err := xproto.QueryKeymap(x.Conn).Reply()
	lab.Must(d.t, err)
	pointer, err := xproto.QueryPointer(x.Conn, xproto.Setup(x.Conn).DefaultScreen(x.Conn).Root).Reply()
	lab.Must(d.t, err)
	if slices.Max(keys.Keys) != 0 || pointer.Mask != 0 {
		d.t.Errorf("keys %x and buttons %x are still down", keys.Keys, pointer.Mask)
	}

	processes := d.processes()
	agent := processes[slices.IndexFunc(processes, isAgent)]
	f.agent, f.server = holdingOf(d.t, agent.PID), holdingOf(d.t, server)
	for _, root := range []string{d.Home, agent.Env.Get("XDG_RUNTIME_DIR")} {
		lab.Must(d.t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
			if err == nil && !strings.Contains(path, "/Steam/") && !strings.Contains(path, "/godot/") && !strings.Contains(path, "/.cache/") {
				f.files, f.bytes = f.files+1, f.bytes+info.Size()
			}
			return err
		}))
	}
	return f
}
