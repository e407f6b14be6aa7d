package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"deckhand/internal/fault"
	"deckhand/internal/host/store"
)

// Settings is what the panel remembers. It is kept with deckhand's state, which outlasts a plugin update.
type Settings struct {
	Folder     string `json:"folder"`
	Model      string `json:"model"`
	Effort     string `json:"effort"`
	SidebarTab bool   `json:"sidebar_tab"`
	AutoUpdate bool   `json:"auto_update"`
}

var settingsFile = store.File[*Settings]{Name: "panel.json", Version: 1}

// firstSettings keeps the two choices that an owner may have made in decky-claude.
func firstSettings() *Settings {
	settings := Settings{SidebarTab: true, AutoUpdate: true}
	if home, err := os.UserHomeDir(); err == nil {
		text, _ := os.ReadFile(filepath.Join(home, "homebrew/settings/decky-claude/settings.json"))
		_ = json.Unmarshal(text, &settings)
	}
	return &settings
}

// ReadSettings returns the settings.
func ReadSettings() (Settings, error) {
	settings, err := settingsFile.Read()
	return *cmp.Or(settings, firstSettings()), err
}

// ChangeSettings applies all of the changes, each KEY=VALUE, or none.
func ChangeSettings(changes []string) error {
	return settingsFile.Update(func(stored **Settings) error {
		*stored = cmp.Or(*stored, firstSettings())
		s := *stored
		texts := map[string]*string{"folder": &s.Folder, "model": &s.Model, "effort": &s.Effort}
		switches := map[string]*bool{"sidebar_tab": &s.SidebarTab, "auto_update": &s.AutoUpdate}
		for _, change := range changes {
			key, value, given := strings.Cut(change, "=")
			on, err := strconv.ParseBool(value)
			switch {
			case given && texts[key] != nil:
				*texts[key] = value
			case err == nil && switches[key] != nil:
				*switches[key] = on
			default:
				return fault.New(fault.Usage, "cannot set %q", change).
					Fix("Give folder=PATH, model=NAME, effort=LEVEL, sidebar_tab=true|false or auto_update=true|false.")
			}
		}
		return checkChoice(s.Model, s.Effort)
	})
}

// ResetSettings moves the file aside, whatever is in it.
func ResetSettings() error {
	path, err := store.Path(settingsFile.Name)
	if err == nil {
		err = os.Rename(path, path+".old")
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
