//go:build linux

// Package wifi reads and turns off Wi-Fi power saving, which delays the Deck's answers.
package wifi

import (
	"cmp"
	"context"
	"os/exec"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
)

// SteamOS's helper takes no arguments, and gets its rights from polkit. Valve's devkit client runs it too.
const (
	helperName   = "steamos-disable-wireless-power-management"
	helperFolder = "/usr/bin/steamos-polkit-helpers/"
	helperLimit  = 15 * time.Second
)

// PowerSave asks the radios. It is on if any has it on.
func PowerSave(ctx context.Context) api.WiFi {
	found := api.WiFi{PowerSave: "unknown"}
	radios, _ := exec.CommandContext(ctx, "iw", "dev").Output()
	for line := range strings.Lines(string(radios)) {
		name, isRadio := strings.CutPrefix(strings.TrimSpace(line), "Interface ")
		if !isRadio {
			continue
		}
		out, _ := exec.CommandContext(ctx, "iw", "dev", name, "get", "power_save").Output()
		state, answered := strings.CutPrefix(strings.TrimSpace(string(out)), "Power save: ")
		if answered && found.PowerSave != "on" {
			found = api.WiFi{Interface: name, PowerSave: state}
		}
	}
	return found
}

// TurnOffPowerSave succeeds only if the radio then says that it is off.
func TurnOffPowerSave(ctx context.Context) (api.WiFi, error) {
	ctx, cancel := context.WithTimeout(ctx, helperLimit)
	defer cancel()
	before := PowerSave(ctx)
	switch before.PowerSave {
	case "off":
		return before, nil
	case "unknown":
		return before, fault.New(fault.Unsupported, "`iw` finds no Wi-Fi on that machine, so nothing was changed").
			Fix("Nothing, if it is on a cable. Otherwise turn its Wi-Fi on, or install iw.")
	}
	byHand := "Turn off Wi-Fi power management in the Deck's Settings > Developer, or run `sudo iw dev " +
		before.Interface + " set power_save off` there."
	helper, err := exec.LookPath(helperName)
	if err != nil {
		helper, err = exec.LookPath(helperFolder + helperName)
	}
	if err != nil {
		return before, fault.New(fault.Unsupported, "that machine lacks SteamOS's %s", helperName).Fix("%s", byHand)
	}
	command := exec.CommandContext(ctx, helper)
	command.WaitDelay = time.Second
	if said, err := command.CombinedOutput(); err != nil {
		reason := cmp.Or(strings.TrimSpace(string(said)), err.Error())
		return before, fault.New(fault.Failed, "%s failed: %.300q", helperName, reason).Fix("%s", byHand)
	}
	after := PowerSave(ctx)
	if after.PowerSave != "off" {
		return after, fault.New(fault.Failed, "%s ran, but Wi-Fi power saving is %s", helperName, after.PowerSave).
			Fix("%s", byHand)
	}
	after.Changed = true
	return after, nil
}
