//go:build linux

package claude

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi/parser"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

const (
	columns, rows = 160, 40
	stopGrace     = 3 * time.Second

	quiet    = 30 * time.Millisecond // ends a frame
	maxFrame = 100 * time.Millisecond
	maxLink  = 3 * time.Second
)

var linkAtEnd = lazily(`/session_[\w-]*$`)

// terminal runs a program on an emulated screen. Claude Code draws with cursor moves and redraws only what has
// changed, so its bytes alone do not say what it shows.
type terminal struct {
	process *os.Process
	changed chan struct{}
	exited  chan struct{}
	exit    error // once exited

	mutex    sync.Mutex
	emulator *vt.Emulator
	midLink  bool // the output ends in what may be half a link
}

func openTerminal(command *exec.Cmd) (*terminal, error) {
	t := &terminal{changed: make(chan struct{}, 1), exited: make(chan struct{}), emulator: newEmulator()}
	// No session may live on unseen if we are killed.
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	master, err := pty.StartWithSize(command, &pty.Winsize{Cols: columns, Rows: rows})
	if err != nil {
		return nil, err
	}
	t.process = command.Process
	// Keys, and replies to the program's queries. Those that it does not read are dropped, lest they stop the screen.
	input := make(chan []byte, 64)
	go func() { _, _ = io.Copy(dropping(input), t.emulator) }()
	go func() {
		for keys := range input {
			_, _ = master.Write(keys)
		}
	}()
	drained := make(chan struct{})
	go func() {
		_, _ = io.Copy(t, master)
		close(drained)
	}()
	go func() {
		t.exit = command.Wait()
		_ = syscall.Kill(-t.process.Pid, syscall.SIGTERM) // what it left behind
		select {
		case <-drained:
		case <-time.After(time.Second):
		}
		close(t.exited)
	}()
	return t, nil
}

func newEmulator() *vt.Emulator {
	// Claude Code's window title starts with ✳, in whose UTF-8 the parser would see the title's end.
	parser.Table.AddOne(0x9c, parser.OscStringState, parser.PutAction, parser.OscStringState)
	emulator := vt.NewEmulator(columns, rows)
	emulator.SetScrollbackSize(1)
	return emulator
}

type dropping chan<- []byte

func (d dropping) Write(data []byte) (int, error) {
	select {
	case d <- append([]byte{}, data...):
	default:
	}
	return len(data), nil
}

// Write draws the program's output.
func (t *terminal) Write(output []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.midLink = linkAtEnd().Match(output[max(0, len(output)-100):])
	select {
	case t.changed <- struct{}{}:
	default:
	}
	return t.emulator.Write(output)
}

// awaitFrame lets a frame finish: it comes in pieces, and half a link or half a menu is worse than none.
func (t *terminal) awaitFrame() {
	for start := time.Now(); ; {
		t.mutex.Lock()
		pause, limit := quiet, maxFrame
		if t.midLink {
			pause, limit = maxLink, maxLink
		}
		t.mutex.Unlock()
		if time.Since(start) > limit {
			return
		}
		select {
		case <-t.changed:
		case <-time.After(pause):
			return
		}
	}
}

func (t *terminal) press(key rune) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.emulator.SendKey(vt.KeyPressEvent{Code: key})
}

func (t *terminal) enter(text string) {
	if text != "" {
		t.emulator.SendText(text)
		time.Sleep(50 * time.Millisecond) // an Enter that comes with the text is taken as part of a paste
	}
	t.press(vt.KeyEnter)
}

func (t *terminal) look() screen {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return capture(t.emulator)
}

func capture(emulator *vt.Emulator) (shown screen) {
	for y := range emulator.Height() {
		var text strings.Builder
		var link string
		for x := range emulator.Width() {
			cell := emulator.CellAt(x, y)
			text.WriteString(cell.Content)
			if cell.Link.URL != "" {
				link = cell.Link.URL
			}
		}
		shown = append(shown, newLine(text.String(), link))
	}
	return shown.trimmed()
}

// stop returns when the program has gone. One that never connected has been seen to ignore SIGTERM.
func (t *terminal) stop() {
	select {
	case <-t.exited:
		return
	default:
	}
	_ = syscall.Kill(-t.process.Pid, syscall.SIGTERM)
	select {
	case <-t.exited:
	case <-time.After(stopGrace):
	}
	_ = syscall.Kill(-t.process.Pid, syscall.SIGKILL)
	select {
	case <-t.exited:
	case <-time.After(stopGrace): // stuck in the kernel
	}
}
