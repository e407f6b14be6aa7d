package watch

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"deckhand/internal/host/disk"
	"deckhand/internal/transfer/manifest"
	"deckhand/internal/transfer/sender"
)

// listing is files by their full paths.
type listing map[string]stamp

type stamp struct {
	manifest.Stamp
	size int64
}

type entryName struct {
	name   string
	folder bool
}

// notSources are what editors and tools write in any project by themselves, as patterns of .gitignore.
var notSources = []string{
	".*/", "node_modules/", "__pycache__/", ".DS_Store", "*.tmp", "*.log",
	"*~", ".*.sw?", "4913", ".#*", "#*#", "*___jb_*", // of Vim, Emacs and JetBrains' editors
}

func (f *Files) leftOut() sender.Source {
	if !f.sources {
		return sender.Source{Exclude: append([]string{"/" + manifest.OwnFolder + "/", ".DS_Store"}, f.game.Exclude...)}
	}
	patterns := slices.Concat(notSources, f.game.Engine.Spec().Generated)
	text, _ := disk.ReadText(filepath.Join(f.game.Root, ".gitignore"))
	var ignored, kept []string
	for line := range strings.Lines(string(text)) {
		if pattern, negated := strings.CutPrefix(strings.TrimSpace(line), "!"); negated {
			kept = append(kept, strings.Trim(pattern, "/*")+"/file")
		} else if pattern != "" && pattern[0] != '#' {
			ignored = append(ignored, pattern)
		}
	}
	// A pattern with exceptions is dropped: a needless build is better than a missed one.
	for _, pattern := range ignored {
		if !slices.ContainsFunc(kept, sender.Source{Exclude: []string{pattern}}.Excludes) {
			patterns = append(patterns, pattern)
		}
	}
	return sender.Source{Exclude: patterns}
}

// list passes over whatever it cannot read, as that may be just about to go.
func (f *Files) list() listing {
	start := time.Now()
	found, leftOut, root := make(listing, len(f.handled)), f.leftOut(), f.Folder()
	if !slices.Equal(leftOut.Exclude, f.patterns) {
		f.patterns, f.skips = leftOut.Exclude, map[entryName]bool{}
	}
	skips := func(e entryName) bool { // matching costs more than listing
		skip, known := f.skips[e]
		if !known {
			skip = leftOut.Skips(e.name, e.folder)
			f.skips[e] = skip
		}
		return skip
	}
	add := func(full string) {
		if info, err := os.Stat(full); err == nil && info.Mode().IsRegular() {
			entry, _ := manifest.Describe("", full, info)
			found[full] = stamp{entry.Stamp, entry.Size}
		}
	}
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch full := filepath.Join(root, name); {
		case err != nil || name == ".":
		case entry.IsDir() && (skips(entryName{name, true}) || f.sources && full == f.game.Folder):
			return fs.SkipDir
		case !entry.IsDir() && !skips(entryName{name, false}):
			add(full)
		}
		return nil
	})
	add(f.game.File)
	for picture := range maps.Values(f.game.Artwork) {
		add(picture)
	}
	f.pause = min(10*time.Since(start), 5*time.Second)
	return found
}
