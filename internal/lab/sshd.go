//go:build linux

package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"
	"golang.org/x/crypto/ssh"
)

// SSHD is real OpenSSH on a loopback port, serving the current user with a temporary home.
//
// We hold the port and start one sshd for each connection, as a socket-activated
// server does, so the port is never lost to another test and every process is known.
type SSHD struct {
	Addr    string
	User    string
	Home    string
	KeyFile string        // a private key listed in Home/.ssh/authorized_keys
	HostKey ssh.PublicKey // the ed25519 one; there are ecdsa and rsa keys too

	tb      testing.TB
	dir     string
	program string

	mu      sync.Mutex
	servers map[int]bool // by process group
}

const sshdConfig = `HostKey %[1]s/host_ed25519
HostKey %[1]s/host_ecdsa
HostKey %[1]s/host_rsa
AuthorizedKeysFile %[1]s/home/.ssh/authorized_keys
SetEnv HOME=%[1]s/home XDG_RUNTIME_DIR=%[1]s/run
ForceCommand exec /bin/sh %[1]s/login
AuthenticationMethods publickey
StrictModes no
UsePAM no
PermitUserRC no
PrintMotd no
PrintLastLog no
`

// sshd starts a session in the account's real home, whatever HOME says.
const sshdLogin = `cd "$HOME" || exit
exec /bin/sh -c "${SSH_ORIGINAL_COMMAND:-exec /bin/sh}"
`

// StartSSHD serves until the test ends. Extra configuration lines override ours.
func StartSSHD(tb testing.TB, extraConfigLines ...string) *SSHD {
	tb.Helper()
	program := Tool(tb, "sshd")
	account, err := user.Current()
	Must(tb, err)
	if os.Geteuid() == 0 {
		Must(tb, os.MkdirAll("/run/sshd", 0o755)) // root's sshd insists on its privilege separation folder
	}
	dir, err := os.MkdirTemp("", "sshd") // tb.TempDir is too long for a socket's path
	Must(tb, err)
	tb.Cleanup(func() { Must(tb, os.RemoveAll(dir)) })

	s := &SSHD{
		User: account.Username, Home: filepath.Join(dir, "home"), KeyFile: filepath.Join(dir, "client_key"),
		tb: tb, dir: dir, program: program, servers: map[int]bool{},
	}
	Must(tb, os.Mkdir(filepath.Join(dir, "run"), 0o700))
	WriteFiles(tb, dir, map[string]string{
		"config":                    strings.Join(extraConfigLines, "\n") + "\n" + fmt.Sprintf(sshdConfig, dir),
		"login":                     sshdLogin,
		"home/.ssh/authorized_keys": string(ssh.MarshalAuthorizedKey(NewKey(tb, s.KeyFile))),
	})
	s.makeHostKeys()
	if out, err := exec.Command(s.program, "-t", "-f", filepath.Join(dir, "config")).CombinedOutput(); err != nil {
		tb.Fatalf("sshd refuses its configuration: %v\n%s", err, out)
	}

	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	Must(tb, err)
	s.Addr = listener.Addr().String()
	var accepting sync.WaitGroup
	accepting.Go(func() { s.accept(listener) })
	tb.Cleanup(func() {
		listener.Close()
		accepting.Wait()
		s.disconnect()
		s.KillProcesses()
		if log, _ := os.ReadFile(filepath.Join(dir, "log")); tb.Failed() {
			tb.Logf("the end of sshd's log:\n%s", log[max(0, len(log)-1000):])
		}
	})
	return s
}

// RestartWithNewHostKeys drops every connection and answers as another machine, on the same port.
func (s *SSHD) RestartWithNewHostKeys() {
	s.tb.Helper()
	s.disconnect()
	s.makeHostKeys()
}

// Process is a live process that was started through an SSHD.
type Process struct {
	PID  int
	Argv []string
}

// Processes lists everything whose HOME is this server's, which finds daemons too.
func (s *SSHD) Processes() []Process {
	s.tb.Helper()
	all, err := procfs.AllProcs()
	Must(s.tb, err)
	var ours []Process
	for _, process := range all {
		environment, _ := process.Environ() // unreadable when it has ended or is another user's
		if !slices.Contains(environment, "HOME="+s.Home) || process.PID == os.Getpid() {
			continue
		}
		if argv, _ := process.CmdLine(); len(argv) > 0 {
			ours = append(ours, Process{process.PID, argv})
		}
	}
	return ours
}

// KillProcesses ends everything that Processes lists.
func (s *SSHD) KillProcesses() {
	s.tb.Helper()
	Eventually(s.tb, "everything started through sshd has ended", func() bool {
		left := s.Processes()
		for _, process := range left {
			_ = syscall.Kill(process.PID, syscall.SIGKILL)
		}
		return len(left) == 0
	})
}

func (s *SSHD) accept(listener *net.TCPListener) {
	for {
		conn, err := listener.AcceptTCP()
		if err != nil {
			return
		}
		if err := s.serve(conn); err != nil {
			s.tb.Errorf("starting sshd: %v", err)
		}
	}
}

func (s *SSHD) serve(conn *net.TCPConn) error {
	defer conn.Close()
	// Go turns Nagle's algorithm off; leave that choice to sshd, as on a real machine.
	if err := conn.SetNoDelay(false); err != nil {
		return err
	}
	socket, err := conn.File()
	if err != nil {
		return err
	}
	defer socket.Close()

	server := exec.Command(s.program, "-i", "-f", filepath.Join(s.dir, "config"), "-E", filepath.Join(s.dir, "log"))
	server.Stdin, server.Stdout = socket, socket
	server.Env = []string{}
	server.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := server.Start(); err != nil {
		return err
	}
	s.servers[server.Process.Pid] = true
	go func() {
		_ = server.Wait()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.servers, server.Process.Pid)
	}()
	return nil
}

func (s *SSHD) disconnect() {
	Eventually(s.tb, "sshd has ended", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		for group := range s.servers {
			_ = syscall.Kill(-group, syscall.SIGKILL)
		}
		return len(s.servers) == 0
	})
}

func (s *SSHD) makeHostKeys() {
	ecdsaKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Must(s.tb, err)
	rsaKey, err := rsa.GenerateKey(rand.Reader, 2048)
	Must(s.tb, err)
	writeKey(s.tb, filepath.Join(s.dir, "host_ecdsa"), ecdsaKey)
	writeKey(s.tb, filepath.Join(s.dir, "host_rsa"), rsaKey)
	s.HostKey = NewKey(s.tb, filepath.Join(s.dir, "host_ed25519"))
}
