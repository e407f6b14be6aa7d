package measure

import (
	"context"
	"os/exec"
	"strings"
	"time"

	"deckhand/internal/host/project"
	"deckhand/internal/host/runs"
)

// gitState is nil outside a repository, and without git.
func gitState(ctx context.Context, root string) *runs.Git {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	git := func(args ...string) (string, error) {
		args = append([]string{"--no-optional-locks", "-C", root}, args...)
		out, err := exec.CommandContext(ctx, "git", args...).Output()
		return strings.TrimSpace(string(out)), err
	}
	sha, err := git("rev-parse", "--verify", "HEAD")
	if err != nil {
		return nil
	}
	changes, err := git("status", "--porcelain", "--", ".", ":(exclude)"+project.RunsFolder)
	return &runs.Git{SHA: sha, Dirty: changes != "" || err != nil}
}
