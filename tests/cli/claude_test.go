//go:build linux

package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"deckhand/internal/api"
	"deckhand/internal/device/session"
	"deckhand/internal/fault"
	"deckhand/internal/host/claude"
	"deckhand/internal/lab"
)

// owner runs `deckhand claude` on the Deck itself.
type owner struct {
	*lab.Owner
	t *testing.T
}

func newOwner(t *testing.T, steps ...string) owner {
	t.Parallel()
	return owner{lab.NewOwner(t, steps...), t}
}

// reaches runs a command that must succeed and leave that state.
func (o owner) reaches(state api.ClaudeState, args ...string) (status claude.Status) {
	o.t.Helper()
	o.Run(&status, append([]string{"claude"}, args...)...)
	if status.State != state || (status.URL == lab.StandInLink) != (state == api.Running) {
		o.t.Fatalf("claude %s gave %+v, want %s", args, status.ClaudeStatus, state)
	}
	return status
}

func (o owner) fails(code fault.Code, args ...string) string {
	o.t.Helper()
	out, err := o.Command(o.t.Context(), append([]string{"--json"}, args...)...).Output()
	return wantFailure(o.t, code, out, err)
}

func (o owner) await(state api.ClaudeState) (status claude.Status) {
	o.t.Helper()
	lab.Eventually(o.t, "the state is "+string(state), func() bool {
		after := status.Revision
		status = claude.Status{}
		o.Run(&status, "claude", "status", "--after", after)
		return status.State == state
	})
	return status
}

func (o owner) flag(name string) string {
	argv := o.Seen().Argv
	if i := slices.Index(argv, name); i >= 0 {
		return argv[i+1]
	}
	return ""
}

func (o owner) keep(id, folder, prompt string) {
	lab.WriteFiles(o.t, o.Home, map[string]string{
		".claude/projects/p/" + id + ".jsonl": fmt.Sprintf(`{"type":"user","cwd":%q,"message":{"content":%q}}`+"\n", folder, prompt),
	})
}

func processLives(pid int) bool {
	return slices.ContainsFunc(session.Processes(), func(p session.Process) bool { return p.PID == pid })
}

func TestClaudeSessionFromStartToStop(t *testing.T) {
	o := newOwner(t, "link")
	o.Env = append(o.Env, "ANTHROPIC_API_KEY=secret", "HTTPS_PROXY=http://127.0.0.1:1")
	folder := o.Path(`my "game" $HOME`)
	lab.Must(t, os.Mkdir(folder, 0o755))
	o.fails(fault.NoSession, "claude", "resume")
	o.fails(fault.Usage, "claude", "start", "--effort", "hard")
	o.fails(fault.Usage, "claude", "start", "--model", "--dangerously-skip-permissions")
	wantText(t, o.fails(fault.NoFolder, "claude", "start", "--folder", "~/gone"), o.Path("gone"))

	started := o.reaches(api.Running, "start", "--folder", folder, "--model", "opus", "--effort", "High")
	seen := o.Seen()
	for flag, want := range map[string]string{"--model": "opus", "--effort": "high", "--permission-mode": "default", "--session-id": started.Session.ID} {
		if got := o.flag(flag); got != want {
			t.Errorf("%s is %q, want %q", flag, got, want)
		}
	}
	if seen.Cwd != folder || seen.Env["ANTHROPIC_API_KEY"] != "" || seen.Env["HTTPS_PROXY"] == "" || !strings.HasPrefix(o.flag("--remote-control"), "--") {
		t.Errorf("it was started as %+v", seen)
	}
	if written, _ := os.ReadDir(folder); len(written) > 0 {
		t.Errorf("the owner's folder now has %v", written)
	}
	wantText(t, o.fails(fault.Busy, "claude", "start"), lab.StandInLink)
	o.fails(fault.Busy, "claude", "resume")
	o.fails(fault.Busy, "claude", "install", "--yes")
	o.fails(fault.NoQuestion, "claude", "answer", "1")

	// An update: the agent goes with its binary, and another build takes over.
	var status struct{ Agent struct{ PID int } }
	o.Run(&status, "status")
	lab.Must(t, syscall.Kill(status.Agent.PID, syscall.SIGKILL))
	lab.Must(t, os.RemoveAll(o.Path(api.AgentsFolder)))
	lab.WriteFiles(t, o.Home, map[string]string{"newer": read(t, o.Binary) + "another build"})
	o.Binary = o.Path("newer")
	lab.Must(t, os.Chmod(o.Binary, 0o755))
	lab.Eventually(t, "no other test's fork holds the new binary open", func() bool { return o.Command(t.Context(), "--version").Run() == nil })
	if found := o.reaches(api.Running, "status"); found.Session.ID != started.Session.ID || o.Seen().PID != seen.PID {
		t.Errorf("found %+v, want the first session", found.Session)
	}

	o.checkBriefing()

	o.reaches(api.Stopped, "stop")
	if processLives(seen.PID) {
		t.Error("Claude Code outlived stop")
	}
	o.reaches(api.Stopped, "stop")
}

