//go:build linux

package claude

import (
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"deckhand/internal/lazy"

	"github.com/charmbracelet/x/ansi/parser"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

const (
	columns, rows = 160, 40
	stopGrace     = 3 * time.Second

	frameGap     = 30 * time.Millisecond // a pause in the output that ends a frame
	maxFrameWait = 100 * time.Millisecond
	maxLinkWait  = 3 * time.Second
)

var linkAtEnd = lazy.Regexp(`/session_[\w-]*$`)

// terminal runs a program on an emulated screen. Claude Code draws with cursor moves and redraws only what has
// changed, so its bytes alone do not say what it shows.
type terminal struct {
	pid     int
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
	t.pid = command.Process.Pid
	// Keys, and replies to the program's queries.
	// Those that it does not read are dropped, or the emulator would block.
	input := make(chan []byte, 64)
	go func() { _, _ = io.Copy(lossyWriter(input), t.emulator) }()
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
		_ = syscall.Kill(-t.pid, syscall.SIGTERM) // what it left behind
		await(drained, time.Second)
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

type lossyWriter chan<- []byte

func (d lossyWriter) Write(data []byte) (int, error) {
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
	start := time.Now()
	for {
		t.mutex.Lock()
		gap, limit := frameGap, maxFrameWait
		if t.midLink {
			gap, limit = maxLinkWait, maxLinkWait
		}
		t.mutex.Unlock()
		if time.Since(start) > limit || !await(t.changed, gap) {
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

func (t *terminal) snapshot() screen {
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
	_ = syscall.Kill(-t.pid, syscall.SIGTERM)
	await(t.exited, stopGrace)
	_ = syscall.Kill(-t.pid, syscall.SIGKILL)
	await(t.exited, stopGrace) // it may be stuck in the kernel
}

// await reports whether something came from the channel, or it was closed, within the limit.
func await(signal <-chan struct{}, limit time.Duration) bool {
	select {
	case <-signal:
		return true
	case <-time.After(limit):
		return false
	}
}
