//go:build linux

package virtual

import (
	"path/filepath"

	"deckhand/internal/durable"
)

// toolsFolder comes first in the Deck's PATH, so that nothing inside reaches this machine's own radio by these names.
func toolsFolder(home string) string { return filepath.Join(home, stateFolder, "bin") }

// wifiTools stand in for iw and for SteamOS's polkit helper. The radio is a file in the runtime folder,
// so power saving is on again after a restart.
var wifiTools = map[string]string{
	"iw": `#!/bin/sh
case "$*" in
dev) printf 'phy#0\n\tInterface wlan0\n\t\ttype managed\n' ;;
"dev wlan0 get power_save") echo "Power save: $(cat "$XDG_RUNTIME_DIR/wlan0-power-save" 2>/dev/null || echo on)" ;;
*) echo "command failed: Operation not permitted (-1)" >&2; exit 255 ;;
esac
`,
	"steamos-disable-wireless-power-management": `#!/bin/sh
echo off >"$XDG_RUNTIME_DIR/wlan0-power-save"
`,
}

func installWiFi(home string) error {
	for name, script := range wifiTools {
		if err := durable.WriteFile(filepath.Join(toolsFolder(home), name), []byte(script), 0o700); err != nil {
			return err
		}
	}
	return nil
}
