package watch

import (
	"path/filepath"
	"slices"
	"time"

	"deckhand/internal/host/project"
)

// An exporter does not say when it has finished. These are the silences that count as its end.
const (
	minQuiet      = 150 * time.Millisecond
	maxQuiet      = 5 * time.Second
	doubtfulQuiet = 3 * time.Second // files have gone, or look temporary
	packQuiet     = time.Minute     // an engine copies its program first, and may take long over the pack
)

// buildQuiet is how long the build must stay as it is.
// A large export pauses for longer, as does one that has paused already.
func (f *Files) buildQuiet(now *listing, changed []string, maxGap time.Duration) (quiet time.Duration, why string) {
	const bytesPerSecond = 500e6
	const perFile = 200 * time.Microsecond
	quiet = minQuiet
	if f.handled == nil { // nothing says that it is being made
		return quiet, ""
	}
	for _, path := range changed {
		file, _ := now.file(path)
		quiet += perFile + time.Duration(float64(file.size)/bytesPerSecond*float64(time.Second))
	}
	quiet = min(max(quiet, 2*maxGap), maxQuiet)

	start := filepath.Join(f.game.Folder, f.game.AsBuilt().Argv[0])
	for _, pack := range project.Packs(start) {
		old, packed := f.handled.file(pack)
		file, _ := now.file(pack)
		if packed && slices.Contains(changed, start) && (file == old || file.size == 0) {
			return packQuiet, filepath.Base(pack) + " has not been written yet"
		}
	}
	// A bundler replaces main-1a2b.js with main-3c4d.js, so it is the number of each type that must be back.
	missing := map[string]int{}
	for _, path := range changed {
		_, was := f.handled.file(path)
		_, is := now.file(path)
		kind := filepath.Ext(path)
		switch {
		case was && !is:
			missing[kind]++
		case is && !was && slices.Contains([]string{".tmp", ".part", ".partial", ".previous"}, kind):
			return max(quiet, doubtfulQuiet), filepath.Base(path) + " looks temporary"
		case is && !was:
			missing[kind]--
		}
	}
	for _, count := range missing {
		if count > 0 {
			return max(quiet, doubtfulQuiet), "it has fewer files than the last"
		}
	}
	return quiet, ""
}

// beingWritten says which of the build's files a program still has open for writing, if any.
func (f *Files) beingWritten(changed []string) string {
	if f.sources {
		return ""
	}
	if path := openForWriting(f.game.Folder, changed); path != "" {
		return filepath.Base(path) + " is still open for writing"
	}
	return ""
}
