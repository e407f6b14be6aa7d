//go:build linux

package session

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"deckhand/internal/device/service"
	"deckhand/internal/proc"
)

// What a program needs in order to open a window in a session.
var variables = []string{
	"DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "GAMESCOPE_WAYLAND_DISPLAY", "HOME",
	"XDG_RUNTIME_DIR", "XDG_SESSION_TYPE", "XDG_CURRENT_DESKTOP", "DBUS_SESSION_BUS_ADDRESS",
}

// result is a search's, with what would change if a display came or went.
type result struct {
	home      string
	env       Env
	pid       int      // of the process that env is from
	sockets   [2]int64 // when the folders of the displays' sockets last changed
	checked   time.Time
	processes proc.Scanner
	newestPID string // the last that the kernel had given out
}

var last struct {
	sync.Mutex
	result
}

// Find returns the variables of the session in which the user with this home last started
// a program, or nil if no display of theirs answers. While nothing has changed it costs three stats.
func Find(home string) Env {
	last.Lock()
	defer last.Unlock()
	now := result{home: home, checked: time.Now()}
	for i, folder := range []string{"/tmp/.X11-unix", service.RuntimeDir()} {
		if info, err := os.Stat(folder); err == nil {
			now.sockets[i] = info.ModTime().UnixNano()
		}
	}
	same := last.env != nil && last.home == home && last.sockets == now.sockets
	if !same || syscall.Kill(last.pid, 0) != nil || last.outdated() {
		now.processes.New()
		now.env, now.pid = search(home)
		last.result = now
	}
	return slices.Clone(last.env)
}

// outdated looks, once a second, for a new program on another display: a new session's
// first may start some time after its socket appears. Reading every process would take milliseconds.
func (r *result) outdated() bool {
	if time.Since(r.checked) < time.Second {
		return false
	}
	r.checked = time.Now()
	load, _ := os.ReadFile("/proc/loadavg")
	newest := string(load[bytes.LastIndexByte(load, ' ')+1:])
	if newest == r.newestPID && newest != "" {
		return false
	}
	r.newestPID = newest
	for _, pid := range r.processes.New() {
		env := envOf(pid)
		for _, key := range []string{"DISPLAY", "WAYLAND_DISPLAY", "GAMESCOPE_WAYLAND_DISPLAY"} {
			if env.Get("HOME") == r.home && env.Get(key) != "" && env.Get(key) != r.env.Get(key) {
				return true
			}
		}
	}
	return false
}

func search(home string) (env Env, pid int) {
	known := map[string]bool{"": false}
	answers := func(socket string) bool {
		if _, tried := known[socket]; !tried {
			known[socket] = Server(socket) != 0
		}
		return known[socket]
	}
	var self Process
	var members []Process // of the newest session
	processes := Processes()
	for _, p := range processes {
		switch {
		case p.PID == os.Getpid():
			self = p // it has the display of whoever started it, which says nothing of where the user is now
		case p.Env.Get("HOME") != home, len(members) > 0 && !p.Env.sharesDisplay(members[0].Env):
		case slices.ContainsFunc(p.Env.sockets(), answers):
			members = append(members, p)
		}
	}
	if len(members) > 0 {
		best := slices.MaxFunc(members, func(a, b Process) int { return a.Env.completeness() - b.Env.completeness() })
		return best.Env.only(variables), best.PID
	}
	if slices.ContainsFunc(self.Env.sockets(), answers) {
		return self.Env.only(variables), self.PID
	}
	return emptyDisplay(home, processes)
}

func (e Env) sockets() []string {
	return []string{e.WaylandSocket("WAYLAND_DISPLAY"), e.Display().Socket()}
}

func (e Env) sharesDisplay(other Env) bool {
	return slices.ContainsFunc(e.sockets(), func(socket string) bool {
		return socket != "" && slices.Contains(other.sockets(), socket)
	})
}

// completeness says how well a program describes its session. One in a container names files that exist
// only there, and one started by hand with DISPLAY alone does not know the compositor.
func (e Env) completeness() (score int) {
	bus, _, _ := strings.Cut(strings.TrimPrefix(e.Get("DBUS_SESSION_BUS_ADDRESS"), "unix:path="), ",")
	if !slices.ContainsFunc([]string{e.Get("XAUTHORITY"), bus}, func(path string) bool {
		return filepath.IsAbs(path) && syscall.Access(path, 0) != nil
	}) {
		score++
	}
	if e.Get("WAYLAND_DISPLAY")+e.Get("GAMESCOPE_WAYLAND_DISPLAY") != "" {
		score += 2
	}
	return score
}

// emptyDisplay finds a display on which no program runs yet, by its server's home.
func emptyDisplay(home string, processes []Process) (env Env, pid int) {
	waylands, _ := filepath.Glob(filepath.Join(service.RuntimeDir(), "wayland-*[0-9]"))
	for _, socket := range waylands {
		server := Server(socket)
		if env := envOf(server); env.Get("HOME") == home {
			env = env.only([]string{"HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"})
			return append(env, "WAYLAND_DISPLAY="+socket), server
		}
	}
	for _, p := range processes {
		if p.Env.Get("HOME") != home || !slices.Contains([]string{"Xvfb", "Xorg", "Xvnc", "Xephyr"}, p.Stat.Comm) {
			continue
		}
		env := Env{"HOME=" + home}
		argv, _ := p.CmdLine()
		if i := slices.Index(argv, "-auth"); i >= 0 && i+1 < len(argv) {
			env = append(env, "XAUTHORITY="+argv[i+1])
		}
		if number := displayNumber(p.Proc); number != "" {
			return append(env, "DISPLAY=:"+number), p.PID
		}
	}
	return nil, 0
}

// displayNumber is that of an X server, found without connecting to any other.
func displayNumber(server procfs.Proc) string {
	system, err := procfs.NewDefaultFS()
	if err != nil {
		return ""
	}
	sockets, err := system.NetUNIX()
	if err != nil {
		return ""
	}
	open, _ := server.FileDescriptorTargets()
	for _, socket := range sockets.Rows {
		number, isX := strings.CutPrefix(socket.Path, "/tmp/.X11-unix/X")
		if isX && slices.Contains(open, fmt.Sprintf("socket:[%d]", socket.Inode)) {
			return number
		}
	}
	return ""
}

// Server is the process that listens on a socket: 0 if none does, and -1 if it is hidden from us.
func Server(socket string) int {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return 0
	}
	defer conn.Close()
	var pid int
	if raw, err := conn.(*net.UnixConn).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if peer, err := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
				pid = int(peer.Pid)
			}
		})
	}
	return cmp.Or(pid, -1)
}

func (e Env) only(keys []string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(keys, key)
	})
}
