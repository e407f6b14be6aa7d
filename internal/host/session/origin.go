package session

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/git"
	"deckhand/internal/host/project"
	"deckhand/internal/host/store"
	"deckhand/internal/progress"
)

// OriginOf says which project a game belongs to.
func OriginOf(ctx context.Context, game project.Game) api.Origin {
	computer, _ := os.Hostname()
	state, _ := store.Path()
	folder := projectFolder(game)
	repository, remote := repositoryOf(ctx, folder)
	return api.Origin{
		Name: game.Name, Folder: folder, Repository: repository, Remote: remote,
		Computer: computer, State: fmt.Sprintf("%x", xxh3.HashString(state)),
	}
}

func projectFolder(game project.Game) string { return project.RealPath(game.Place()) }

// repositoryOf names a folder by its repository and its place there, which clones, forks and worktrees share.
// It also gives the account or folder that holds the repository. Both are "" outside git.
func repositoryOf(ctx context.Context, folder string) (repository, holder string) {
	if !git.MayHold(folder) {
		return "", ""
	}
	remotes := make(chan string, 1) // every send waits for both answers
	go func() {
		remote, _ := git.Run(ctx, folder, "config", "remote.origin.url")
		remotes <- remote
	}()
	places, _ := git.Run(ctx, folder, "rev-parse", "--path-format=absolute", "--git-common-dir", "--show-prefix")
	common, inside, _ := strings.Cut(places, "\n")
	if common == "" {
		return "", ""
	}
	address := filepath.ToSlash(cmp.Or(<-remotes, common))
	address = strings.TrimRight(strings.TrimSuffix(strings.TrimRight(address, "/"), ".git"), "/")
	parts := strings.FieldsFunc("?/?/"+strings.ToLower(address), func(r rune) bool { return r == '/' || r == ':' })
	holder = fmt.Sprintf("%x", xxh3.HashString(parts[len(parts)-2])) // it may hold a password
	return path.Join(parts[len(parts)-1], inside), holder
}

// CheckOwner refuses to act on a game that another project has sent.
func (s *Session) CheckOwner(ctx context.Context, game project.Game, report progress.Func) error {
	if game.File == "" {
		return nil
	}
	owner, err := Do(ctx, s, api.Owner, game.ID, nil, report)
	if err != nil || owner == (api.Origin{}) {
		return err
	}
	return CheckOrigin(ctx, game, owner)
}

// CheckOrigin refuses an origin that is not the game's own project.
func CheckOrigin(ctx context.Context, game project.Game, theirs api.Origin) error {
	ours, owners := OriginOf(ctx, game), []api.Origin{theirs}
	if theirs == (api.Origin{}) { // another tool sent it, perhaps from a project that is listed here
		owners = listedWithID(ctx, game)
	}
	for _, owner := range owners {
		if !sameProject(game.ID, ours, owner) {
			ownID := "in " + game.File
			if game.Source != "" {
				ownID = "by sending it with --id"
			}
			return fault.New(fault.OtherProject, "the id %s belongs to another project: %q, in %s on %s", game.ID,
				owner.Name, owner.Folder, owner.Computer).
				Fix("Give this game its own id %s. "+
					"If it is the same game, send it with --replace, and it keeps the saves.", ownID)
		}
	}
	return nil
}

func listedWithID(ctx context.Context, game project.Game) (origins []api.Origin) {
	games, _ := project.Games(filepath.Dir(game.File), progress.Discard)
	for _, other := range games {
		if other.ID == game.ID {
			origins = append(origins, OriginOf(ctx, other))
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
		// A fork has another holder, but so has a stranger's repository that is also called "game".
		return ours.Remote == theirs.Remote || ours.Name == theirs.Name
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
		return game.ID == id && projectFolder(game) == folder
	})
}