// checkBriefing uses the flags as Claude Code would: what is allowed must be just what the server calls read-only.
func (o owner) checkBriefing() {
	t := o.t
	wantText(t, read(t, o.flag("--append-system-prompt-file")), "# Debugging Steam", o.Home)
	wantText(t, read(t, o.flag("--plugin-dir")+"/skills/steam-debugging/references/downloads.md"), "download")
	wantText(t, read(t, o.flag("--settings")), `"ask":["mcp__deckhand__steam_ui_eval"]`)
	var config struct {
		MCPServers struct {
			Deckhand struct {
				Command string
				Args    []string
			}
		}
	}
	lab.Must(t, json.Unmarshal([]byte(read(t, o.flag("--mcp-config"))), &config))
	server := exec.Command(config.MCPServers.Deckhand.Command, config.MCPServers.Deckhand.Args...)
	server.Env = o.Env
	client, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: server}, nil)
	lab.Must(t, err)
	defer client.Close()
	allowed := strings.Split(o.flag("--allowedTools"), ",")
	for tool, err := range client.Tools(t.Context(), nil) {
		lab.Must(t, err)
		if slices.Contains(allowed, "mcp__deckhand__"+tool.Name) != tool.Annotations.ReadOnlyHint {
			t.Errorf("%s is read-only: %t, and these are allowed: %s", tool.Name, tool.Annotations.ReadOnlyHint, allowed)
		}
	}
	if !slices.Contains(allowed, "mcp__deckhand__screenshot") || slices.Contains(allowed, "mcp__deckhand__input") {
		t.Errorf("these are allowed: %s", allowed)
	}
}

func TestClaudeStartUps(t *testing.T) {
	o := newOwner(t)
	for _, step := range []string{"link-in-pieces", "hyperlink", "note"} {
		o.Script("notice MCP server needs authentication", step)
		o.reaches(api.Running, "start")
		o.reaches(api.Stopped, "stop")
	}
	if want := o.Path(".local/share/deckhand/workspace"); o.Seen().Cwd != want {
		t.Errorf("it ran in %s, want %s", o.Seen().Cwd, want)
	}
	for _, c := range []struct {
		code  fault.Code
		shows string
		steps []string
	}{
		{fault.ClaudeNotEligible, "Pro, Max", []string{"notice Remote Control requires a claude.ai subscription."}},
		{fault.ClaudeNotEligible, "owner of your organization", []string{"say Error: Remote Control is disabled by your organization's policy", "exit 1"}},
		{fault.ClaudeNotEligible, "account's plan", []string{"refuse account"}},
		{fault.ClaudeNotEligible, "ANTHROPIC_BASE_URL", []string{"refuse provider"}},
		{fault.ClaudeSignedOut, "claude login", []string{"notice Not logged in · Please run /login"}},
		{fault.ClaudeNoLink, "| Segmentation fault", []string{"say Segmentation fault", "exit 139"}},
	} {
		o.Script(c.steps...)
		wantText(t, o.fails(c.code, "claude", "start"), c.shows)
		if status := o.reaches(api.Failed, "status"); status.Active || processLives(o.Seen().PID) {
			t.Errorf("%v: it is still running", c.steps)
		}
	}
}

func TestClaudeThatNeverConnects(t *testing.T) {
	o := newOwner(t, "deaf", "notice Remote Control connecting…")
	wantText(t, o.fails(fault.ClaudeNoLink, "claude", "start", "--timeout", "200ms"), "never connected", "2.1.240")

	o.reaches(api.Starting, "start", "--no-wait")
	lab.Eventually(t, "it ignores signals", func() bool { return o.Seen().Played != "" && processLives(o.Seen().PID) })
	if status := o.reaches(api.Starting, "status"); len(status.QR) > 0 {
		t.Error("a QR code without a link")
	}
	o.reaches(api.Stopped, "stop")
	if processLives(o.Seen().PID) {
		t.Error("ignoring SIGTERM saved it")
	}
}

