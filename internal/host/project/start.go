package project

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// AsBuilt returns the game with the start file that its build has now. Unreal and
// Electron's packagers take the name from settings that only they can read.
func (g Game) AsBuilt() Game {
	if g.DefaultRun {
		g.Argv = g.defaultArgv()
		g.RunLine = strings.Join(g.Argv, " ")
	}
	return g
}

func (g Game) defaultArgv() []string {
	switch {
	case g.Engine == "", g.Engine == Unreal && g.Unreal.Project == "":
		return nil
	case g.Engine == Unreal:
		return []string{g.unrealStart()}
	case g.Engine == Web && g.Web.Mode == "kiosk":
		return []string{"./index.html"}
	case g.Engine == Web: // Electron's sandbox needs a setuid helper, which a copy never is
		return []string{g.electronStart(), "--no-sandbox"}
	case g.Proton():
		return []string{"./" + g.ID + ".exe"}
	}
	return []string{"./" + g.ID + ".x86_64"}
}

func (g Game) unrealStart() string {
	platform, suffix := "Linux", ".sh"
	if g.Unreal.Target == "win64" {
		platform, suffix = "Windows", ".exe"
	}
	// Unreal 4 archives into WindowsNoEditor or LinuxNoEditor.
	if staged := filepath.Join(g.Folder, platform); !exists(staged) && exists(staged+"NoEditor") {
		platform += "NoEditor"
	}
	usual := strings.TrimSuffix(filepath.Base(g.Unreal.Project), ".uproject") + suffix
	return "./" + platform + "/" + defaultOrOnly(filepath.Join(g.Folder, platform), usual, func(name string) bool { return filepath.Ext(name) == suffix })
}

func (g Game) electronStart() string {
	pkg := ReadPackage(g.Root)
	usual := cmp.Or(pkg.Build.Linux.ExecutableName, pkg.Build.ExecutableName, pkg.bareName(), g.ID)
	return "./" + defaultOrOnly(g.Folder, usual, func(name string) bool {
		helper := name == "chrome-sandbox" || name == "chrome_crashpad_handler" || strings.Contains(name+".", ".so.")
		return !helper && BeginsWith(filepath.Join(g.Folder, name), "\x7fELF")
	})
}

// defaultOrOnly returns the usual name, unless dir lacks that and has just one file that fits.
func defaultOrOnly(dir, usual string, fits func(name string) bool) string {
	entries, _ := os.ReadDir(dir) // before the first build there is none
	if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == usual }) {
		return usual
	}
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return !entry.Type().IsRegular() || !fits(entry.Name()) })
	if len(entries) == 1 {
		return entries[0].Name()
	}
	return usual
}

// BeginsWith reports whether a file can be read and has these first bytes.
func BeginsWith(path, magic string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(magic))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == magic
}
