//go:build linux

package virtual_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"deckhand/internal/fault"
	"deckhand/internal/lab"
	"deckhand/internal/virtual"
)

// daemon leaves its session and its environment behind, and prints its pid.
const daemon = `setsid env -i sh -c 'exec sleep 600' </dev/null >/dev/null 2>&1 & echo $!`

func TestCloseEndsEverythingInsideAndNothingElse(t *testing.T) {
	t.Parallel()
	deck, other := start(t, virtual.Options{}).paired(), start(t, virtual.Options{}).paired()
	ours, theirs := number(t, deck.run(daemon)), number(t, other.run(daemon))
	runtime := deck.run("mkdir -p locked/in && chmod 500 locked && echo $XDG_RUNTIME_DIR")
	deck.addGame("Stubborn", `trap "" TERM HUP; echo $$ >~/pid; sleep 600`, "{}")
	deck.runGame("Stubborn")
	game := number(t, deck.await("pid"))
	if !alive(ours) || !alive(game) || deck.inside()["Xvfb"] == 0 {
		t.Fatalf("nothing to end: %v", deck.inside())
	}

	lab.Must(t, deck.Close())
	if left := deck.inside(); alive(ours) || alive(game) || len(left) > 0 {
		t.Errorf("still running: daemon %v, game %v, %v", alive(ours), alive(game), left)
	}
	if exists(deck.Home) || exists(runtime) {
		t.Errorf("%s or %s is left", deck.Home, runtime)
	}
	if !alive(theirs) || other.run("echo up") != "up" {
		t.Error("the other Deck was harmed")
	}
}

func TestDeckGoesWithAKilledCaller(t *testing.T) {
	lab.Needs(t, "Xvfb")
	if os.Getenv("BE_THE_CALLER") != "" {
		deck, err := virtual.Start(t.Context(), virtual.Options{})
		lab.Must(t, err)
		lab.Must(t, json.NewEncoder(os.Stdout).Encode(deck))
		<-deck.Done()
		return
	}
	t.Parallel()
	caller := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^"+t.Name()+"$")
	caller.Env = append(os.Environ(), "BE_THE_CALLER=1")
	stdout, err := caller.StdoutPipe()
	lab.Must(t, err)
	lab.Must(t, caller.Start())
	var started virtual.Deck
	lab.Must(t, json.NewDecoder(stdout).Decode(&started))
	deck := connect(t, &started).paired()
	pid, runtime := number(t, deck.run(daemon)), deck.run("echo $XDG_RUNTIME_DIR")

	lab.Must(t, caller.Process.Kill())
	_ = caller.Wait()
	lab.Eventually(t, "nothing is left", func() bool {
		return !alive(pid) && len(deck.inside()) == 0 && !exists(deck.Home) && !exists(runtime)
	})
}

func TestLosingTheScreenStopsTheDeck(t *testing.T) {
	lab.Needs(t, "Xvfb")
	t.Parallel()
	deck, err := virtual.Start(t.Context(), virtual.Options{})
	lab.Must(t, err)
	defer deck.Close()
	xvfb := connect(t, deck).inside()["Xvfb"]
	if xvfb == 0 {
		t.Fatal("no Xvfb")
	}
	lab.Must(t, syscall.Kill(xvfb, syscall.SIGTERM))
	<-deck.Done()
	wantFault(t, deck.Close(), fault.Failed)
	if exists(deck.Home) {
		t.Error("the home is left")
	}
}

func TestRestartKeepsPairingAndLibrary(t *testing.T) {
	t.Parallel()
	home := filepath.Join(t.TempDir(), "my deck")
	first := start(t, virtual.Options{Home: home}).paired()
	shortcut := first.addGame("Kept", "echo ran >~/ran", "{}")
	first.run("true") // pins the host key
	_, err := virtual.Start(t.Context(), virtual.Options{Home: home})
	wantFault(t, err, fault.Busy)
	lab.Must(t, first.Close())

	second := start(t, virtual.Options{Home: home})
	if second.Address != first.Address {
		t.Fatalf("moved from %s to %s", first.Address, second.Address)
	}
	lab.Must(t, first.ssh("true", "-oStrictHostKeyChecking=yes").Run())
	if again, found, err := second.steam.Shortcut("Kept"); again != shortcut || !found {
		t.Errorf("got %v, %v, want %v", again, err, shortcut)
	}
	second.runGame("Kept")
	second.await("ran")
	lab.Must(t, second.Close())

	third := start(t, virtual.Options{Home: home, Listen: first.Address, NoSteam: true})
	if !third.steam.Installed() || third.steam.Running() {
		t.Error("Steam should be installed and not running")
	}
	wantFault(t, third.steam.RunGame(t.Context(), "Kept"), fault.SteamNotRunning)
	first.run("true")
}

