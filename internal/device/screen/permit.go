//go:build linux

package screen

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"deckhand/internal/durable"
)

// KWin gives screenshots only to a program that a desktop entry names. Each build
// of the agent has a path of its own, and two may run at once, so each has an entry.
const permitEntry = `[Desktop Entry]
Version=1.0
Type=Application
Name=deckhand
Comment=Lets deckhand take screenshots
NoDisplay=true
Exec=%s
X-KDE-DBUS-Restricted-Interfaces=` + kwinInterface + `
# For %q
`

func applications(home string) string { return filepath.Join(home, ".local/share/applications") }

// permit writes this program's entry, and removes those of programs that have gone.
func permit(home string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	_ = removePermits(home, func(program string) bool {
		_, err := os.Stat(program)
		return errors.Is(err, fs.ErrNotExist)
	})
	if err := os.MkdirAll(applications(home), 0o755); err != nil {
		return err
	}
	// KWin splits the command as Qt does, in which three quotes make one.
	command := `"` + strings.NewReplacer(`"`, `"""`, `\`, `\\`, "\n", `\n`).Replace(program) + `"`
	name := fmt.Sprintf("deckhand-screenshots-%016x.desktop", xxh3.HashString(program))
	entry := fmt.Appendf(nil, permitEntry, command, program)
	return durable.WriteFile(filepath.Join(applications(home), name), entry, 0o644)
}

// RemovePermits takes back what was written to get screenshots from KWin.
func RemovePermits(home string) error { return removePermits(home, func(string) bool { return true }) }

func removePermits(home string, unwanted func(program string) bool) (err error) {
	owner := regexp.MustCompile(`(?m)^# For (".*")$`)
	entries, _ := os.ReadDir(applications(home))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "deckhand-screenshots-") {
			continue
		}
		path := filepath.Join(applications(home), entry.Name())
		text, _ := os.ReadFile(path)
		if match := owner.FindSubmatch(text); match != nil {
			if program, _ := strconv.Unquote(string(match[1])); unwanted(program) {
				err = errors.Join(err, os.Remove(path))
			}
		}
	}
	return err
}
