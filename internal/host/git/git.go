// Package git asks the git program about a project. Without git, or outside a repository, nothing is known.
package git

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"deckhand/internal/host/disk"
)

const timeLimit = 30 * time.Second

// Run gives what a git command prints in a folder. It takes no lock that the user's own git could meet.
func Run(ctx context.Context, folder string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	return RunLong(ctx, folder, nil, args...)
}

// RunLong is Run with more variables, and with no time limit but that of ctx.
func RunLong(ctx context.Context, folder string, env []string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-C", folder}, args...)...)
	command.Env = append(slices.DeleteFunc(command.Environ(), namesRepository), env...)
	command.WaitDelay = time.Second // for a hook or a filter that outlives it
	var complaint bytes.Buffer
	command.Stderr = &complaint
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git: %w: %.1000s", err, bytes.TrimSpace(complaint.Bytes()))
	}
	return strings.TrimRight(string(out), "\r\n"), nil
}

// namesRepository is true of the variables that git sets for a hook. They would send us to the hook's repository
// whichever folder we ask about.
func namesRepository(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}, name)
}

// Records splits what a command prints with -z.
func Records(out string) []string {
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 })
}

// MayHold is false for a folder that is surely in no repository, which is far quicker to see than to ask.
func MayHold(folder string) bool {
	place, err := filepath.Abs(folder)
	if err == nil {
		place, err = filepath.EvalSymlinks(place)
	}
	return err != nil || slices.ContainsFunc(disk.Upward(place), func(above string) bool {
		return disk.Exists(above, ".git") || disk.Exists(above, "HEAD") // the second is a bare one's
	})
}

// Head is the commit that is checked out, or "".
func Head(ctx context.Context, folder string) string {
	if !MayHold(folder) {
		return ""
	}
	commit, _ := Run(ctx, folder, "rev-parse", "--verify", "HEAD")
	return commit
}

// Short is a commit as people quote it.
func Short(commit string) string { return commit[:min(len(commit), 7)] }
