//go:build linux

package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/zeebo/xxh3"

	"deckhand/internal/api"
	"deckhand/internal/device/service"
	"deckhand/internal/fault"
)

// identity tells this agent from those of other builds and users.
type identity struct {
	home, build, socket string
}

func identify() (id identity, err error) {
	if id.home, err = os.UserHomeDir(); err != nil {
		return id, err
	}
	self, err := api.OpenSelf()
	if err != nil {
		return id, err
	}
	defer self.Close()
	if id.build, _, err = api.BuildID(self); err != nil {
		return id, err
	}
	id.socket, err = socketPath(id.home, id.build)
	return id, err
}

// socketPath finds a private folder in which the socket's path is short enough for ssh and the kernel.
func socketPath(home, build string) (string, error) {
	name := fmt.Sprintf("%08x-%s.sock", uint32(xxh3.HashString(home)), build)
	// Without the data folder, an agent started before the first send would choose another folder than later ones.
	_ = os.MkdirAll(filepath.Join(home, api.DataFolder), 0o700)
	for _, dir := range []string{
		filepath.Join(service.RuntimeDir(), "deckhand"),
		filepath.Join(home, api.DataFolder, "run"),
		fmt.Sprintf("/tmp/deckhand-%d", os.Getuid()),
	} {
		if path := filepath.Join(dir, name); len(path) < 100 && makePrivate(dir) {
			return path, nil
		}
	}
	return "", fault.New(fault.NoAgent, "the agent has no private folder for its socket").
		Fix("Make sure that /tmp/deckhand-%d, if it exists, is yours alone.", os.Getuid())
}

func makePrivate(dir string) bool {
	_ = os.Mkdir(dir, 0o700)
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && info.Mode().Perm() == 0o700 &&
		int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid()
}
