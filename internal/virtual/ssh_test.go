//go:build linux

package virtual_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"deckhand/internal/lab"
	"deckhand/internal/virtual"
)

func TestCommandsBehaveAsUnderOpenSSH(t *testing.T) {
	t.Parallel()
	deck := start(t, virtual.Options{}).paired()

	var stdout, stderr bytes.Buffer
	data := make([]byte, 5<<20) // more than a channel's window
	_, _ = rand.Read(data)
	echo := deck.ssh("cat; echo problem >&2; exit 7")
	echo.Stdin, echo.Stdout, echo.Stderr = bytes.NewReader(data), &stdout, &stderr
	_ = echo.Run()
	if echo.ProcessState.ExitCode() != 7 || !bytes.Equal(stdout.Bytes(), data) || stderr.String() != "problem\n" {
		t.Errorf("got %v, %d bytes, %q", echo.ProcessState, stdout.Len(), &stderr)
	}

	if out := deck.run("(sleep 0.2; echo late) & echo early"); out != "early\nlate" {
		t.Errorf("got %q: the session must last while its output is open", out)
	}

	unread := deck.ssh("true")
	stdin, err := unread.StdinPipe()
	lab.Must(t, err)
	defer stdin.Close()
	lab.Must(t, unread.Run())

	endless := deck.ssh("yes")
	output, err := endless.StdoutPipe()
	lab.Must(t, err)
	lab.Must(t, endless.Start())
	lab.Must(t, output.Close())
	impatient := time.AfterFunc(time.Minute, func() { _ = endless.Process.Kill() })
	if _ = endless.Wait(); !impatient.Stop() {
		t.Error("a command whose output nobody reads did not end")
	}

	if deck.ssh("true", "-l", "root").Run() == nil {
		t.Error("another login name was let in")
	}
	lab.WriteFiles(t, deck.Home, map[string]string{".ssh/authorized_keys": "# " + keyLine(t) + "restrict " + keyLine(t)})
	if deck.ssh("true").Run() == nil {
		t.Error("a withdrawn key was let in")
	}
}

func TestSessionsHaveACleanEnvironment(t *testing.T) {
	t.Setenv("DISPLAY", ":4242")
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	deck := start(t, virtual.Options{}).paired()
	var names []string
	for variable := range strings.SplitSeq(deck.run(`tr '\0' '\n' </proc/$$/environ; true`), "\n") {
		name, _, _ := strings.Cut(variable, "=")
		names = append(names, name)
	}
	slices.Sort(names)
	if got, want := strings.Join(names, " "), "HOME HOSTNAME LOGNAME PATH SHELL USER XDG_RUNTIME_DIR"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := deck.run(`echo $PWD $HOME $(stat -c %a $XDG_RUNTIME_DIR)`), deck.Home+" "+deck.Home+" 700"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if deck.run("echo $XDG_RUNTIME_DIR") == os.Getenv("XDG_RUNTIME_DIR") {
		t.Error("the session has the caller's runtime folder")
	}
}

func TestTerminal(t *testing.T) {
	t.Parallel()
	deck := start(t, virtual.Options{}).paired()
	shell := deck.ssh("", "-tt")
	shell.Stdin = strings.NewReader("sleep 600 &\necho login$0; tty; seq 20000; exit 3\n")
	out, _ := shell.Output()
	wantText(t, string(out), "login-bash\r\n", "/dev/pts/", "\r\n20000\r\n")
	if shell.ProcessState.ExitCode() != 3 {
		t.Errorf("got %v", shell.ProcessState)
	}

	dropped := deck.ssh("echo $$ >pid; exec sleep 600", "-tt")
	lab.Must(t, dropped.Start())
	pid := number(t, deck.await("pid"))
	lab.Must(t, dropped.Process.Kill())
	_ = dropped.Wait()
	lab.Eventually(t, "the terminal is hung up", func() bool { return !alive(pid) })
}

// The OpenSSH client cannot be made to send these requests on cue.
func TestResizeSignalAndKeepalive(t *testing.T) {
	t.Parallel()
	deck := start(t, virtual.Options{}).paired()
	signer, err := ssh.NewSignerFromKey(clientKey())
	lab.Must(t, err)
	client, err := ssh.Dial("tcp", deck.Address, &ssh.ClientConfig{User: "deck", Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}, HostKeyCallback: ssh.InsecureIgnoreHostKey()})
	lab.Must(t, err)
	defer client.Close()
	_, _, err = client.SendRequest("keepalive@openssh.com", true, nil)
	lab.Must(t, err)

	session, err := client.NewSession()
	lab.Must(t, err)
	lab.Must(t, session.RequestPty("vt100", 24, 80, nil))
	lab.Must(t, session.Start("while :; do echo $TERM $(stty size) >>sizes; sleep 0.02; done"))
	wantText(t, deck.await("sizes"), "vt100 24 80")
	lab.Must(t, session.WindowChange(50, 132))
	lab.Eventually(t, "the size changes", func() bool { return strings.Contains(deck.read("sizes"), "50 132") })
	lab.Must(t, session.Signal(ssh.SIGTERM))
	if exit, ok := errors.AsType[*ssh.ExitError](session.Wait()); !ok || exit.Signal() != "TERM" {
		t.Errorf("got %v", exit)
	}
}

func TestForwardsToAUnixSocket(t *testing.T) {
	t.Parallel()
	deck := start(t, virtual.Options{}).paired()
	runtime := deck.run("echo $XDG_RUNTIME_DIR")
	near, far := filepath.Join(runtime, "near"), filepath.Join(runtime, "far")
	forward := deck.ssh("echo >ready; cat", "-L", near+":"+far)
	stdin, err := forward.StdinPipe()
	lab.Must(t, err)
	lab.Must(t, forward.Start())
	deck.await("ready")
	ask := func() string {
		conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: near})
		lab.Must(t, err)
		defer conn.Close()
		lab.Must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		_, _ = io.WriteString(conn, "hello")
		_ = conn.CloseWrite()
		answer, err := io.ReadAll(conn)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal("the channel stayed open")
		}
		return string(answer)
	}
	if answer := ask(); answer != "" {
		t.Errorf("a missing socket answered %q", answer)
	}

	listener, err := net.Listen("unix", far)
	lab.Must(t, err)
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			question, _ := io.ReadAll(conn) // answers only after the client's end of input
			_, _ = conn.Write(bytes.ToUpper(question))
			_ = conn.Close()
		}
	}()
	if answer := ask(); answer != "HELLO" {
		t.Errorf("got %q", answer)
	}
	lab.Must(t, stdin.Close())
	lab.Must(t, forward.Wait()) // ssh ends only when every channel has closed
}
