//go:build linux

package cli_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

func TestAWarmCommandRunsNoShell(t *testing.T) {
	log := filepath.Join(t.TempDir(), "commands")
	u := overSSH(t, `ForceCommand echo chatter from a start-up file; echo ran >>`+log+`; eval "$SSH_ORIGINAL_COMMAND"`)
	u.script("")
	before := read(t, log)
	u.send()
	agent := u.AgentPID()
	if read(t, log) != before {
		t.Error("a shell ran although the agent was up")
	}
	u.killAgent(agent)
	if u.AgentPID() == agent || read(t, log) == before {
		t.Error("the agent did not start again")
	}
}

// agents lists the processes that serve, as opposed to those that only join a login to one.
func (u *user) agents() []lab.Process {
	return slices.DeleteFunc(u.server.Processes(), func(p lab.Process) bool { return len(p.Argv) != 2 || p.Argv[1] != "agent" })
}

func (u *user) killAgent(pid int) {
	u.t.Helper()
	lab.Must(u.t, syscall.Kill(pid, syscall.SIGKILL))
	lab.Eventually(u.t, "the agent has gone", func() bool { return len(u.agents()) == 0 })
}

func TestWhereForwardingIsForbidden(t *testing.T) {
	u := overSSH(t, "DisableForwarding yes")
	u.script("")
	lab.WriteFiles(t, u.Build, map[string]string{"data": noise(1, 10<<20)})
	u.send()
	lab.Must(t, lab.CompareBuilds(t, u.Build, u.onDeck("")))
}

func TestADamagedAgentIsReplaced(t *testing.T) {
	u := overSSH(t)
	agent := u.agents()[0]
	u.killAgent(agent.PID)
	lab.Must(t, os.Remove(agent.Argv[0]))
	lab.Must(t, os.WriteFile(agent.Argv[0], nil, 0o700)) // as a power cut may leave it
	wantText(t, u.says("status"), "Copying deckhand's agent", "Games:  none")
}

func TestCINeedsOnlyItsEnvironment(t *testing.T) {
	u := overSSH(t)
	u.script("")
	lab.WriteFiles(t, u.Build, map[string]string{"data": noise(1, 5<<20)})
	u.send()
	lab.Must(t, os.RemoveAll(u.State))
	lab.WriteFiles(t, u.Build, map[string]string{"data": "x" + noise(1, 5<<20)})

	before := u.link.Upstream()
	command := u.Command(t.Context(), "send")
	command.Env = append(command.Env, "PATH=", "DECKHAND_SSH="+u.server.User+"@"+u.link.Addr,
		"DECKHAND_SSH_KEY="+read(t, u.server.KeyFile), "DECKHAND_SSH_HOST_KEY="+string(ssh.MarshalAuthorizedKey(u.server.HostKey)))
	if out, err := command.CombinedOutput(); err != nil || u.link.Upstream()-before > 300<<10 {
		t.Fatalf("%v, after %d bytes\n%s", err, u.link.Upstream()-before, out)
	}
	lab.Must(t, lab.CompareBuilds(t, u.Build, u.onDeck("")))
}

func TestLocalWithAnAwkwardHome(t *testing.T) {
	u := newUser(t)
	u.deckHome = filepath.Join(t.TempDir(), "it's $my "+strings.Repeat("long", 30))
	lab.Must(t, os.Mkdir(u.deckHome, 0o700))
	u.script("echo hello; sleep 600")
	local := func(args ...string) string {
		command := u.Command(context.Background(), append([]string{"--deck", "local"}, args...)...)
		command.Env = append(command.Env, "HOME="+u.deckHome, "XDG_RUNTIME_DIR="+u.deckHome)
		out, err := command.CombinedOutput()
		if err != nil {
			t.Errorf("%q: %v\n%s", args, err, out)
		}
		return string(out)
	}
	t.Cleanup(func() {
		var status struct{ Agent struct{ PID int } }
		if local("stop"); json.Unmarshal([]byte(local("status", "--json")), &status) == nil && status.Agent.PID > 0 {
			_ = syscall.Kill(status.Agent.PID, syscall.SIGTERM)
		}
	})
	local("send", "--launch")
	wantText(t, local("logs")+local("shell", "ls", "devkit-game")+local("status"), "hello", "Bench-argv.json", "Bench (running)")
}

