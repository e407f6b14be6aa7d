//go:build linux

package cli_test

import (
	"bytes"
	"image/png"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"deckhand/internal/lab"
)

func wantExit(t *testing.T, command *exec.Cmd, want int) {
	t.Helper()
	_ = command.Wait() // the status is the result
	if got := command.ProcessState.ExitCode(); got != want {
		t.Errorf("%q ended with %v, want exit %d", command.Args[1:], command.ProcessState, want)
	}
}

func TestOutputThatIsLostIsExit2(t *testing.T) {
	u := newUser(t)
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	lab.Must(t, err)
	defer full.Close()
	reader, closed, err := os.Pipe()
	lab.Must(t, err)
	defer closed.Close()
	lab.Must(t, reader.Close())

	for _, line := range []string{"--help", "send --help", "--version", "guide", "games", "games --json", "ui --port 0"} {
		for _, stdout := range []*os.File{full, closed} {
			var said bytes.Buffer
			command := u.Command(t.Context(), strings.Fields(line)...)
			command.Stdout, command.Stderr = stdout, &said
			lab.Must(t, command.Start())
			wantExit(t, command, 2)
			if stdout == full {
				wantText(t, said.String(), "no space left")
			} else if said.Len() > 0 {
				t.Errorf("%s into a closed pipe said %q", line, &said)
			}
		}
	}

	server := u.Command(t.Context(), "mcp")
	server.Stdout = full
	requests, err := server.StdinPipe()
	lab.Must(t, err)
	lab.Must(t, server.Start())
	_, err = requests.Write([]byte(`{"jsonrpc":"2.0","id":1,"method":"ping"}` + "\n"))
	lab.Must(t, err)
	wantExit(t, server, 2)
}

// building starts a send, and returns once its build command runs. That ends when the project has a file "go-on".
func (u *user) building(command *exec.Cmd) (pid int) {
	u.script("sleep 600")
	u.game(map[string]any{"build": "grep SigIgn /proc/self/status >ignored; echo $$ >pid.new; mv pid.new pid; " +
		"until [ -e go-on ]; do sleep 0.05; done; touch build/*"})
	lab.Must(u.t, command.Start())
	lab.Eventually(u.t, "the build runs", func() bool {
		text, _ := os.ReadFile(filepath.Join(u.Project, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid != 0
	})
	return pid
}

func TestAClosedTerminalOrPipeEndsTheBuild(t *testing.T) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // or under nohup, the command would inherit its deafness
	for _, closed := range []string{"terminal", "pipe"} {
		t.Run(closed, func(t *testing.T) {
			u := overSSH(t)
			send := u.Command(t.Context(), "send")
			stdout, err := send.StdoutPipe()
			lab.Must(t, err)
			build := u.building(send)
			if closed == "pipe" {
				lab.Must(t, stdout.Close())
			} else {
				lab.Must(t, send.Process.Signal(syscall.SIGHUP))
				_ = send.Process.Signal(syscall.SIGHUP) // the shell passes its own on
			}
			wantExit(t, send, 2)
			if syscall.Kill(build, 0) == nil {
				_ = syscall.Kill(build, syscall.SIGKILL)
				t.Error("the build went on")
			}
			ignored, err := strconv.ParseUint(strings.Fields(read(t, filepath.Join(u.Project, "ignored")))[1], 16, 64)
			if err != nil || ignored&(1<<(syscall.SIGPIPE-1)) != 0 {
				t.Errorf("the build ignored the signals %x: %v", ignored, err)
			}
		})
	}
}

func TestNohupOutlivesTheTerminal(t *testing.T) {
	u := overSSH(t)
	send := u.Command(t.Context(), "send")
	send.Path = lab.Tool(t, "nohup")
	send.Args = append([]string{send.Path}, send.Args...)
	u.building(send)
	lab.Must(t, send.Process.Signal(syscall.SIGHUP))
	lab.WriteFiles(t, u.Project, map[string]string{"go-on": ""})
	wantExit(t, send, 0)
}

func TestAClosedPipeEndsWhatStreams(t *testing.T) {
	u := overSSH(t)
	u.script("echo ready; sleep 600")
	u.send("--launch")
	u.awaitLog("ready")
	for _, line := range []string{"logs -f", "shell yes", "send --watch --no-build"} {
		var said bytes.Buffer
		command := u.Command(t.Context(), strings.Fields(line)...)
		command.Stderr = &said
		stdout, err := command.StdoutPipe()
		lab.Must(t, err)
		lab.Must(t, command.Start())
		_, err = stdout.Read(make([]byte, 1))
		lab.Must(t, err)
		lab.Must(t, stdout.Close())
		_ = command.Wait() // its status depends on whether it had more to print
		if !command.ProcessState.Exited() || strings.Contains(said.String(), "Error") {
			t.Errorf("%s ended with %v, and said %q", line, command.ProcessState, &said)
		}
	}
	u.says("stop")
}

func TestNamesAndLogsSendNoEscapes(t *testing.T) {
	const name, dangerous = "A\x1b[2J\u009b\x7f\a\u202e\rB", "\x1b\u009b\x7f\a\u202e\r"
	u := overSSH(t)
	u.game(map[string]any{"name": name})
	u.script(`printf 'log\033c\302\233\rline\n'; sleep 600`)
	u.send()
	lab.WriteFiles(t, u.onDeck(""), map[string]string{name: "a save"})
	u.says("launch")
	u.awaitLog("line")
	for _, args := range [][]string{
		{"games"}, {"games", "--json"}, {"logs"}, {"logs", "--json"}, {"report", name + ".json"},
		{"play", name}, {"shell", "--deck", name}, {"remove"},
	} {
		out, _ := u.Command(t.Context(), args...).CombinedOutput()
		if len(out) == 0 || bytes.ContainsAny(out, dangerous) {
			t.Errorf("%q printed %q", args, out)
		}
	}

	if got := u.says("shell", `printf '\033[1m\377\r'`); got != "\x1b[1m\xff\r" {
		t.Errorf("shell printed %q", got)
	}
}

func TestAPictureReachesStdoutWhole(t *testing.T) {
	u := onVirtualDeck(t)
	picture, err := u.Command(t.Context(), "screenshot", "-").Output()
	lab.Must(t, err)
	_, err = png.Decode(bytes.NewReader(picture))
	lab.Must(t, err)
}
