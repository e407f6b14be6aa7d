//go:build linux

// Package loader finds the shared libraries that a game would get on this machine.
package loader

import (
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"deckhand/internal/api"
)

// Find looks for libraries in the system's folders, the extra ones, and those of the game's container.
func Find(names, extra, container []string) api.Libraries {
	found := api.Libraries{Found: map[string]api.SharedLibrary{}}
	var contained []string
	for _, folder := range container {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			contained = append(contained, filepath.Join(folder, entry.Name()))
		}
	}
	found.ContainerRead = len(contained) > 0
	folders := slices.Concat(systemFolders(), extra)
	for _, name := range names {
		var library api.SharedLibrary
		var seen []os.FileInfo
		// Which copy wins depends on how Steam starts the game, so a version counts if any has it.
		add := func(path string) bool {
			info, err := os.Stat(path)
			same := func(other os.FileInfo) bool { return os.SameFile(info, other) }
			if err != nil || !info.Mode().IsRegular() || slices.ContainsFunc(seen, same) {
				return false
			}
			seen = append(seen, info)
			versions, usable := cachedVersionsOf(path, info)
			library.Versions = append(library.Versions, versions...)
			return usable
		}
		if filepath.IsAbs(name) {
			library.OnDeck = add(name)
		} else {
			for _, folder := range folders {
				library.OnDeck = add(filepath.Join(folder, name)) || library.OnDeck
			}
		}
		for _, path := range contained {
			library.InContainer = provides(filepath.Base(path), name) && add(path) || library.InContainer
		}
		found.Found[name] = library
	}
	return found
}

// provides matches a file to the name that programs know it by. Steam's downloads hold no links,
// so libz.so.1 is there as libz.so.1.2.11, and libm.so.6 as libm-2.31.so.
func provides(file, name string) bool {
	stem, _, _ := strings.Cut(name, ".so")
	return strings.HasPrefix(file+".", name+".") ||
		strings.HasPrefix(file, strings.TrimSuffix(stem, "-linux-x86-64")+"-2.") && strings.HasSuffix(file, ".so")
}

func systemFolders() []string {
	folders := []string{"/usr/lib", "/usr/lib64", "/lib64", "/usr/lib/x86_64-linux-gnu", "/lib/x86_64-linux-gnu"}
	configs, _ := filepath.Glob("/etc/ld.so.conf.d/*.conf")
	for _, config := range append(configs, "/etc/ld.so.conf") {
		text, _ := os.ReadFile(config)
		for line := range strings.Lines(string(text)) {
			line = strings.TrimSpace(line)
			if filepath.IsAbs(line) && !slices.Contains(folders, line) {
				folders = append(folders, line)
			}
		}
	}
	return folders
}

// cache holds what libraries define, as every send asks about the same few.
var cache sync.Map

func cachedVersionsOf(path string, info os.FileInfo) ([]string, bool) {
	type state struct {
		device, inode uint64
		changed       syscall.Timespec
	}
	stat := info.Sys().(*syscall.Stat_t)
	read := sync.OnceValues(func() ([]string, bool) { return versionsOf(path) })
	answer, _ := cache.LoadOrStore(state{stat.Dev, stat.Ino, stat.Ctim}, read)
	return answer.(func() ([]string, bool))()
}

// versionsOf returns the symbol versions that a library defines, and whether an x86-64 program can load it.
func versionsOf(path string) (versions []string, usable bool) {
	library, err := elf.Open(path)
	if err != nil {
		return nil, false
	}
	defer library.Close()
	if library.Machine != elf.EM_X86_64 {
		return nil, false
	}
	defined, _ := library.DynamicVersions() // many define none
	for _, version := range defined {
		versions = append(versions, version.Name)
	}
	return versions, true
}
