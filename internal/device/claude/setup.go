//go:build linux

package claude

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/download"
	"deckhand/internal/fault"
)

const installer = "https://claude.ai/install.sh"

// Install runs Claude Code's own installer, which puts it in ~/.local/bin. The caller has the owner's consent.
func (c Code) Install(ctx context.Context) (api.ClaudeStatus, error) {
	return c.begin(ctx, false, func(api.ClaudeStatus) (work plan, err error) {
		bash := c.find("bash")
		if bash == "" {
			return work, fault.New(fault.MissingTool, "Claude Code's installer needs bash").Fix("Install bash.")
		}
		// Half a script must never run, so it is not piped in.
		var script bytes.Buffer
		url := cmp.Or(c.env["DECKHAND_CLAUDE_INSTALLER"], installer)
		if err := download.To(ctx, &script, url, 1<<20); err != nil {
			return work, err
		}
		if !bytes.HasPrefix(script.Bytes(), []byte("#!")) {
			return work, fault.New(fault.DownloadFailed, "a web page came instead of Claude Code's installer").
				Fix("Sign in to this network if it asks for that, and check that Claude is offered in your country.")
		}
		path := c.dir.path("install.sh")
		work = plan{Argv: []string{bash, path}, Dir: c.home, Timeout: 20 * time.Minute}
		work.Status.State = api.Installing
		return work, os.WriteFile(path, script.Bytes(), 0o600)
	})
}

// Login begins Claude Code's own sign-in, which asks for a code from a web page.
func (c Code) Login(ctx context.Context) (api.ClaudeStatus, error) {
	return c.begin(ctx, true, func(api.ClaudeStatus) (plan, error) {
		program, err := c.program()
		work := plan{Argv: []string{program, "auth", "login"}, Dir: c.home, Timeout: time.Minute}
		work.Status.State = api.SigningIn
		return work, err
	})
}
