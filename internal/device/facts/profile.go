//go:build linux

// Package facts gathers what is known of the machine, its session and its Steam. It changes nothing and judges nothing.
package facts

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"deckhand/internal/api"
	"deckhand/internal/device/frames"
	"deckhand/internal/device/steam"
)

// Profile describes the machine and the user with this home folder, from files alone.
func Profile(home string) api.Machine {
	hardware, isDeck, _ := frames.New(home, nil).Hardware()
	m := api.Machine{
		Model: hardware.Model, IsDeck: isDeck, CPU: hardware.CPU, Threads: runtime.NumCPU(), GPUs: gpus("/sys"),
		OS: hardware.OS, Kernel: textOf("/proc/sys/kernel/osrelease"),
		User: userName(), Home: home, Steam: steam.Locate(home).Survey(),
	}
	var system unix.Sysinfo_t
	if unix.Sysinfo(&system) == nil {
		m.Memory = int64(system.Totalram) * int64(system.Unit)
	}
	// SteamOS mounts its root writable, and makes the Btrfs subvolume read-only.
	m.ReadOnly = unix.Access("/usr", unix.W_OK) == unix.EROFS

	plugins, err := os.ReadDir(filepath.Join(home, "homebrew/plugins"))
	m.Decky = err == nil
	for _, entry := range plugins {
		var plugin, npm struct{ Name, Version string }
		folder := filepath.Join(home, "homebrew/plugins", entry.Name())
		if json.Unmarshal([]byte(textOf(folder+"/plugin.json")), &plugin) == nil {
			_ = json.Unmarshal([]byte(textOf(folder+"/package.json")), &npm)
			name := cmp.Or(plugin.Name, entry.Name())
			m.DeckyPlugins = append(m.DeckyPlugins, strings.TrimSpace(name+" "+npm.Version))
		}
	}
	return m
}

// Private gives what identifies the user with this home folder, and the token of their Steam.
func Private(home string) api.Private {
	host, _ := os.Hostname()
	words := append(steam.Locate(home).Private(), userName(), host, textOf("/etc/machine-id"))
	if account, err := user.Current(); err == nil {
		words = append(words, account.Username)
	}
	return api.Private{Home: home, Words: words}
}

func userName() string {
	if account, err := user.Current(); err == nil {
		return cmp.Or(os.Getenv("USER"), account.Username)
	}
	return os.Getenv("USER")
}

func gpus(sys string) (found []string) {
	names := map[string]string{
		"1002:163f": "AMD Van Gogh", "1002:1435": "AMD Sephiroth", "1002": "AMD", "10de": "NVIDIA", "8086": "Intel",
	}
	cards, _ := filepath.Glob(sys + "/class/drm/card[0-9]/device")
	for _, card := range cards {
		vendor := strings.TrimPrefix(textOf(card+"/vendor"), "0x")
		id := vendor + ":" + strings.TrimPrefix(textOf(card+"/device"), "0x")
		if driver, err := os.Readlink(card + "/driver"); err == nil && vendor != "" {
			name := cmp.Or(names[id], names[vendor], "other")
			found = append(found, fmt.Sprintf("%s (%s, %s)", name, id, filepath.Base(driver)))
		}
	}
	return found
}

func textOf(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}
