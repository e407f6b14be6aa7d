//go:build linux

package sshd

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/creack/pty"
	"golang.org/x/crypto/ssh"
	"golang.org/x/sys/unix"
)

// drainWait ends a session whose shell has gone while a background job holds the terminal.
const drainWait = 200 * time.Millisecond

type terminal struct {
	name          string
	master, slave *os.File
	ended         atomic.Bool
}

// openTerminal serves a pty-req. It gives nil on failure, which is all that ssh can say.
func openTerminal(payload []byte) *terminal {
	var request struct {
		Name string
		Size []byte `ssh:"rest"`
	}
	if ssh.Unmarshal(payload, &request) != nil {
		return nil
	}
	blocking, slave, err := pty.Open()
	if err != nil {
		return nil
	}
	defer blocking.Close()
	// Only a non-blocking file takes deadlines, and closes while it is being read.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		_ = slave.Close()
		return nil
	}
	_ = unix.SetNonblock(fd, true)
	t := &terminal{name: request.Name, master: os.NewFile(uintptr(fd), "ptmx"), slave: slave}
	t.resize(request.Size)
	return t
}

func (t *terminal) resize(payload []byte) bool {
	var size struct {
		Columns, Rows uint32
		Rest          []byte `ssh:"rest"`
	}
	return ssh.Unmarshal(payload, &size) == nil &&
		pty.Setsize(t.master, &pty.Winsize{Cols: uint16(size.Columns), Rows: uint16(size.Rows)}) == nil
}

func (t *terminal) start(command *exec.Cmd) (relay func(ssh.Channel), err error) {
	defer t.slave.Close()
	command.Env = append(command.Env, "TERM="+t.name)
	command.Stdin, command.Stdout, command.Stderr = t.slave, t.slave, t.slave
	command.SysProcAttr.Setctty = true
	return func(channel ssh.Channel) {
		go func() { _, _ = io.Copy(t.master, channel) }()
		var copying sync.WaitGroup
		copying.Go(func() { _, _ = io.Copy(channel, t) })
		_ = command.Wait()
		t.ended.Store(true)
		_ = t.master.SetReadDeadline(time.Now().Add(drainWait))
		copying.Wait()
		_ = channel.CloseWrite()
	}, command.Start()
}

// Read gives the command's output. Once the command has ended, each read gets a new deadline,
// so a slow client loses nothing.
func (t *terminal) Read(p []byte) (int, error) {
	for {
		ended := t.ended.Load()
		if ended {
			_ = t.master.SetReadDeadline(time.Now().Add(drainWait))
		}
		n, err := t.master.Read(p)
		if ended || !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
	}
}

func (t *terminal) close() {
	_ = t.master.Close()
	_ = t.slave.Close()
}