func TestClaudeQuestionsAreTheOwners(t *testing.T) {
	o := newOwner(t, "theme", "continue", "trust", "consent", "link")
	wantText(t, o.fails(fault.ClaudeAsks, "claude", "start"), "Choose the text style", "2. Light mode")
	theme := o.reaches(api.Asking, "status").Question
	o.fails(fault.Usage, "claude", "answer", "4")
	if seen := o.Seen(); seen.Chose != "" {
		t.Fatalf("%q was chosen for the owner", seen.Chose)
	}
	o.reaches(api.Asking, "answer", "3", "--question", theme.ID)
	if chose := o.Seen().Chose; chose != "3. ANSI only" {
		t.Errorf("chose %q", chose)
	}
	trust := o.reaches(api.Asking, "answer", "continue").Question
	wantText(t, trust.Text, "Is this a project you created or one you trust?", "workspace")
	o.fails(fault.NoQuestion, "claude", "answer", "1", "--question", theme.ID) // a second press, which here would exit
	o.reaches(api.Asking, "answer", "yes")
	o.reaches(api.Running, "answer", "yes")
	if seen := o.Seen(); seen.Chose != "Yes, I trust this folder" || seen.Typed != "y" {
		t.Errorf("it was told %q and %q", seen.Chose, seen.Typed)
	}
	o.reaches(api.Stopped, "stop")

	o.Script("trust-numbered", "link")
	o.fails(fault.ClaudeAsks, "claude", "start")
	o.fails(fault.ClaudeNoLink, "claude", "answer", "no")

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	command := o.Command(ctx, "claude", "start")
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Cols: 80, Rows: 24})
	lab.Must(t, err)
	defer terminal.Close()
	fmt.Fprint(terminal, "maybe\n1\n")
	shown, _ := io.ReadAll(terminal)
	lab.Must(t, command.Wait())
	wantText(t, string(shown), "2. No, exit", "a number from 1 to 2", "█▀", lab.StandInLink)
}

func TestClaudeLinkThatDiesOnlyInTheFooter(t *testing.T) {
	o := newOwner(t, "link")
	o.reaches(api.Running, "start")
	for down, up := range map[string]string{"failed": "active", "reconnecting": ""} {
		o.Cue("footer " + down)
		wantText(t, o.await(api.LinkLost).Output, "/rc "+down)
		o.Cue("footer " + up)
		if url := o.await(api.Running).URL; url != lab.StandInLink {
			t.Errorf("the link is now %q", url)
		}
	}
}

func TestClaudeLostLinkIsResumed(t *testing.T) {
	o := newOwner(t, "link")
	lab.Must(t, os.Mkdir(o.Path("game"), 0o755))
	first := o.reaches(api.Running, "start", "--folder", "game", "--model", "haiku").Session
	o.keep(first.ID, first.Folder, "downloads are stuck")
	o.Cue("notice Remote Control reconnecting")
	o.await(api.LinkLost)
	o.Cue("notice Remote Control active")
	o.await(api.Running)

	resumes := func() {
		t.Helper()
		wantText(t, o.await(api.LinkLost).Problem.Remedy, "claude resume")
		old := o.Seen().PID
		o.reaches(api.Running, "resume")
		if o.flag("--resume") != first.ID || o.flag("--model") != "haiku" || o.flag("--mcp-config") == "" || o.Seen().Cwd != first.Folder || processLives(old) {
			t.Fatalf("resumed as %+v", o.Seen())
		}
	}
	o.Cue("say   ⎿  Remote Control disconnected.")
	o.await(api.LinkLost)
	lab.Must(t, os.Rename(first.Folder, o.Path("moved")))
	o.fails(fault.NoFolder, "claude", "resume")
	if !processLives(o.Seen().PID) {
		t.Fatal("a resume that could not work ended the session")
	}
	lab.Must(t, os.Rename(o.Path("moved"), first.Folder))
	resumes()
	o.Cue("exit 1")
	resumes()
	lab.Must(t, syscall.Kill(o.Seen().Parent, syscall.SIGKILL))
	resumes()
	lab.Must(t, syscall.Kill(o.Seen().Parent, syscall.SIGTERM))
	resumes()
	o.Cue("exit 0")
	o.await(api.Stopped)

	const damaged = "dddddddd-0000-4000-8000-000000000000"
	lab.WriteFiles(t, o.Home, map[string]string{".claude/projects/p/" + damaged + ".jsonl": noise(1, 5000)})
	wantText(t, o.fails(fault.BadState, "claude", "resume", damaged), "damaged")
	o.fails(fault.NoSession, "claude", "start", "--resume", "../nothing")
	o.reaches(api.Running, "resume", first.ID[:8])
}

