//go:build linux

package steam

import (
	"strings"
	"time"

	"deckhand/internal/device/steam/vdf"
)

// SleepsAfter is how long Gaming Mode lets a Deck go without input before it puts it to sleep. 0 is never.
func (c Client) SleepsAfter(onBattery bool) time.Duration {
	key, byDefault := "IdleSuspendACSeconds", time.Hour
	if onBattery {
		key, byDefault = "IdleSuspendBatterySeconds", 15*time.Minute
	}
	// Where in the file Steam keeps it is not documented, so every key is looked at.
	queue := []vdf.Node{textVDF(c.path("config/config.vdf"))}
	for len(queue) > 0 {
		if strings.EqualFold(queue[0].Key, key) {
			return time.Duration(number(queue[0])) * time.Second
		}
		queue = append(queue[1:], queue[0].Children...)
	}
	return byDefault
}
