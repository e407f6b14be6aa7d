package commits

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	copier "github.com/otiai10/copy"
	"github.com/zeebo/xxh3"

	"deckhand/internal/durable"
	"deckhand/internal/host/disk"
	"deckhand/internal/host/engine"
	"deckhand/internal/host/project"
	"deckhand/internal/lazy"
	"deckhand/internal/transfer/manifest"
)

const (
	cacheSize  = 4 << 30        // of each game's builds, unless those in use are more
	buildLife  = 24 * time.Hour // for the updates of tools that keyOf does not see
	idleLife   = 30 * 24 * time.Hour
	recordFile = "build.json"
)

// sittingVariable matches the variables that differ from one terminal or CI job to the next. A build may read any other.
var sittingVariable = lazy.Regexp(`^(_|(OLD)?PWD|SHLVL|COLUMNS|LINES|(GPG_)?TTY|WINDOWID|STY|DISPLAY|XAUTHORITY|INVOCATION_ID|` +
	`(TERM|ITERM|TMUX|KITTY|WEZTERM|ALACRITTY|KONSOLE|GNOME_TERMINAL|WT|VSCODE|SSH|DBUS|XDG_SESSION|GITHUB|RUNNER|ACTIONS)(_\w+)?)=`)

// keyOf names a build by all that it is made from. That includes the tools: a build from before an update of the
// compiler would differ from a fresh one, and the commit would get the blame.
func (w *Workshop) keyOf(sources Sources, debug bool) string {
	self, _ := os.Executable()
	tools := slices.Concat([]string{self}, filepath.SplitList(os.Getenv("PATH")), engine.Tools(w.game))
	key := xxh3.New()
	for _, path := range tools { // installing a program changes its folder's time
		if info, err := os.Stat(path); err == nil && path != w.top && path != w.game.Root && filepath.IsAbs(path) {
			fmt.Fprint(key, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	variables := slices.DeleteFunc(os.Environ(), sittingVariable().MatchString)
	slices.Sort(variables)
	fmt.Fprint(key, variables, w.Shared(), debug, sources.heads, stamps(slices.Concat(sources.changed, sources.untracked)...))
	return fmt.Sprintf("%s-%x", sources.Commit[:12], key.Sum64())
}

// Shared changes whenever those of the checkout's files do that go into the build of any commit.
func (w *Workshop) Shared() string {
	projectFile, _ := os.ReadFile(w.game.File) // which stands in at a commit that has none
	return string(projectFile) + stamps(w.supplied...)
}

// kept describes a build in the cache. It is written last, and only this binary reads it.
type kept struct {
	Made    time.Time
	Size    int64
	Sources string // where it was built
	Symbols int    // folders
	Debug   bool

	Engine        project.Engine
	Argv, Exclude []string
	RunLine       string
	Env, Settings map[string]string
	Web           project.WebOptions
}

func readKept(folder string) (build kept, usable bool) {
	err := disk.ReadJSON(filepath.Join(folder, recordFile), &build)
	return build, err == nil && time.Since(build.Made).Abs() < buildLife
}

func filesIn(folder string) string { return filepath.Join(folder, "files") }

func symbolsIn(folder string, i int) string { return filepath.Join(folder, "symbols", strconv.Itoa(i)) }

// applyTo makes the user's game start as this build does.
func (k kept) applyTo(game project.Game, folder string) project.Game {
	game.Aside = &project.Aside{Sources: k.Sources, Cache: filepath.Join(folder, "scan"), Debug: k.Debug}
	game.Folder, game.Build, game.Artwork, game.Symbols = filesIn(folder), project.Build{Skip: true}, nil, nil
	game.Engine, game.Argv, game.RunLine, game.DefaultRun = k.Engine, k.Argv, k.RunLine, false
	game.Exclude, game.Env, game.Settings, game.Web = k.Exclude, k.Env, k.Settings, k.Web
	for i := range k.Symbols {
		game.Symbols = append(game.Symbols, symbolsIn(folder, i))
	}
	return game
}

// keep copies a build out of the way of the next.
func keep(game project.Game, folder string) (kept, error) {
	build := kept{
		Made: time.Now(), Sources: game.Root, Debug: engine.IsDebugBuild(game),
		Engine: game.Engine, Argv: game.Argv, RunLine: game.RunLine, Exclude: game.Exclude,
		Env: game.Env, Settings: game.Settings, Web: game.Web,
	}
	if err := os.RemoveAll(folder); err != nil {
		return build, err
	}
	// What "exclude" leaves out of a build folder is often its debug files.
	skipped := manifest.Patterns{".git", project.RunsFolder + "/"}
	if game.OwnBuild() {
		skipped = game.Exclude
	}
	if err := build.add(game.Folder, filesIn(folder), skipped, game.FollowLinks); err != nil {
		return build, err
	}
	for _, symbols := range game.Symbols {
		if disk.IsFolder(symbols) {
			if err := build.add(symbols, symbolsIn(folder, build.Symbols), nil, false); err != nil {
				return build, err
			}
			build.Symbols++
		}
	}
	text, _ := json.Marshal(build) // plain values only
	return build, durable.WriteFile(filepath.Join(folder, recordFile), text, 0o600)
}

func (k *kept) add(from, to string, skipped manifest.Patterns, followLinks bool) error {
	from = project.RealPath(from)
	return copier.Copy(from, to, copier.Options{
		Sync: true, PermissionControl: copier.AddPermission(0o200),
		Skip: func(info fs.FileInfo, _, place string) (bool, error) {
			name, err := filepath.Rel(to, place)
			skip := skipped.Cover(filepath.ToSlash(name), info.IsDir())
			if !skip {
				k.Size += info.Size()
			}
			return skip, err
		},
		OnSymlink: func(link string) copier.SymlinkAction {
			if target := project.RealPath(link); followLinks && !disk.Within(from, target) && !disk.Within(target, link) {
				return copier.Deep
			}
			return copier.Shallow
		},
	})
}

// use marks a build as needed, and evicts those that were needed longest ago while the cache is too large.
func (w *Workshop) use(folder string) {
	_ = os.Chtimes(folder, time.Now(), time.Now()) // or else it only goes sooner
	w.inUse = append(w.inUse, folder)
	evict(filepath.Dir(folder), w.inUse, cacheSize)
}

// Release lets a build be evicted.
func (w *Workshop) Release(build project.Game) {
	w.busy.Lock()
	defer w.busy.Unlock()
	if i := slices.Index(w.inUse, filepath.Dir(build.Folder)); i >= 0 {
		w.inUse = slices.Delete(w.inUse, i, i+1)
	}
}

func evict(cache string, inUse []string, limit int64) {
	var total int64
	for _, folder := range newestFirst(cache) {
		build, usable := readKept(folder)
		if total += build.Size; (total > limit || !usable) && !slices.Contains(inUse, folder) {
			total -= build.Size
			_ = os.Remove(filepath.Join(folder, recordFile)) // first, so that half a build is never taken for one
			_ = os.RemoveAll(folder)
		}
	}
}

func newestFirst(parent string) (folders []string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, filepath.Join(parent, entry.Name()))
		}
	}
	slices.SortFunc(folders, func(a, b string) int { return lastUsed(b).Compare(lastUsed(a)) })
	return folders
}

// removeIdle clears away the workshops of games that nobody has compared for long.
func removeIdle(all string) {
	for _, workshop := range newestFirst(all) {
		lock := lockOf(workshop)
		if time.Since(lastUsed(workshop)) > idleLife {
			if locked, _ := lock.TryLock(); locked {
				_ = os.RemoveAll(workshop)
			}
		}
		_ = lock.Close()
	}
}

func lastUsed(folder string) time.Time {
	info, err := os.Stat(folder)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
