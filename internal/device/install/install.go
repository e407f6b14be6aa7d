//go:build linux

// Package install gives the user a deckhand of their own, and a systemd service that serves ElfDeckAI's FIFOs.
package install

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/input"
	"deckhand/internal/fault"
	"deckhand/internal/progress"
)

const limit = 2 * time.Minute

// Place is where the two files go.
type Place struct{ binary, unit string }

// In is the place in a home folder.
func In(home string) Place {
	return Place{filepath.Join(home, ".local/bin/deckhand"), filepath.Join(home, ".config/systemd/user", unitName)}
}

// Install changes nothing unless all that it needs is there, and then only what differs.
func (p Place) Install(ctx context.Context, report progress.Func) (api.Installation, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	result := api.Installation{Binary: p.binary, Service: unitName}
	if err := checkMachine(ctx); err != nil {
		return result, err
	}
	service, err := showUnit(ctx, unitName)
	if err != nil {
		return result, err
	}
	changed, err := p.write(report)
	if err != nil {
		return result, err
	}
	result.Changed = changed || !service.enabled() || service.stale() || !service.runs(p.binary)
	if result.Changed {
		report.Stepf("Starting %s", unitName)
		if _, err := systemctl(ctx, "enable", unitName); err != nil { // this reloads too
			return result, err
		}
		_, _ = systemctl(ctx, "reset-failed", unitName) // forgets earlier failures, if there were any
		if _, err := systemctl(ctx, "restart", unitName); err != nil {
			return result, err
		}
	}
	report.Stepf("Checking the devices")
	result.Devices, result.FIFOs, err = awaitService(ctx)
	return result, err
}

// checkMachine says what would stand in the service's way.
func checkMachine(ctx context.Context) error {
	var rivals []string
	for _, name := range []string{"elfkey.service", "elfpad.service", "elfmouse.service"} {
		elf, err := showUnit(ctx, name)
		if err != nil {
			return err
		}
		if elf.enabled() || elf.pid() != 0 {
			rivals = append(rivals, name)
		}
	}
	if rivals == nil {
		return input.CheckUinput("the service")
	}
	return fault.New(fault.Busy, "ElfDeckAI's own services would serve the same FIFOs: %s", strings.Join(rivals, ", ")).
		Fix("On the Deck, run `systemctl --user disable --now %s`, then run setup again. Your scripts need no change.",
			strings.Join(rivals, " "))
}

// Remove deletes what Install wrote. It stops the service first: if we are that service, the host calls again.
func (p Place) Remove(ctx context.Context, report progress.Func) (api.Removal, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var result api.Removal
	record, err := p.readUnit()
	if err != nil {
		return result, err
	}
	info, err := os.Lstat(p.binary)
	files := []string{p.unit}
	if err == nil && record.ownsBinary && info.Mode().IsRegular() && isDeckhand(p.binary) {
		files = []string{p.binary, p.unit} // the unit goes last, as it is the record of the rest
	} else if err == nil {
		result.Kept = []string{p.binary}
	}
	if record.text == "" {
		return result, nil
	}
	report.Stepf("Stopping %s", unitName)
	if _, err := systemctl(ctx, "disable", "--now", unitName); err != nil {
		return result, err
	}
	for _, file := range files {
		if err := os.Remove(file); err != nil && !errors.Is(err, os.ErrNotExist) {
			return result, err
		}
		result.Removed = append(result.Removed, file)
	}
	_, err = systemctl(ctx, "daemon-reload")
	return result, err
}
