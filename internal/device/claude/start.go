//go:build linux

package claude

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
)

// Start begins a remote session, new or resumed.
func (c Code) Start(ctx context.Context, request api.ClaudeRequest) (api.ClaudeStatus, error) {
	return c.begin(ctx, request.Resume != "", func(last api.ClaudeStatus) (work plan, err error) {
		session, kept, err := c.chooseSession(request, last.Session)
		if err != nil {
			return work, err
		}
		if session.Folder, err = c.workingFolder(session.Folder); err != nil {
			return work, err
		}
		program, status := c.inspect(ctx)
		if status.Problem != nil {
			return work, status.Problem
		}
		briefing, err := c.writeBriefing(request.AllowedTools)
		if err != nil {
			return work, err
		}
		// --remote-control and the lists swallow any bare word after them, so a flag follows each.
		argv := append([]string{program, "--remote-control"}, briefing...)
		if session.Model != "" {
			argv = append(argv, "--model", session.Model)
		}
		if session.Effort != "" {
			argv = append(argv, "--effort", session.Effort)
		}
		if kept {
			argv = append(argv, "--resume", session.ID)
		} else {
			session.ID = newUUID()
			argv = append(argv, "--session-id", session.ID)
		}
		session.Started = time.Now()
		status.State, status.Session = api.Starting, &session
		timeout := cmp.Or(request.Timeout, 30*time.Second)
		return plan{Argv: argv, Dir: session.Folder, Timeout: timeout, Status: status}, nil
	})
}

// chooseSession settles which session is meant, and whether Claude Code has kept a conversation of it.
func (c Code) chooseSession(
	request api.ClaudeRequest, last *api.ClaudeSession,
) (session api.ClaudeSession, kept bool, err error) {
	session = api.ClaudeSession{
		ID: request.Resume, Folder: request.Folder, Model: request.Model, Effort: request.Effort,
	}
	switch {
	case request.Resume == "":
		return session, false, nil
	case request.Resume == api.LastSession && last == nil:
		return session, false, fault.New(fault.NoSession, "no session has run here yet").
			Fix("Run `deckhand claude start`.")
	case request.Resume == api.LastSession:
		session = api.ClaudeSession{
			ID: last.ID, Folder: cmp.Or(request.Folder, last.Folder),
			Model: cmp.Or(request.Model, last.Model), Effort: cmp.Or(request.Effort, last.Effort),
		}
	}
	past, err := c.findSession(session.ID)
	if request.Resume == api.LastSession && fault.Is(err, fault.NoSession) {
		return session, false, nil // nobody had said anything in it
	}
	// Our own session is open until this one takes its place.
	if err == nil && c.openSessions()[past.ID] && (last == nil || last.ID != past.ID) {
		err = fault.New(fault.Busy, "that session is open in another Claude Code").
			Fix("Close it there, or start a new one.")
	}
	session.ID, session.Folder = past.ID, cmp.Or(session.Folder, past.Folder)
	return session, true, err
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
