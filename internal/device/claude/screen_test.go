//go:build linux

package claude

import (
	"slices"
	"strings"
	"testing"

	"deckhand/internal/api"
)

func drawn(output string) screen {
	emulator := newEmulator()
	_, _ = emulator.WriteString(strings.ReplaceAll(output, "\n", "\r\n"))
	return capture(emulator)
}

const (
	link   = "https://claude.ai/code/session_01abc"
	banner = "/remote-control is active · " + link + "\n\n"
	prompt = "────\n❯\u00a0\n────\n  ? for shortcuts   "
)

func TestQuestionsByShape(t *testing.T) {
	for name, c := range map[string]struct {
		output  string
		options []string
		cursor  int
	}{
		"in a box":          {"╭───╮\n│ Do you trust the files? │\n│ │\n│ ❯ 1. Yes, proceed │\n│   2. No, exit │\n╰───╯\n Enter to confirm", []string{"Yes, proceed", "No, exit"}, 0},
		"without numbers":   {" Trust?\n\n   Yes\n ❯ No, exit\n\n Enter to confirm · Esc to cancel", []string{"Yes", "No, exit"}, 1},
		"an ASCII pointer":  {" New MCP server found\n > 1. Use it\n   2. Do not", []string{"Use it", "Do not"}, 0},
		"with descriptions": {"Select login method:\n\n ❯ 1. Subscription\n      Pro or Max\n\n   2. Console\n      By usage", []string{"Subscription", "Console"}, 0},
		"redrawn in place":  {"Resume?\n ❯ 1. From summary\n   2. In full\x1b[1A\r  \x1b[1B\r ❯", []string{"From summary", "In full"}, 1},
		"after a title":     {"Go on?\n ❯ 1. A\n   2. B\x1b]0;✳ Claude Code\x07", []string{"A", "B"}, 0},
		"yes or no":         {"Enable Remote Control? (y/n) ", []string{"Yes", "No"}, 0},
		"the prompt":        {"Tips\n 1. Run /init\n 2. Ask\n" + prompt, nil, 0},
		"a list once typed": {"❯ 1. stop the game\n  2. start it\n\n● Done.\n" + prompt, nil, 0},
		"already answered":  {" ❯ 1. Yes\n   2. No\n" + banner, nil, 0},
		"erased":            {" ❯ 1. Yes\n   2. No\x1b[2J\x1b[HLoading", nil, 0},
	} {
		q := drawn(c.output).question()
		if (q == nil) != (c.options == nil) || q != nil && (!slices.Equal(q.Options, c.options) || q.cursor != c.cursor || q.Text == "") {
			t.Errorf("%s: got %+v", name, q)
		}
	}
}

func TestSignInLinkOverSeveralLines(t *testing.T) {
	url := "https://claude.ai/oauth/authorize?state=" + strings.Repeat("abcdefghi-", 41)
	shown := drawn("Visit: " + url + "\nPaste code here if prompted > secret")
	if q := shown.question(); q == nil || q.URL != url {
		t.Errorf("got %+v", q)
	}
	if output := shown.output(); output != "" {
		t.Errorf("the output gives away %q", output)
	}
}

func TestTheConversationDoesNotSteerTheState(t *testing.T) {
	s := &supervisor{plan: plan{Config: t.TempDir(), Status: api.ClaudeStatus{State: api.Starting, Session: &api.ClaudeSession{}}}}
	status := s.Status
	for _, frame := range []struct {
		output string
		state  api.ClaudeState
	}{
		{"Remote Control disconnected\n" + prompt, api.Starting},
		{banner + prompt + "/rc failed", api.Starting},
		{"Remote Control disconnected\n" + banner + prompt, api.Running},
		{banner + "● The log has\n  https://claude.ai/code/session_other\n" + prompt, api.Running},
		{banner + "● The log says that Remote Control failed\n" + prompt, api.Running},
		{banner + "❯ Remote Control disconnected, why?\n" + prompt, api.Running},
		{banner + "● Steam says: Not logged in\n  Not logged in since Monday\n" + prompt, api.Running},
		{banner + "● Its footer said\n  /rc failed\n" + prompt, api.Running},
		{banner + prompt + "/rcreconnecting…", api.LinkLost},
		{banner + prompt + "/rc connecting…", api.LinkLost},
		{banner + prompt, api.LinkLost},
		{banner + prompt + "· /rc", api.Running},
		{banner + "Remote Control disconnected\n" + prompt + "/rc", api.LinkLost},
		{banner + prompt + "/rc", api.LinkLost},
		{banner + prompt + "/rc active", api.Running},
		{banner + prompt + "RemoteControlfailed", api.LinkLost},
		{banner + prompt, api.LinkLost},
		{banner + prompt + "Remote Control active", api.Running},
	} {
		status = s.nextStatus(status, drawn(frame.output))
		if status.State != frame.state || (status.URL == link) != (frame.state == api.Running) {
			t.Fatalf("%q gave %+v, want %s", frame.output, status, frame.state)
		}
	}
}