func TestClaudeFromAnEmptyHome(t *testing.T) {
	t.Parallel()
	o := owner{lab.OwnerAt(t, t.TempDir()), t}
	lab.WriteFiles(t, o.Home, map[string]string{"stand-in/program": lab.StandInClaude})
	var serve atomic.Value
	installer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { serve.Load().(func(http.ResponseWriter))(w) }))
	defer installer.Close()
	offer := func(script string, missing int) {
		serve.Store(func(w http.ResponseWriter) {
			w.Header().Set("Content-Length", fmt.Sprint(len(script)+missing))
			fmt.Fprint(w, script)
		})
	}
	o.Env = append(o.Env, "DECKHAND_CLAUDE_INSTALLER="+installer.URL)
	const good = "#!/bin/bash\ninstall -D ~/stand-in/program ~/.local/bin/claude\n"

	o.reaches(api.NotInstalled, "status")
	o.fails(fault.ClaudeMissing, "claude", "start")
	offer(good, 0)
	wantText(t, o.fails(fault.Usage, "claude", "install"), "consent")
	offer(good, 100)
	wantText(t, o.fails(fault.DownloadFailed, "claude", "install", "--yes"), "cut short")
	offer("<html>Sign in to the hotel's Wi-Fi", 0)
	o.fails(fault.DownloadFailed, "claude", "install", "--yes")
	offer("#!/bin/bash\necho Checksum verification failed; exit 1\n", 0)
	wantText(t, o.fails(fault.ClaudeFailed, "claude", "install", "--yes"), "Checksum verification failed")
	o.reaches(api.NotInstalled, "status")
	offer(good, 0)
	o.reaches(api.SignedOut, "install", "--yes")

	o.fails(fault.ClaudeSignedOut, "claude", "start")
	if url := o.reaches(api.Asking, "login").Question.URL; !strings.HasSuffix(url, "state="+strings.Repeat("Zx9-Qw4_Lm7", 36)) {
		t.Errorf("the sign-in's link is %s", url)
	}
	if said := o.fails(fault.ClaudeFailed, "claude", "answer", "wrong-code"); !strings.Contains(said, "Login failed") || strings.Contains(said, "wrong-code") || strings.Contains(said, "Zx9") {
		t.Errorf("a wrong code gave:\n%s", said)
	}
	o.reaches(api.Asking, "login")
	if status := o.reaches(api.Stopped, "answer", "right-code#state"); status.Account != "owner@example.com" {
		t.Errorf("signed in as %+v", status)
	}
}

func TestClaudeStartedTwiceAtOnce(t *testing.T) {
	o := newOwner(t, "link")
	var starts sync.WaitGroup
	var succeeded atomic.Int32
	for range 3 {
		starts.Go(func() {
			if o.Command(t.Context(), "claude", "start").Run() == nil {
				succeeded.Add(1)
			}
		})
	}
	starts.Wait()
	if runs := bytes.Count([]byte(read(t, o.Path("stand-in/log"))), []byte(`"argv"`)); runs != 1 || succeeded.Load() != 1 {
		t.Errorf("%d sessions began, and %d commands succeeded", runs, succeeded.Load())
	}
}

func TestClaudeFromAPairedComputer(t *testing.T) {
	u := overSSH(t)
	deck := lab.OwnerAt(t, u.deckHome)
	deck.Script("link")
	lab.WriteFiles(t, deck.Home, map[string]string{"stand-in/signed-in": "", "stand-in/program": lab.StandInClaude, "game/notes": ""})
	lab.Must(t, os.Chmod(deck.Path("stand-in/program"), 0o755))
	says := func(args ...string) string {
		command := u.Command(t.Context(), append([]string{"claude"}, args...)...)
		command.Env = append(command.Env, "DECKHAND_CLAUDE=~/stand-in/program", "MY_TOKEN=secret")
		out, err := command.CombinedOutput()
		if err != nil {
			t.Errorf("claude %s: %v\n%s", args, err, out)
		}
		return string(out)
	}
	defer says("stop")
	wantText(t, says("start", "--folder", "game"), lab.StandInLink, deck.Path("game"))
	wantText(t, says("status"), lab.StandInLink)
	if deck.Seen().Env["MY_TOKEN"] != "" {
		t.Error("the computer's environment went to the Deck")
	}
}

func TestClaudePanelSettings(t *testing.T) {
	o := newOwner(t)
	want := func(want claude.Settings, args ...string) {
		t.Helper()
		var got claude.Settings
		if o.Run(&got, append([]string{"claude", "settings"}, args...)...); got != want {
			t.Errorf("settings %s: got %+v, want %+v", args, got, want)
		}
	}
	want(claude.Settings{SidebarTab: true, AutoUpdate: true})
	lab.WriteFiles(t, o.Home, map[string]string{"homebrew/settings/decky-claude/settings.json": `{"auto_update": false}`})
	want(claude.Settings{SidebarTab: true, Folder: "/a=b"}, "folder=/a=b")
	o.fails(fault.Usage, "claude", "settings", "model=opus", "auto_update=perhaps")
	want(claude.Settings{SidebarTab: true, Folder: "/a=b"})

	const file, damaged = ".config/deckhand/panel.json", `{"version": 1, "da`
	lab.WriteFiles(t, o.Home, map[string]string{file: damaged})
	wantText(t, o.fails(fault.BadState, "claude", "settings", "model=opus"), file)
	want(claude.Settings{SidebarTab: true}, "--reset")
	if read(t, o.Path(file+".old")) != damaged {
		t.Error("the damaged settings were not kept")
	}
}
