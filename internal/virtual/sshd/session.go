//go:build linux

package sshd

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sys/unix"
)

// session runs one command or shell. As under OpenSSH, a client that goes away
// hangs up the terminal, but a command without one only finds its pipes closed.
type session struct {
	channel  ssh.Channel
	home     string
	terminal *terminal
	command  *exec.Cmd
	stdout   io.Closer // of a command with no terminal
}

func serveSession(opening ssh.NewChannel, home string) {
	channel, requests, err := opening.Accept()
	if err != nil {
		return
	}
	s := session{channel: channel, home: home}
	for request := range requests {
		ok, run := s.handle(request)
		_ = request.Reply(ok, nil)
		if run != nil { // only now, or a quick command could close the channel ahead of the reply
			go run()
		}
	}
	if s.terminal != nil {
		s.terminal.close()
	}
}

func (s *session) handle(request *ssh.Request) (ok bool, run func()) {
	var text struct{ Value string }
	shell := os.Getenv("SHELL")
	idle := s.command == nil
	switch {
	case request.Type == "pty-req" && idle && s.terminal == nil:
		s.terminal = openTerminal(request.Payload)
		return s.terminal != nil, nil
	case request.Type == "window-change" && s.terminal != nil:
		return s.terminal.resize(request.Payload), nil
	case request.Type == "shell" && idle:
		return s.start(shell, "-"+filepath.Base(shell))
	case request.Type == "exec" && idle && ssh.Unmarshal(request.Payload, &text) == nil:
		return s.start(shell, filepath.Base(shell), "-c", text.Value)
	case request.Type == "eow@openssh.com" && s.stdout != nil: // the client can write no more, as after `| head`
		return s.stdout.Close() == nil, nil
	case request.Type == "signal" && !idle && ssh.Unmarshal(request.Payload, &text) == nil:
		signal := unix.SignalNum("SIG" + text.Value)
		return signal != 0 && s.command.Process.Signal(signal) == nil, nil
	}
	return false, nil
}

func (s *session) start(shell string, argv ...string) (ok bool, run func()) {
	command := &exec.Cmd{Path: shell, Args: argv, Dir: s.home, Env: os.Environ()}
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	start := s.startPiped
	if s.terminal != nil {
		start = s.terminal.start
	}
	relay, err := start(command)
	if err != nil {
		return false, nil
	}
	s.command = command
	return true, func() {
		relay(s.channel)
		reportExit(s.channel, command.ProcessState.Sys().(syscall.WaitStatus))
		_ = s.channel.Close()
	}
}

// startPiped returns a relay that lasts until the command has ended and nothing
// holds its output open, so a daemon that keeps stdout keeps the client waiting.
func (s *session) startPiped(command *exec.Cmd) (relay func(ssh.Channel), err error) {
	stdin, errIn := command.StdinPipe()
	stdout, errOut := command.StdoutPipe()
	stderr, errErr := command.StderrPipe()
	if err := errors.Join(errIn, errOut, errErr); err != nil {
		return nil, err
	}
	s.stdout = stdout
	return func(channel ssh.Channel) {
		go copyAndClose(stdin, channel, stdin)
		var copying sync.WaitGroup
		copying.Go(func() { copyAndClose(channel.Stderr(), stderr, stderr) })
		copyAndClose(channel, stdout, stdout)
		copying.Wait()
		_ = channel.CloseWrite()
		_ = command.Wait()
	}, command.Start()
}

// copyAndClose copies until either side ends, and then closes the command's pipe so that it can tell.
func copyAndClose(to io.Writer, from io.Reader, pipe io.Closer) {
	_, _ = io.Copy(to, from)
	_ = pipe.Close()
}

func reportExit(channel ssh.Channel, status syscall.WaitStatus) {
	if !status.Signaled() {
		code := struct{ Status uint32 }{uint32(status.ExitStatus())}
		_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(code))
		return
	}
	_, _ = channel.SendRequest("exit-signal", false, ssh.Marshal(struct {
		Signal            string
		CoreDumped        bool
		Message, Language string
	}{Signal: strings.TrimPrefix(unix.SignalName(status.Signal()), "SIG"), CoreDumped: status.CoreDump()}))
}
