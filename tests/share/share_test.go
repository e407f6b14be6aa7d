//go:build linux

// Package share_test has commands share a login to real OpenSSH, and reach it by ~/.ssh/config.
package share_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"deckhand/internal/api"
	"deckhand/internal/lab"
)

type rig struct {
	*lab.Computer
	t      *testing.T
	server *lab.SSHD
	link   *lab.Link
}

func paired(t *testing.T) *rig {
	t.Parallel()
	server := lab.StartSSHD(t)
	r := &rig{lab.NewComputer(t), t, server, lab.StartLink(t, server.Addr, lab.Shape{})}
	r.Run(nil, "pair", "--ssh", server.User+"@"+r.link.Addr, "--identity", server.KeyFile)
	return r
}

// share returns once a command has needed no login of its own.
func (r *rig) share() (pid int) {
	r.t.Helper()
	lab.Eventually(r.t, "a command shares a login", func() bool {
		before := r.link.Connections()
		r.Run(nil, "status")
		return r.link.Connections() == before && len(r.Sharers()) == 1
	})
	return r.Sharers()[0]
}

func (r *rig) wantError(code string, args ...string) {
	r.t.Helper()
	if out, _ := r.Try(args...); !strings.Contains(strings.ReplaceAll(string(out), " ", ""), `"code":"`+code) {
		r.t.Errorf("%v gave %s", args, out)
	}
}

func TestNoMishapOfASharedLoginGivesAWrongResult(t *testing.T) {
	r := paired(t)
	lab.WriteFiles(t, r.Build, map[string]string{lab.GameProgram: "#!/bin/sh\n" + strings.Repeat("# padding\n", 1e6)})
	r.share()
	r.Run(nil, "send")
	lab.Must(t, lab.CompareBuilds(t, r.Build, filepath.Join(r.server.Home, lab.GameFolder)))

	t.Log("The sharer is killed, or stopped")
	lab.Must(t, syscall.Kill(r.share(), syscall.SIGKILL))
	stopped := r.share()
	lab.Must(t, syscall.Kill(stopped, syscall.SIGSTOP))
	r.Run(nil, "status")
	lab.Must(t, syscall.Kill(stopped, syscall.SIGKILL))

	t.Log("The agent is killed")
	r.share()
	agent := r.AgentPID()
	lab.Must(t, syscall.Kill(agent, syscall.SIGKILL))
	if r.AgentPID() == agent {
		t.Error("a dead agent answered")
	}

	t.Log("The Deck sleeps, and wakes")
	r.share()
	r.link.Silence()
	r.AwaitNoSharer()
	r.link.Resume()

	t.Log("Another machine takes its place")
	r.share()
	r.server.RestartWithNewHostKeys()
	r.AwaitNoSharer()
	r.wantError("host_key_changed", "status")
}

func TestACallIsMadeAgainOnlyIfTheDeadAgentNeverBeganIt(t *testing.T) {
	r := paired(t)
	r.link.Reshape(lab.Shape{RoundTrip: 100 * time.Millisecond})
	begun := func() int {
		log, _ := os.ReadFile(filepath.Join(r.server.Home, api.DataFolder, "input.log"))
		return strings.Count(string(log), "wait")
	}

	t.Log("It dies just before the command")
	agent := r.AgentPID()
	r.share()
	lab.Must(t, syscall.Kill(agent, syscall.SIGKILL))
	if r.Run(nil, "input", "wait 1"); begun() != 1 {
		t.Errorf("one call began %d times", begun())
	}

	t.Log("It dies with the call begun, before any word of that has arrived")
	agent = r.AgentPID()
	r.share()
	command := r.Command(t.Context(), "input", "wait 5s")
	lab.Must(t, command.Start())
	lab.Eventually(t, "the call begins", func() bool { return begun() == 2 })
	lab.Must(t, syscall.Kill(agent, syscall.SIGKILL))
	if err := command.Wait(); err == nil || begun() != 2 {
		t.Errorf("two calls began %d times: %v", begun(), err)
	}

	t.Log("It lives, and the link breaks with its first word on the way")
	r.share()
	command = r.Command(t.Context(), "input", "wait 5s")
	lab.Must(t, command.Start())
	lab.Eventually(t, "the call begins", func() bool { return begun() == 3 })
	r.link.Cut()
	if err := command.Wait(); err == nil || begun() != 3 {
		t.Errorf("three calls began %d times: %v", begun(), err)
	}
}

