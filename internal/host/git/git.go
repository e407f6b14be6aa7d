// Package git asks the git program about a project. Without git, or outside a repository, nothing is known.
package git

import (
	"context"
	"os/exec"
	"strings"
	"time"
)

const timeLimit = 30 * time.Second

// Run gives what a git command prints in a folder. It takes no lock that the user's own git could meet.
func Run(ctx context.Context, folder string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	command := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-C", folder}, args...)...)
	command.WaitDelay = time.Second // for a hook or a filter that outlives it
	out, err := command.Output()
	if err != nil {
		return "", err
	}
	return strings.TrimRight(string(out), "\r\n"), nil
}

// Head is the commit that is checked out, or "".
func Head(ctx context.Context, folder string) string {
	commit, _ := Run(ctx, folder, "rev-parse", "--verify", "HEAD")
	return commit
}

// Short is a commit as people quote it.
func Short(commit string) string { return commit[:min(len(commit), 7)] }
