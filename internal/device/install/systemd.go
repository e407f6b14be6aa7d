//go:build linux

package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/service"
	"deckhand/internal/fault"
	"deckhand/internal/pause"
	"deckhand/internal/proc"
)

func systemctl(ctx context.Context, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "systemctl", append([]string{"--user"}, args...)...)
	command.Env = append(os.Environ(), "XDG_RUNTIME_DIR="+service.RuntimeDir())
	var complaint strings.Builder
	command.Stderr = &complaint
	out, err := command.Output()
	killed := command.ProcessState != nil && !command.ProcessState.Exited()
	if killed && !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return "", api.Lost() // we are the service that it stopped, and it was ended with us
	} else if err != nil {
		reason := cmp.Or(strings.TrimSpace(complaint.String()), err.Error())
		return "", fault.New(fault.Failed, "`systemctl --user %s` failed: %s", args[0], reason).
			Fix("See what `systemctl --user status %s` says on that machine.", unitName)
	}
	return string(out), nil
}

// unit is the properties that systemd gives for one.
type unit map[string]string

func (u unit) enabled() bool { return strings.HasPrefix(u["UnitFileState"], "enabled") }

// stale reports whether its file has changed since systemd read it.
func (u unit) stale() bool { return u["NeedDaemonReload"] == "yes" }

func (u unit) pid() int {
	pid, _ := strconv.Atoi(u["MainPID"])
	return pid
}

// runs reports whether the process is this very file, and not one that has been replaced.
func (u unit) runs(program string) bool {
	running, errRunning := os.Stat(fmt.Sprintf("/proc/%d/exe", u.pid()))
	file, errFile := os.Stat(program)
	return errRunning == nil && errFile == nil && os.SameFile(running, file)
}

func showUnit(ctx context.Context, name string) (unit, error) {
	if _, err := os.Stat(filepath.Join(service.RuntimeDir(), "systemd/private")); err != nil {
		return nil, fault.New(fault.Unsupported, "setup makes a systemd user service, and this user has no systemd running").
			Fix("Only ElfDeckAI's FIFOs need setup. To serve them without it, keep `deckhand agent --fifos` running on that machine.")
	}
	out, err := systemctl(ctx, "show", "--property=UnitFileState,MainPID,NeedDaemonReload", name)
	properties := unit{}
	for line := range strings.FieldsSeq(out) {
		key, value, _ := strings.Cut(line, "=")
		properties[key] = value
	}
	return properties, err
}

// awaitService waits until the service reads three FIFOs, and the kernel lists the three devices.
func awaitService(ctx context.Context) (devices, fifos []string, err error) {
	ours, err := showUnit(ctx, unitName)
	if err != nil {
		return nil, nil, err
	}
	problem := "has not made its devices and FIFOs"
	for ctx.Err() == nil {
		open := proc.OpenFiles(ours.pid())
		if len(open) == 0 {
			problem = "ended as soon as it started"
			break
		}
		if devices, fifos := elfDevices(), namedPipes(open); len(fifos) >= 3 && len(devices) == 3 {
			return devices, fifos, nil
		}
		_ = pause.For(ctx, 20*time.Millisecond)
	}
	return nil, nil, fault.New(fault.InputFailed, "%s %s", unitName, problem).
		Fix("See why with `journalctl --user -u %s` on that machine. If ElfDeckAI's daemons were started by hand, stop them.", unitName)
}

// elfDevices looks where ElfDeckAI's scripts do, and gives the first name for each.
func elfDevices() (names []string) {
	list, _ := os.ReadFile("/proc/bus/input/devices")
	for _, word := range []string{"ElfKey", "ElfPad", "ElfMouse"} {
		if match := regexp.MustCompile(`N: Name="(.*` + word + `.*)"`).FindSubmatch(list); match != nil {
			names = append(names, string(match[1]))
		}
	}
	return names
}

func namedPipes(open map[int]string) (paths []string) {
	for _, path := range open {
		if info, err := os.Stat(path); err == nil && filepath.IsAbs(path) && info.Mode().Type() == os.ModeNamedPipe {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
