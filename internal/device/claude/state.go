//go:build linux

package claude

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"deckhand/internal/api"
	"deckhand/internal/durable"
	"deckhand/internal/fault"
)

// format is the version of the stored status and of the supervisor's messages. A session outlives an update,
// so unlike the agent, a supervisor may be of another build than its caller.
const format = 1

// stateDir holds all that we write for Claude Code. Only its user can enter it.
type stateDir string

func stateIn(home string) stateDir {
	return stateDir(filepath.Join(home, api.DataFolder, "claude"))
}

func (d stateDir) path(name string) string { return filepath.Join(string(d), name) }

// binary is the session's own link to deckhand, which no update or housekeeping takes away.
func (d stateDir) binary() string { return d.path("bin/deckhand") }

// keepBinary links the running binary, so that the two share their pages, or else copies it.
func (d stateDir) keepBinary() error {
	const self = "/proc/self/exe"
	// If these two fail, so does what follows.
	_ = os.Remove(d.binary())
	_ = os.Mkdir(filepath.Dir(d.binary()), 0o700)
	if unix.Linkat(unix.AT_FDCWD, self, unix.AT_FDCWD, d.binary(), unix.AT_SYMLINK_FOLLOW) == nil {
		return nil
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return durable.WriteFile(d.binary(), program, 0o700)
}

// atSocket names the supervisor's socket through the open folder, as a socket's path may have only 107 bytes.
func atSocket[T any](d stateDir, use func(network, address string) (T, error)) (none T, err error) {
	folder, err := os.Open(string(d))
	if err != nil {
		return none, err
	}
	defer folder.Close()
	return use("unix", fmt.Sprintf("/proc/self/fd/%d/socket", folder.Fd()))
}

func (d stateDir) listen() (net.Listener, error) {
	_ = os.Remove(d.path("socket"))
	listener, err := atSocket(d, net.Listen)
	if err == nil {
		listener.(*net.UnixListener).SetUnlinkOnClose(false) // its path went through a descriptor that is now closed
	}
	return listener, err
}

// request is what a supervisor is asked, once on each connection. An empty one asks for the status.
type request struct {
	After  string      `json:"after,omitempty"` // wait for a revision other than this
	Answer *api.Answer `json:"answer,omitempty"`
	Stop   bool        `json:"stop,omitempty"`
}

// response is a supervisor's reply, and also the content of status.json.
type response struct {
	Version int              `json:"version"`
	Status  api.ClaudeStatus `json:"status"`
	Refusal *fault.Error     `json:"refusal,omitempty"`
}

func newRevision() string { return strconv.FormatInt(time.Now().UnixNano(), 36) }

// save does not wait for the disk, which a download can keep busy for seconds.
func (d stateDir) save(status api.ClaudeStatus) error {
	status.Account, status.Question = "", nil
	text, err := json.Marshal(response{Version: format, Status: status})
	if err = errors.Join(err, os.WriteFile(d.path("status.new"), text, 0o600)); err != nil {
		return err
	}
	return os.Rename(d.path("status.new"), d.path("status.json"))
}

// saved is how the last supervisor ended. A record that cannot be read is as good as none.
func (d stateDir) saved() api.ClaudeStatus {
	var last response
	text, _ := os.ReadFile(d.path("status.json"))
	if json.Unmarshal(text, &last) != nil || last.Version != format {
		return api.ClaudeStatus{State: api.Stopped, Revision: "0"}
	}
	if last.Status.Active { // it was killed, or the power went
		return interrupted(last.Status)
	}
	return last.Status
}

// interrupted is what becomes of work that something outside has ended.
func interrupted(was api.ClaudeStatus) api.ClaudeStatus {
	status := api.ClaudeStatus{
		State: api.Stopped, Revision: was.Revision + "-cut", Session: was.Session, Version: was.Version,
	}
	if linked(was) {
		return linkLost(status, lost("the session was cut off, as by a restart"), "")
	}
	return status
}

func lost(why string) *fault.Error {
	return fault.New(fault.ClaudeLinkLost, "%s", why).Fix("Resume it from the panel, or with `deckhand claude resume`.")
}
