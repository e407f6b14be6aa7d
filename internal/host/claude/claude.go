// Package claude starts, follows and stops Claude Code on a Deck, and keeps what the Decky panel remembers.
package claude

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skip2/go-qrcode"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
)

// Remote is Claude Code on one Deck.
type Remote struct {
	Deck   *session.Session
	Report progress.Func
}

// Status is Claude Code's status, with the QR code of the link that the owner needs now.
type Status struct {
	api.ClaudeStatus
	QR []string `json:"qr,omitempty"` // rows of 1 for dark and 0 for light, with the margin
}

// Link is the address of the QR code.
func (s Status) Link() string {
	if s.Question != nil && s.Question.URL != "" {
		return s.Question.URL
	}
	return s.URL
}

func withQR(from api.ClaudeStatus, err error) (Status, error) {
	status := Status{ClaudeStatus: from}
	if code, err := qrcode.New(status.Link(), qrcode.Low); err == nil { // it fails when there is no link
		for _, modules := range code.Bitmap() {
			row := []byte(strings.Repeat("0", len(modules)))
			for x, dark := range modules {
				if dark {
					row[x] = '1'
				}
			}
			status.QR = append(status.QR, string(row))
		}
	}
	return status, err
}

// call passes our whole environment to Claude Code on this machine. A remote Deck gets only DECKHAND_CLAUDE*.
func call[Request, Result any](
	ctx context.Context, r Remote, call api.Call[api.ForClaude[Request], api.None, Result], request Request,
) (Result, error) {
	env := os.Environ()
	if !r.Deck.Deck.Local() {
		env = slices.DeleteFunc(env, func(entry string) bool { return !strings.HasPrefix(entry, "DECKHAND_CLAUDE") })
	} else if program := os.Getenv("DECKHAND_CLAUDE"); strings.Contains(program, "/") {
		env = append(env, "DECKHAND_CLAUDE="+r.resolve(program))
	}
	return session.Do(ctx, r.Deck, call, api.ForClaude[Request]{Env: env, Request: request}, nil, r.Report)
}

// resolve starts a relative path from the working folder on this machine. On another, it starts from the home folder.
func (r Remote) resolve(path string) string {
	if full, err := filepath.Abs(path); err == nil && r.Deck.Deck.Local() && path != "" && path[0] != '~' {
		return full
	}
	return path
}

// Start begins a session. Like Install, Login and Answer, it returns at once; Settle waits for what comes of it.
func (r Remote) Start(ctx context.Context, request api.ClaudeRequest) (Status, error) {
	request.Folder = r.resolve(request.Folder)
	request.Effort = strings.ToLower(request.Effort)
	if err := checkChoice(request.Model, request.Effort); err != nil {
		return Status{}, err
	}
	return withQR(call(ctx, r, api.ClaudeStart, request))
}

func checkChoice(model, effort string) error {
	efforts := []string{"low", "medium", "high", "xhigh", "max", "ultracode"}
	if effort != "" && !slices.Contains(efforts, effort) {
		return fault.New(fault.Usage, "there is no effort %q", effort).
			Fix("Choose one of %s.", strings.Join(efforts, ", "))
	}
	if !regexp.MustCompile(`^(\w[\w.:\[\]-]*)?$`).MatchString(model) {
		return fault.New(fault.Usage, "%q is not the name of a model", model).
			Fix("Give a name such as sonnet or opus, or a model's full id.")
	}
	return nil
}

// Install runs Claude Code's own installer. The owner must have agreed.
func (r Remote) Install(ctx context.Context) (Status, error) {
	return withQR(call(ctx, r, api.ClaudeInstall, api.None{}))
}

// Login begins the sign-in.
func (r Remote) Login(ctx context.Context) (Status, error) {
	return withQR(call(ctx, r, api.ClaudeLogin, api.None{}))
}

// Answer gives the owner's answer to the question in the status.
func (r Remote) Answer(ctx context.Context, answer api.Answer) (Status, error) {
	return withQR(call(ctx, r, api.ClaudeAnswer, answer))
}

// Stop ends a session, a sign-in or an installation.
func (r Remote) Stop(ctx context.Context) (Status, error) {
	return withQR(call(ctx, r, api.ClaudeStop, api.None{}))
}

// Status returns at once, unless its revision is still the given one. Then it waits up to 25 s for a change.
func (r Remote) Status(ctx context.Context, after string) (Status, error) {
	return withQR(call(ctx, r, api.ClaudeAwait, after))
}

// Settle waits until there is a link, a question or an end. The Deck keeps the deadlines.
func (r Remote) Settle(ctx context.Context, status Status) (_ Status, err error) {
	var printed []string
	working := []api.ClaudeState{api.Starting, api.Installing, api.SigningIn}
	for err == nil && slices.Contains(working, status.State) {
		lines := strings.Split(status.Output, "\n")
		for _, line := range lines {
			if line != "" && !slices.Contains(printed, line) {
				r.Report(progress.Event{Kind: progress.Output, Text: line})
			}
		}
		printed = lines
		status, err = r.Status(ctx, status.Revision)
	}
	return status, err
}

// Failure is the status's problem as an error, with what Claude Code printed.
func (s Status) Failure() error {
	if s.Problem == nil {
		return nil
	}
	failure := *s.Problem
	if s.Output != "" {
		failure.Message += "\n  | " + strings.ReplaceAll(s.Output, "\n", "\n  | ")
	}
	return &failure
}

// Sessions lists the newest past sessions.
func (r Remote) Sessions(ctx context.Context, limit int) ([]api.PastSession, error) {
	sessions, err := call(ctx, r, api.ClaudeSessions, limit)
	return append([]api.PastSession{}, sessions...), err
}

// Folders lists folders to work in, the default first.
func (r Remote) Folders(ctx context.Context) ([]api.ClaudeFolder, error) {
	return call(ctx, r, api.ClaudeFolders, api.None{})
}