func TestTheVirtualDeckStartsANewAgentForACommandThatADeadOneNeverHeard(t *testing.T) {
	t.Parallel()
	r := &rig{Computer: lab.NewComputer(t), t: t}
	r.link = r.PairThroughLink(r.StartVirtual())
	r.link.Reshape(lab.Shape{RoundTrip: 100 * time.Millisecond})
	agent := r.AgentPID()
	r.share()
	lab.Must(t, syscall.Kill(agent, syscall.SIGKILL))
	if r.Run(nil, "input", "wait 1"); r.AgentPID() == agent {
		t.Error("a dead agent answered")
	}
}

func TestASharerHoldsNothingOpenAndEndsWithItsPairing(t *testing.T) {
	r := paired(t)
	reader, writer, err := os.Pipe()
	lab.Must(t, err)
	command := r.Command(t.Context(), "status")
	command.Stdout, command.Stderr, command.ExtraFiles = writer, writer, []*os.File{writer}
	lab.Must(t, command.Run())
	writer.Close()
	lab.Must(t, reader.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.ReadAll(reader)
	lab.Must(t, err)

	process, err := procfs.NewProc(r.share())
	lab.Must(t, err)
	if folder, _ := process.Cwd(); folder != "/" {
		t.Errorf("it keeps %s in use", folder)
	}
	r.Run(nil, "unpair")
	r.AwaitNoSharer()
	r.wantError("not_paired", "logs")
}

func TestALongCommandHoldsUpNoOther(t *testing.T) {
	r := paired(t)
	lab.WriteFiles(t, r.Build, map[string]string{lab.GameProgram: "#!/bin/sh\necho ready\nexec sleep 600\n"})
	r.Run(nil, "send", "--launch")
	first := r.share()
	follow := r.Command(t.Context(), "logs", "-f")
	output, err := follow.StdoutPipe()
	lab.Must(t, err)
	lab.Must(t, follow.Start())
	defer func() { _ = follow.Process.Kill() }()
	_, err = output.Read(make([]byte, 1))
	lab.Must(t, err)
	lab.Eventually(t, "another sharer takes over", func() bool {
		r.Run(nil, "status")
		return len(r.Sharers()) == 2
	})
	lab.Must(t, follow.Process.Kill())
	lab.Eventually(t, "the first has left", func() bool { return !slices.Contains(r.Sharers(), first) })
}

func TestSharingCanBeTurnedOff(t *testing.T) {
	r := paired(t)
	r.Exports = []string{"DECKHAND_SHARE=off"}
	before := r.link.Connections()
	for range 3 {
		r.Run(nil, "status")
	}
	if logins := r.link.Connections() - before; logins != 3 || len(r.Sharers()) > 0 {
		t.Errorf("%d logins, and the sharers %v", logins, r.Sharers())
	}
}

func TestPairingFollowsAliasesAndJumps(t *testing.T) {
	t.Parallel()
	gate, deck, c := lab.StartSSHD(t), lab.StartSSHD(t), lab.NewComputer(t)
	toGate := lab.StartLink(t, gate.Addr, lab.Shape{})
	r := &rig{c, t, deck, toGate}
	entry := func(alias, address string, server *lab.SSHD) string {
		host, port, _ := net.SplitHostPort(address)
		return fmt.Sprintf("Host %s\r\n  hostname %s\r\n  Port=%s\r\n  User %s\r\n  IdentityFile \"%s\"\r\n", alias, host, port, server.User, server.KeyFile)
	}
	home := filepath.Dir(c.State)
	lab.WriteFiles(t, home, map[string]string{".ssh/config": "\ufeff" + entry("gate", toGate.Addr, gate) + entry("office", deck.Addr, deck) + "  ProxyJump gate\r\n"})
	c.Run(nil, "pair", "--ssh", "office")

	t.Log("The pairing holds the way")
	lab.WriteFiles(t, home, map[string]string{".ssh/config": "Host *\n  ProxyJump round\n"})
	r.share()
	before := toGate.Upstream()
	if c.Run(nil, "--deck", "office", "status"); toGate.Upstream() == before {
		t.Error("it did not go through the jump host")
	}
	r.wantError("usage", "pair", "--ssh", "me@round")
	gate.RestartWithNewHostKeys()
	r.AwaitNoSharer()
	r.wantError("host_key_changed", "status")
}
