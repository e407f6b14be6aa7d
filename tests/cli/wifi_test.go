//go:build linux

package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

func TestWiFiPowerSavingIsChangedOnlyOnRequest(t *testing.T) {
	const flag = "--no-wifi-power-save"
	u := onVirtualDeck(t)
	radio := func() string { return u.says("shell", "--", "iw", "dev", "wlan0", "get", "power_save") }
	u.script("exit 0")
	u.send()
	wantText(t, u.doctor()["wifi"], "note", "is on", flag)
	wantText(t, radio(), "Power save: on")

	tools := filepath.Join(u.deckHome, ".virtual-deck/bin")
	helper := filepath.Join(tools, "steamos-disable-wireless-power-management")
	working := read(t, helper)
	for script, complaint := range map[string]string{"exit 0": "saving is on", "echo Not authorized >&2; exit 127": "Not authorized"} {
		lab.Must(t, os.WriteFile(helper, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
		wantText(t, u.fails(fault.Failed, "doctor", flag), complaint, "Settings > Developer")
	}

	lab.Must(t, os.WriteFile(helper, []byte(working), 0o700))
	wantText(t, u.doctor(flag)["wifi"], "now off", "To undo it", "iw dev wlan0 set power_save on")
	wantText(t, radio(), "Power save: off")
	wantText(t, u.doctor(flag)["wifi"], "off already")

	lab.Must(t, os.WriteFile(filepath.Join(tools, "iw"), []byte("#!/bin/sh\n"), 0o700))
	wantText(t, u.fails(fault.Unsupported, "doctor", flag), "no Wi-Fi")
}
