package engine

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"deckhand/internal/host/disk"
)

// warnOfCase finds res:// paths that work only where case does not count: in the editor
// on Windows or macOS, but not in an exported pack.
func (j *job) warnOfCase() {
	const maxWarnings = 10
	const maxSize = 8 << 20 // larger scenes are embedded meshes
	root := os.DirFS(j.game.Root)
	spellings := map[string][]string{}
	var sources []string
	_ = fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil
		}
		if entry.IsDir() && (entry.Name()[0] == '.' || disk.Exists(j.game.Root, name, ".gdignore")) {
			return fs.SkipDir
		}
		spellings[strings.ToLower(name)] = append(spellings[strings.ToLower(name)], name)
		if slices.Contains([]string{".godot", ".tscn", ".tres", ".gd", ".cs", ".gdshader"}, path.Ext(name)) {
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() < maxSize {
				sources = append(sources, name)
			}
		}
		return nil
	})
	reference := regexp.MustCompile(`res://([^"'\r\n]+)["']`)
	warned := map[string]bool{}
	for _, source := range sources {
		text, _ := fs.ReadFile(root, source)
		for _, match := range reference.FindAllSubmatch(text, -1) {
			written := path.Clean(string(match[1]))
			onDisk := spellings[strings.ToLower(written)]
			if len(onDisk) > 0 && !slices.Contains(onDisk, written) && !warned[written] && len(warned) < maxWarnings {
				warned[written] = true
				j.report.Warnf("%s refers to res://%s, but the file is res://%s. Case counts in an exported game.",
					source, written, onDisk[0])
			}
		}
	}
}