func TestRefusesRealHomes(t *testing.T) {
	lab.Needs(t, "Xvfb")
	own, link, withSteam := t.TempDir(), filepath.Join(t.TempDir(), "link"), t.TempDir()
	t.Setenv("HOME", own)
	lab.Must(t, os.Symlink(own, link))
	lab.WriteFiles(t, withSteam, map[string]string{".local/share/Steam/config/loginusers.vdf": "mine"})
	for home, entries := range map[string]int{own: 0, link: 0, withSteam: 1} {
		_, err := virtual.Start(t.Context(), virtual.Options{Home: home})
		wantFault(t, err, fault.Usage)
		if after, _ := os.ReadDir(home); len(after) != entries {
			t.Errorf("%s now holds %v", home, after)
		}
	}
}

func TestFailedStartLeavesNothing(t *testing.T) {
	taken := start(t, virtual.Options{}).Address
	file := filepath.Join(t.TempDir(), "file")
	lab.Must(t, os.WriteFile(file, nil, 0o644))
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)

	for options, code := range map[virtual.Options]fault.Code{
		{Listen: taken}:       fault.Busy,
		{Listen: "nonsense"}:  fault.Usage,
		{Pairing: "perhaps"}:  fault.Usage,
		{Home: file + "/sub"}: fault.Usage,
	} {
		_, err := virtual.Start(t.Context(), options)
		wantFault(t, err, code)
	}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := virtual.Start(cancelled, virtual.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}

	t.Setenv("PATH", t.TempDir())
	_, err := virtual.Start(t.Context(), virtual.Options{})
	wantFault(t, err, fault.MissingTool)
	wantText(t, fault.From(err).Remedy, "apt-get install xvfb")

	left, _ := os.ReadDir(temp)
	if len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// asAnotherUser needs root, or sudo without a password.
func asAnotherUser(t *testing.T, argv ...string) *exec.Cmd {
	argv = slices.Concat([]string{lab.Tool(t, "setpriv"), "--reuid=64999", "--regid=64999", "--clear-groups"}, argv)
	if os.Geteuid() != 0 {
		argv = slices.Concat([]string{lab.Tool(t, "sudo"), "-n"}, argv)
	}
	command := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	command.Dir = "/"
	return command
}

func TestServesOnlyItsOwnUser(t *testing.T) {
	t.Parallel()
	deck := start(t, virtual.Options{})
	const talk = `trap "" PIPE; exec 3<>"/dev/tcp/${1/://}" && echo connected && printf "$2" >&3; head -c 7 <&3 2>/dev/null; true`
	for greeting, answer := range map[string]string{`GET /login-name HTTP/1.0\r\n\r\n`: "HTTP/1.", `SSH-2.0-test\r\n`: "SSH-2.0"} {
		argv := []string{lab.Tool(t, "bash"), "-c", talk, "talk", deck.Address, greeting}
		if out, err := exec.Command(argv[0], argv[1:]...).Output(); string(out) != "connected\n"+answer {
			t.Errorf("its own user got %q, %v", out, err)
		}
		if out, err := asAnotherUser(t, argv...).Output(); string(out) != "connected\n" {
			t.Errorf("another user got %q, %v", out, err)
		}
	}

	out, err := asAnotherUser(t, "env", "XAUTHORITY=/dev/null", lab.Tool(t, "xprop"), "-root", "-display", deck.Display).CombinedOutput()
	if err == nil {
		t.Error("another user opened the display")
	}
	wantText(t, string(out), "unable to open display")
}
