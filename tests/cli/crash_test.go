//go:build linux

package cli_test

import (
	"archive/zip"
	"bufio"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

// SIGABRT makes Go crash as a panic in a goroutine does, so the binary needs no way to ask for one.
func TestACrashOfTheAgentIsToldAndBundled(t *testing.T) {
	for name, config := range map[string][]string{"by the socket": nil, "by the shell": {"DisableForwarding yes"}} {
		t.Run(name, func(t *testing.T) {
			u := overSSH(t, config...)
			u.script("echo started; sleep 600")
			u.says("send", "--launch")
			interrupt := func(signal syscall.Signal, code fault.Code) string {
				agent := u.AgentPID()
				follow := u.Command(t.Context(), "--json", "logs", "-f")
				return u.failsAfterFirstLine(follow, code, func() { lab.Must(t, syscall.Kill(agent, signal)) })
			}
			crashed := interrupt(syscall.SIGABRT, fault.AgentFault)
			wantText(t, crashed, "agent on the Deck crashed", "SIGABRT", "doctor --bundle")
			killed := interrupt(syscall.SIGKILL, fault.Unreachable)
			wantText(t, killed, "the Deck still answers")
			wantNone(t, crashed+killed, "sleep")

			path := filepath.Join(t.TempDir(), "report.zip")
			_ = u.Command(t.Context(), "doctor", "--bundle", path).Run() // it may well find problems
			bundle, err := zip.OpenReader(path)
			lab.Must(t, err)
			defer bundle.Close()
			log, err := fs.ReadFile(bundle, "logs/deckhand-agent.txt")
			lab.Must(t, err)
			wantText(t, string(log), "the agent crashed", "SIGABRT", "agent.Run")
		})
	}
}

func (u *user) failsAfterFirstLine(command *exec.Cmd, code fault.Code, then func()) string {
	stdout, err := command.StdoutPipe()
	lab.Must(u.t, err)
	lab.Must(u.t, command.Start())
	output := bufio.NewReader(stdout)
	_, err = output.ReadString('\n')
	lab.Must(u.t, err)
	then()
	rest, err := io.ReadAll(output)
	lab.Must(u.t, err)
	return wantFailure(u.t, code, rest, command.Wait())
}
