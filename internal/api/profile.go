package api

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Machine is the profile of a Deck, or of whatever stands in for one. An empty field is unknown.
type Machine struct {
	Model    string   `json:"model"`
	IsDeck   bool     `json:"is_deck"`
	CPU      string   `json:"cpu"`
	Threads  int      `json:"threads"`
	Memory   int64    `json:"memory_bytes"`
	GPUs     []string `json:"gpus"`
	OS       string   `json:"os"`
	Kernel   string   `json:"kernel"`
	ReadOnly bool     `json:"read_only_root"`
	User     string   `json:"user"`
	Home     string   `json:"home"`

	Steam        *Steam   `json:"steam"`
	Decky        bool     `json:"decky"`
	DeckyPlugins []string `json:"decky_plugins"`
}

// Steam is what the client's files say of it.
type Steam struct {
	Folder    string         `json:"folder"`
	Flatpak   bool           `json:"flatpak"`
	Running   bool           `json:"running"`
	Version   string         `json:"version"`
	Channel   string         `json:"channel"` // as package/beta names it; empty is stable
	Accounts  int            `json:"accounts"`
	Libraries []SteamLibrary `json:"libraries"`
	Games     []Installed    `json:"games"` // the largest first
	Tools     []string       `json:"compat_tools"`
	Shortcuts int            `json:"shortcuts"`
	Damaged   []string       `json:"damaged_files"`
}

// SteamLibrary is a folder in which Steam installs games.
type SteamLibrary struct {
	Path    string `json:"path"`
	Present bool   `json:"present"` // false for a card that is not inserted
	Free    int64  `json:"free_bytes"`
	Size    int64  `json:"size_bytes"`
	NoExec  bool   `json:"noexec"`
}

// App is a game, a tool or a shortcut.
type App struct {
	AppID uint32 `json:"appid"`
	Name  string `json:"name"`
}

func (a App) String() string {
	if a.Name == "" {
		return fmt.Sprint("app ", a.AppID)
	}
	return fmt.Sprintf("%s (%d)", a.Name, a.AppID)
}

// Installed is an app's manifest.
type Installed struct {
	App
	Library      string    `json:"library"`
	Size         int64     `json:"size_bytes"`
	State        int       `json:"state_flags"`
	UpdateResult int       `json:"update_result"`
	Downloaded   int64     `json:"downloaded_bytes"`
	ToDownload   int64     `json:"to_download_bytes"`
	Changed      time.Time `json:"changed"` // the manifest, or what is being downloaded
}

// Markdown is the profile for a reader, or for an assistant's instructions. It names no account.
func (m Machine) Markdown() string {
	var text strings.Builder
	item := func(label, format string, args ...any) {
		// Names come from files, and stay on their line.
		if value := strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " "); value != "" {
			fmt.Fprintf(&text, "- %s: %s\n", label, value)
		}
	}
	size := func(bytes int64) string { return humanize.Bytes(uint64(bytes)) }
	when := func(condition bool, words string) string { return map[bool]string{true: words}[condition] }

	text.WriteString("## This machine\n\n")
	item("Model", "%s%s", cmp.Or(m.Model, "unknown"),
		when(!m.IsDeck, " (not a Steam Deck, so advice for one may not apply)"))
	item("CPU", "%s, %d threads", cmp.Or(m.CPU, "unknown"), m.Threads)
	item("Memory", "%s", humanize.IBytes(uint64(m.Memory)))
	item("GPU", "%s", strings.Join(m.GPUs, ", "))
	item("System", "%s, kernel %s%s", cmp.Or(m.OS, "Linux"), m.Kernel,
		when(m.ReadOnly, "; the root filesystem is read-only, and an update replaces it"))
	item("User", "%s, at home in %s", m.User, m.Home)
	if s := m.Steam; s == nil {
		item("Steam", "not installed")
	} else {
		item("Steam", "%sin %s, %s, channel %s%s", when(s.Flatpak, "a Flatpak "), s.Folder,
			when(!s.Running, "not ")+"running",
			cmp.Or(s.Channel, "stable"), when(s.Version != "", ", version "+s.Version))
		for _, library := range s.Libraries {
			if library.Present {
				item("Library", "%s, %s free of %s", library.Path, size(library.Free), size(library.Size))
			} else {
				item("Library", "%s, not mounted", library.Path)
			}
		}
		const few = 15
		var games []string
		for _, game := range s.Games[:min(few, len(s.Games))] {
			games = append(games, game.String()+when(game.Size > 0, " "+size(game.Size)))
		}
		item("Installed", "%s%s", strings.Join(games, ", "),
			when(len(s.Games) > few, fmt.Sprintf(", and %d smaller", len(s.Games)-few)))
		item("Compatibility tools", "%s", cmp.Or(strings.Join(s.Tools, ", "), "none"))
		item("Non-Steam shortcuts", "%d", s.Shortcuts)
	}
	if m.Decky {
		item("Decky plugins", "%s", cmp.Or(strings.Join(m.DeckyPlugins, ", "), "none"))
	} else {
		item("Decky", "not installed")
	}
	return text.String()
}
