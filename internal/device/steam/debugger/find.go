//go:build linux

// Package debugger is a client of the Chrome DevTools server inside Steam's interface.
//
// It connects only to a socket that /proc shows to be held by this user's Steam.
// Whatever else has the port is named, and never spoken to.
package debugger

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/prometheus/procfs"

	"deckhand/internal/api"
	"deckhand/internal/device/session"
	"deckhand/internal/device/steam"
	"deckhand/internal/fault"
)

const (
	defaultPort = 8080
	// Where SteamOS offers the usual port to the network, and the service that does.
	forwardedPort = 8081
	forwarder     = "steam-web-debug-portforward.service"
)

// Debugger is that of the Steam of the user whose home folder is Home.
type Debugger struct{ Home string }

// endpoint is a socket that Steam listens on, with the processes that held it when it was found.
type endpoint struct {
	listener
	browser browser
}

var endpoints sync.Map // the last that was found, by home

// address searches /proc, which takes most of a call's time, only if the last endpoint's processes no longer hold it.
func (d Debugger) address() (netip.AddrPort, error) {
	cached, _ := endpoints.Load(d.Home)
	if last, known := cached.(endpoint); known && slices.Contains(last.browser.files(), last.socket) {
		return last.AddrPort, nil
	}
	state := d.State()
	if state.Problem != nil {
		return state.Address, state.Problem
	}
	return state.Address, nil
}

// State looks at files and processes alone.
func (d Debugger) State() api.Debugger {
	client := steam.Locate(d.Home)
	state := api.Debugger{Enabled: exists(client.DebuggerFlag())}
	processes, listeners := session.Processes(), listening()
	b := d.browser(processes)
	sockets := b.files()
	hasInterface := len(b.processes) > 0
	var own, others []listener
	for _, l := range listeners {
		if slices.Contains(sockets, l.socket) && (b.port == 0 || b.port == l.Port()) {
			own = append(own, l)
		} else if hasInterface && l.Port() == cmp.Or(b.port, defaultPort) {
			others = append(others, l)
		}
	}
	switch {
	case len(own) > 0:
		state.State, state.Address = api.DebuggerListening, own[0].AddrPort
		endpoints.Store(d.Home, endpoint{own[0], b})
	case !client.Installed():
		state.State = api.DebuggerNoSteam
		state.Problem = fault.New(fault.SteamNotRunning, "Steam is not installed for this user on that machine").
			Fix("Install Steam and start it once, or choose another Deck.")
	case !hasInterface && !client.Running():
		state.State = api.DebuggerSteamDown
		state.Problem = fault.New(fault.SteamNotRunning,
			"Steam is not running on the Deck, so there is no interface to look into").
			Fix("Switch the Deck to Gaming Mode, or start Steam on its desktop. `deckhand doctor` and `deckhand steam logs` work without it.")
	case !state.Enabled && b.port == 0:
		state.State = api.DebuggerNotEnabled
		state.Problem = fault.New(fault.DebuggerOff, "Steam's debugger is not enabled").
			Fix("Run `deckhand steam debugger on`, and then restart Steam on the Deck.")
	case len(others) > 0:
		state.State = api.DebuggerPortTaken
		state.Problem = fault.New(fault.DebuggerPortTaken, "Steam's debugger cannot have port %d, because %s holds it",
			others[0].Port(), others[0].holder(processes)).
			Fix("Stop that program or give it another port, and then restart Steam on the Deck.")
	default:
		state.State = api.DebuggerNeedsRestart
		state.Problem = fault.New(fault.DebuggerOff, "Steam's debugger is enabled, but is not listening yet").
			Fix("If Steam has just started, try again in a few seconds. Otherwise restart it: it opens the debugger only when it starts.")
	}
	state.Exposed = exposure(state.Address, listeners, exists("/sys/fs/cgroup/system.slice/"+forwarder))
	return state
}

// browser is what draws Steam's interface.
type browser struct {
	processes []procfs.Proc
	port      uint16 // that it was told to debug on, if any
}

func (b browser) files() (all []string) {
	for _, process := range b.processes {
		open, _ := process.FileDescriptorTargets()
		all = append(all, open...)
	}
	return all
}

func (d Debugger) browser(processes []session.Process) (b browser) {
	homes := session.Homes(processes)
	portFlag := regexp.MustCompile(`--remote-debugging-port=(\d+)`)
	for _, process := range processes {
		if homes[process.PID] != d.Home {
			continue
		}
		argv, _ := process.CmdLine()
		line := strings.Join(argv, " ") // Chromium rewrites its own arguments as one string
		isHelper := process.Stat.Comm == "steamwebhelper" || strings.Contains(line, " -steampid=")
		if !isHelper || strings.Contains(line, " --type=") { // only the main process has no type
			continue
		}
		for _, match := range portFlag.FindAllStringSubmatch(line, -1) { // the last one counts
			number, _ := strconv.ParseUint(match[1], 10, 16)
			b.port = uint16(number)
		}
		b.processes = append(b.processes, process.Proc)
	}
	return b
}

// exposure says how other machines reach the debugger, or would if it listened.
func exposure(address netip.AddrPort, listeners []listener, forwarding bool) string {
	isForward := func(l listener) bool { return l.Port() == forwardedPort && !l.Addr().IsLoopback() }
	switch {
	case address.IsValid() && !address.Addr().IsLoopback():
		return fmt.Sprintf("it listens on %s", address)
	case forwarding:
		return fmt.Sprintf("%s is running, and offers it on port %d", forwarder, forwardedPort)
	case address.Port() == defaultPort && slices.ContainsFunc(listeners, isForward):
		return fmt.Sprintf("port %d, to which SteamOS forwards it, is open to the network", forwardedPort)
	}
	return ""
}

type listener struct {
	netip.AddrPort
	socket string // as a link in /proc/PID/fd names it
	uid    uint64
}

func listening() (all []listener) {
	const stateListen = 10
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return nil
	}
	v4, _ := proc.NetTCP()  //nolint:staticcheck // its successor is another module, and needs a kernel option
	v6, _ := proc.NetTCP6() //nolint:staticcheck // as above
	for _, row := range append(v4, v6...) {
		if ip, ok := netip.AddrFromSlice(row.LocalAddr); ok && row.St == stateListen {
			address := netip.AddrPortFrom(ip.Unmap(), uint16(row.LocalPort))
			all = append(all, listener{address, fmt.Sprintf("socket:[%d]", row.Inode), row.UID})
		}
	}
	return all
}

func (l listener) holder(processes []session.Process) string {
	for _, process := range slices.Backward(processes) {
		if open, _ := process.FileDescriptorTargets(); slices.Contains(open, l.socket) {
			return fmt.Sprintf("%s (pid %d)", process.Stat.Comm, process.PID)
		}
	}
	return fmt.Sprintf("a program of the user with uid %d", l.uid)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
