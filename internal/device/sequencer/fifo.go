//go:build linux

package sequencer

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/steps"
)

const (
	maxQueue = 16384
	// Lines that come closer together than this are one script, whose closing release waits its turn.
	scriptGap = 50 * time.Millisecond
)

// FIFOs are ElfDeckAI's three pipes.
type FIFOs struct {
	HoldLimit time.Duration
	OwnPad    bool
	Log       io.Writer // gets a line for each command, as ElfDeckAI's daemons print
	pipes     []*pipe
}

// pipe is one FIFO, and the queue of its commands.
type pipe struct {
	device   steps.Device
	variable string // of the environment, which overrides the path
	path     string
	lock     *flock.Flock
	file     *os.File

	mutex sync.Mutex
	batch context.Context // of the commands since the last interruption
	drop  context.CancelFunc
}

type command struct {
	batch context.Context
	steps []steps.Step
}

// Open makes the pipes afresh, unless another program serves them.
func (f *FIFOs) Open() error {
	for _, device := range []steps.Device{steps.Keyboard, steps.Pad, steps.Mouse} {
		name := device.FIFO()
		p := &pipe{device: device, variable: strings.ToUpper(name) + "_FIFO"}
		p.path = cmp.Or(os.Getenv(p.variable), "/tmp/"+name+".fifo")
		f.pipes = append(f.pipes, p)
		if err := p.open(); err != nil {
			f.Close()
			return err
		}
	}
	return nil
}

func (p *pipe) open() error {
	unusable := func(err error) error {
		return fault.New(fault.InputFailed, "cannot serve %s: %w", p.path, err).
			Fix("Remove what is in the way, or name another path in %s.", p.variable)
	}
	lockPath := strings.TrimSuffix(p.path, filepath.Ext(p.path)) + ".lock"
	p.lock = flock.New(lockPath, flock.SetFlag(os.O_CREATE|os.O_RDONLY|syscall.O_NOFOLLOW))
	if alone, err := p.lock.TryLock(); err != nil {
		return unusable(err)
	} else if !alone {
		return fault.New(fault.Busy, "another program serves %s", p.path).
			Fix("Stop ElfDeckAI's %s, or the other `deckhand agent --fifos`.", p.device.FIFO())
	}
	// A script that wrote while nobody served has left a plain file.
	if info, err := os.Lstat(p.path); err == nil && info.Mode().IsRegular() {
		_ = os.Rename(p.path, fmt.Sprint(p.path, ".", time.Now().UnixMilli()))
	} else if err == nil && info.Mode().Type() == fs.ModeNamedPipe {
		_ = os.Remove(p.path)
	}
	err := syscall.Mkfifo(p.path, 0o600)
	if err == nil {
		p.file, err = os.OpenFile(p.path, os.O_RDWR|syscall.O_NOFOLLOW, 0) // as a writer too, so that it never ends
	}
	if err != nil {
		return unusable(err)
	}
	return nil
}

// Close removes the pipes, as a writer would wait for ever on one that nobody reads.
func (f *FIFOs) Close() {
	for _, p := range f.pipes {
		if p.file != nil && p.file.Close() == nil {
			_ = os.Remove(p.path)
		}
		_ = p.lock.Close()
	}
}

// Serve plays what is written to the pipes, each in its own order, until ctx is done.
func (f *FIFOs) Serve(ctx context.Context, player *Player) {
	if err := player.createDevices(ctx); err != nil {
		failure := fault.From(err)
		fmt.Fprintf(f.Log, "Warning: %s\n%s\n", failure.Message, failure.Remedy)
	}
	var all sync.WaitGroup
	defer all.Wait()
	for _, p := range f.pipes {
		queue := make(chan command, maxQueue)
		p.interrupt(ctx)
		defer player.onInterrupt(p, func(error) { p.interrupt(ctx) })()
		all.Go(func() { f.read(ctx, p, queue) })
		all.Go(func() { f.play(player, p, queue) })
		fmt.Fprintf(f.Log, "%s: listening on %s\n", p.device.FIFO(), p.path)
	}
	<-ctx.Done()
	f.Close()
}

func (p *Player) createDevices(ctx context.Context) error {
	p.acting.RLock()
	defer p.acting.RUnlock()
	if err := p.held.take(ctx); err != nil {
		return err
	}
	return p.devices.CreateAll()
}

// interrupt ends the command that is playing, and drops those that wait.
func (p *pipe) interrupt(ctx context.Context) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.drop != nil {
		p.drop()
	}
	p.batch, p.drop = context.WithCancel(ctx)
}

func (f *FIFOs) read(ctx context.Context, p *pipe, queue chan<- command) {
	defer close(queue)
	var last time.Time
	for reader := bufio.NewReader(p.file); ; last = time.Now() {
		line, err := nextLine(reader)
		if err != nil {
			return
		}
		sequence, err := steps.ParseFIFO(p.device, line)
		if err != nil {
			f.refuse(p, line, err)
			continue
		}
		releasesDevice := len(sequence) == 1 && sequence[0].Verb == steps.Release && sequence[0].Scope != steps.PadAxes
		if releasesDevice && time.Since(last) > scriptGap {
			p.interrupt(ctx)
		}
		p.mutex.Lock()
		next := command{p.batch, sequence}
		p.mutex.Unlock()
		queue <- next
	}
}

// nextLine keeps only the start of a line that is far too long.
func nextLine(reader *bufio.Reader) (string, error) {
	piece, more, err := reader.ReadLine()
	line := string(piece)
	for more && err == nil {
		_, more, err = reader.ReadLine()
	}
	return line, err
}

func (f *FIFOs) play(player *Player, p *pipe, queue <-chan command) {
	for next := range queue {
		if next.batch.Err() != nil || len(next.steps) == 0 {
			continue
		}
		line := next.steps[0].Source
		fmt.Fprintf(f.Log, "%s: %.80s\n", p.device.FIFO(), line)
		request := api.InputRequest{Steps: next.steps, HoldLimit: f.HoldLimit, OwnPad: f.OwnPad}
		_, err := player.Play(next.batch, nil, request, nil)
		if err != nil && next.batch.Err() == nil {
			f.refuse(p, line, err)
		}
	}
}

func (f *FIFOs) refuse(p *pipe, line string, err error) {
	if blamed, ok := errors.AsType[*steps.Mistake](err); ok {
		line, err = blamed.Source, blamed.Err
	}
	if !fault.Is(err, fault.BadStep) {
		err = fmt.Errorf("%w. %s", err, fault.From(err).Remedy)
	}
	fmt.Fprintf(f.Log, "%s: refused: %.80s (%v)\n", p.device.FIFO(), line, err)
}
