package ship

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/project"
	"deckhand/internal/host/store"
	"deckhand/internal/progress"
)

// originOf says which project a game belongs to.
func originOf(ctx context.Context, game project.Game) api.Origin {
	computer, _ := os.Hostname()
	state, _ := store.Path()
	folder := project.RealPath(filepath.Dir(game.File))
	return api.Origin{
		Name: game.Name, Folder: folder, Repository: repositoryOf(ctx, folder),
		Computer: computer, State: fmt.Sprintf("%x", xxh3.HashString(state)),
	}
}

// repositoryOf names a folder by its repository and its place there, which clones, forks and worktrees share.
// It is "" outside git.
func repositoryOf(ctx context.Context, folder string) string {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	git := func(args ...string) string {
		out, _ := exec.CommandContext(ctx, "git", append([]string{"-C", folder}, args...)...).Output()
		return strings.TrimSpace(string(out))
	}
	common, inside, _ := strings.Cut(git("rev-parse", "--path-format=absolute", "--git-common-dir", "--show-prefix"), "\n")
	if common == "" {
		return ""
	}
	address := filepath.ToSlash(cmp.Or(git("config", "remote.origin.url"), common))
	address = strings.TrimRight(strings.TrimSuffix(strings.TrimRight(address, "/"), ".git"), "/")
	name := address[strings.LastIndexAny(address, "/:")+1:]
	return path.Join(strings.ToLower(name), inside)
}

// checkOrigin refuses to replace a game that came from another project.
func checkOrigin(ctx context.Context, game project.Game, ours, theirs api.Origin) error {
	owners := []api.Origin{theirs}
	if theirs == (api.Origin{}) { // another tool sent it, perhaps from a project that is listed here
		owners = listedWithID(ctx, game)
	}
	for _, owner := range owners {
		if !sameProject(game.ID, ours, owner) {
			return fault.New(fault.OtherProject, "the id %s belongs to another project: %q, in %s on %s", game.ID, owner.Name, owner.Folder, owner.Computer).
				Fix("Give this game its own id in %s. If it is the same game, send with --replace, and it keeps the saves.", game.File)
		}
	}
	return nil
}

func listedWithID(ctx context.Context, game project.Game) (origins []api.Origin) {
	games, _ := project.Games(filepath.Dir(game.File), progress.Discard)
	for _, other := range games {
		if other.ID == game.ID {
			origins = append(origins, originOf(ctx, other))
		}
	}
	return origins
}

// sameProject lets a project be renamed, moved, cloned, or sent by a colleague or a CI runner.
func sameProject(id string, ours, theirs api.Origin) bool {
	sameComputer := ours.Computer == theirs.Computer && ours.State == theirs.State
	switch {
	case sameComputer && ours.Folder == theirs.Folder:
		return true
	case ours.Repository != "" && ours.Repository == theirs.Repository:
		return true
	case ours.Name != theirs.Name:
		return false
	case sameComputer:
		return !stillHas(theirs.Folder, id)
	}
	return ours.Repository == "" || theirs.Repository == ""
}

func stillHas(folder, id string) bool {
	games, _ := project.Here(folder)
	return slices.ContainsFunc(games, func(game project.Game) bool {
		return game.ID == id && project.RealPath(filepath.Dir(game.File)) == folder
	})
}