func TestShellPassesOnItsStatus(t *testing.T) {
	u := overSSH(t)
	out, err := u.Command(t.Context(), "shell", "echo -n $HOME; exit 5").Output()
	if exit, _ := errors.AsType[*exec.ExitError](err); exit == nil || exit.ExitCode() != 5 || string(out) != u.deckHome {
		t.Errorf("%v, %q", err, out)
	}
}

func TestALaunchBeforeTheFirstSendLosesNoSave(t *testing.T) {
	u := overSSH(t)
	u.script("exec sleep 600")
	lab.WriteFiles(t, u.onDeck(""), map[string]string{".glitchless-run.sh": "#!/bin/sh", "stale.dll": "old"})
	lab.Must(t, os.WriteFile(u.onDeck(lab.GameProgram), []byte("#!/bin/sh\nexec sleep 500\n"), 0o755))
	lab.WriteFiles(t, u.deckHome, map[string]string{"devkit-game/Bench-argv.json": `["./.glitchless-run.sh"]`})
	time.Sleep(50 * time.Millisecond)
	lab.WriteFiles(t, u.onDeck(""), map[string]string{"save": "progress"})
	var launched struct{ Deck string }
	u.Run(&launched, "launch")
	u.send()
	lab.WriteFiles(t, u.Build, map[string]string{"save": "progress"})
	lab.Must(t, lab.CompareBuilds(t, u.Build, u.onDeck("")))
}

func TestWhatGlitchlessDeckSentIsTakenOver(t *testing.T) {
	u := overSSH(t)
	data := noise(1, 3<<20)
	lab.WriteFiles(t, u.onDeck(""), map[string]string{"data": data, "stale.dll": "old", ".glitchless-run.sh": "#!/bin/sh"})
	lab.WriteFiles(t, u.deckHome, map[string]string{"devkit-game/Bench-argv.json": `["./.glitchless-run.sh"]`})
	lab.WriteFiles(t, u.deckHome, map[string]string{".local/share/glitchless-deck/logs/Bench.log": "its last run\n"})
	lab.Must(t, os.Symlink("Bench", u.onDeck("")+"_measure"))
	time.Sleep(50 * time.Millisecond)
	lab.WriteFiles(t, u.onDeck(""), map[string]string{"save": "progress"})
	wantText(t, u.says("logs"), "its last run")

	u.script("")
	lab.WriteFiles(t, u.Build, map[string]string{"data": data + "more"})
	if moved := u.send(); moved.Sent > 300<<10 {
		t.Errorf("%+v", moved)
	}
	u.says("remove", "Bench_measure", "--yes")
	lab.WriteFiles(t, u.Build, map[string]string{"save": "progress"})
	lab.Must(t, lab.CompareBuilds(t, u.Build, u.onDeck("")))

	lab.Must(t, os.Symlink("Bench", u.onDeck("")+"_measure"))
	wantText(t, u.says("status", "--json"), `"login":true`, `"on_deck":["Bench"]`)
	u.says("remove")
	if left, _ := os.ReadDir(u.deckHome + "/devkit-game"); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestMistakesAreErrorsWithRemedies(t *testing.T) {
	u := newUser(t)
	u.fails(fault.Usage)
	wantText(t, u.fails(fault.Usage, "sned"), "send")
	u.fails(fault.Usage, "send", "--lunch")
	u.fails(fault.Usage, "logs", "--lines=-1")
	u.fails(fault.NotPaired, "send")

	address, _ := u.startVirtual("--pairing", "decline")
	u.fails(fault.PairingRefused, "pair", address)
	u.fails(fault.NotPaired, "send")

	address, _ = u.startVirtual()
	u.Run(nil, "pair", address)
	u.game(map[string]any{"folder": ".", "build": "touch ran"})
	u.fails(fault.BadBuild, "send")
	u.script("")
	u.game(map[string]any{"exclude": []string{"*.x86_64"}})
	wantText(t, u.fails(fault.BadBuild, "send"), "starts the game")
	u.game(map[string]any{"build": "echo 'error: no compiler'; exit 1"})
	wantText(t, u.fails(fault.BuildFailed, "send"), "no compiler")
	if _, err := os.Stat(u.onDeck("")); err == nil {
		t.Error("a refused build reached the Deck")
	}

	lab.WriteFiles(t, u.Build, map[string]string{"cafe\u0301 🎮": ""})
	wantText(t, u.says("send", "--no-build", "--transfer", "tar"), "decomposed")
	wantText(t, u.says("send", "--no-build"), "nothing changed")
	wantText(t, u.says("unpair"), "Unpaired virtual.")
	u.fails(fault.NotPaired, "send")
}
