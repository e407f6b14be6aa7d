//go:build linux

package input

import (
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/godbus/dbus/v5"

	"deckhand/internal/device/input/keysym"
	"deckhand/internal/device/service"
)

// parseKeymap reads the text of a compiled XKB keymap, which has a layout for each that the user can switch to.
func parseKeymap(text string) []layout {
	codes := map[string]uint16{}
	for _, match := range regexp.MustCompile(`<([^>]+)>\s*=\s*(\d+);`).FindAllStringSubmatch(text, -1) {
		code, _ := strconv.Atoi(match[2])
		codes[match[1]] = uint16(code - xkbOffset)
	}
	symbols := map[uint16][][]string{} // by key, group and level
	groups := 1
	lists := regexp.MustCompile(`(?:^|symbols\[\w+\]\s*=)\s*\[([^\]]*)\]`)
	for _, match := range regexp.MustCompile(`(?s)\bkey\s+<([^>]+)>\s*\{(.*?)\};`).FindAllStringSubmatch(text, -1) {
		key := codes[match[1]]
		for _, list := range lists.FindAllStringSubmatch(match[2], -1) {
			symbols[key] = append(symbols[key], strings.Split(list[1], ","))
		}
		groups = max(groups, len(symbols[key]))
	}
	layouts := make([]layout, groups)
	for group := range layouts {
		symbol := func(key uint16, level int) string {
			if lists := symbols[key]; len(lists) > 0 && level < len(lists[group%len(lists)]) {
				return strings.TrimSpace(lists[group%len(lists)][level])
			}
			return ""
		}
		var altGr uint16
		if name := symbol(keyAltGr, 0); name == "ISO_Level3_Shift" || name == "0xfe03" {
			altGr = keyAltGr
		}
		layouts[group] = newLayout(altGr, func(key uint16, level int) rune { return keysym.Named(symbol(key, level)) })
	}
	return layouts
}

// activeLayout asks which of several is in use. Without an answer, it has the characters on which they all agree.
func activeLayout(layouts []layout, ask func() (index int, known bool)) layout {
	if len(layouts) > 1 {
		if index, known := ask(); known && index < len(layouts) {
			return layouts[index]
		}
	}
	agreed := maps.Clone(layouts[0])
	for _, other := range layouts[1:] {
		maps.DeleteFunc(agreed, func(r rune, keys []uint16) bool { return !slices.Equal(keys, other[r]) })
	}
	return agreed
}

// kwinLayout asks KWin, as Wayland tells only the window that has the focus.
func kwinLayout() (index int, known bool) {
	ctx, cancel := context.WithTimeout(context.Background(), displayLimit)
	defer cancel()
	bus, err := dbus.Connect("unix:path="+filepath.Join(service.RuntimeDir(), "bus"), dbus.WithContext(ctx))
	if err != nil {
		return 0, false
	}
	defer bus.Close()
	var active uint32
	err = bus.Object("org.kde.keyboard", "/Layouts").
		CallWithContext(ctx, "org.kde.KeyboardLayouts.getLayout", dbus.FlagNoAutoStart).Store(&active)
	return int(active), err == nil
}
