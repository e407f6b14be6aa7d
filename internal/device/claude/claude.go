//go:build linux

// Package claude runs Claude Code on the Deck for the owner's phone.
//
// The installer, the sign-in and a session each run on a terminal under a supervisor, which is a service of its own
// and so outlives the agent. There is one supervisor at a time. The agent writes its plan,
// starts it, and then only sends it requests.
package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
)

// Code is Claude Code as one user has it.
type Code struct {
	home string
	dir  stateDir
	env  map[string]string
}

// withheld are prefixes of the variables that Claude Code does not get: other ways to pay for it, with which it
// refuses Remote Control; those set by an enclosing Claude Code session; and the login to another Deck.
var withheld = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_",
	"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_BRIDGE_SESSION_ID", "DECKHAND_SSH",
}

// For returns the Claude Code of a home folder, which runs with our environment and then env.
func For(home string, env []string) Code {
	c := Code{home, stateIn(home), map[string]string{}}
	for _, entry := range slices.Concat(os.Environ(), env, []string{"HOME=" + home, "TERM=xterm-256color"}) {
		key, value, _ := strings.Cut(entry, "=")
		if !slices.ContainsFunc(withheld, func(start string) bool { return strings.HasPrefix(key, start) }) {
			c.env[key] = value
		}
	}
	return c
}

// config joins names to Claude Code's own folder, which we only read.
func (c Code) config(names ...string) string {
	root := cmp.Or(c.env["CLAUDE_CONFIG_DIR"], filepath.Join(c.home, ".claude"))
	return filepath.Join(root, filepath.Join(names...))
}

// searchPath adds the places where installers put Claude Code, which only a login shell's PATH has.
func (c Code) searchPath() []string {
	dirs := filepath.SplitList(c.env["PATH"])
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })
	for _, dir := range []string{".local/bin", ".claude/local", ".npm-global/bin", ".bun/bin", ".volta/bin"} {
		dirs = append(dirs, filepath.Join(c.home, dir))
	}
	nodes := filepath.Join(c.home, ".nvm/versions/node")
	versions, _ := os.ReadDir(nodes)
	for _, version := range slices.Backward(versions) {
		dirs = append(dirs, filepath.Join(nodes, version.Name(), "bin"))
	}
	return dirs
}

func (c Code) environ() (env []string) {
	for key, value := range c.env {
		env = append(env, key+"="+value)
	}
	// The last value of a variable counts.
	return append(env, "PATH="+filepath.Dir(c.dir.binary())+":"+strings.Join(c.searchPath(), ":"))
}

// find returns the path of a program, or "".
func (c Code) find(name string) string {
	if strings.Contains(name, "/") {
		path, _ := exec.LookPath(c.absolute(name))
		return path
	}
	for _, dir := range c.searchPath() {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	return ""
}

func (c Code) program() (string, error) {
	named := c.env["DECKHAND_CLAUDE"]
	if path := c.find(cmp.Or(named, "claude")); path != "" {
		return path, nil
	}
	if named != "" {
		return "", fault.New(fault.ClaudeMissing,
			"Claude Code is not installed at %s, which DECKHAND_CLAUDE names", named).
			Fix("Correct or unset DECKHAND_CLAUDE.")
	}
	return "", fault.New(fault.ClaudeMissing, "Claude Code is not installed").
		Fix("Install it from the panel, or with `deckhand claude install`.")
}

func signedOut() *fault.Error {
	return fault.New(fault.ClaudeSignedOut, "Claude Code is not logged in").
		Fix("Sign in from the panel, or with `deckhand claude login`.")
}

// inspect asks Claude Code whether a session could start. If not, the status says why.
func (c Code) inspect(ctx context.Context) (program string, status api.ClaudeStatus) {
	program, err := c.program()
	if err != nil {
		return "", api.ClaudeStatus{State: api.NotInstalled, Problem: fault.From(err)}
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	ask := func(args ...string) []byte {
		command := exec.CommandContext(ctx, program, args...)
		command.Env = c.environ()
		command.Dir = c.home
		command.WaitDelay = time.Second
		out, _ := command.Output() // it exits with 1 when logged out
		return out
	}
	var asking sync.WaitGroup
	asking.Go(func() { status.Version, _, _ = strings.Cut(strings.TrimSpace(string(ask("--version"))), " ") })
	// A version without `auth status` is taken to be logged in. If it is not, its screen will say so.
	auth := struct {
		LoggedIn                bool
		Email, SubscriptionType string
	}{LoggedIn: true}
	_ = json.Unmarshal(ask("auth", "status"), &auth)
	asking.Wait()
	if !auth.LoggedIn {
		status.State, status.Problem = api.SignedOut, signedOut()
		return program, status
	}
	status.State = api.Stopped
	status.Account, status.Plan = auth.Email, auth.SubscriptionType
	return program, status
}
