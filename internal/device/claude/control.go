//go:build linux

package claude

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"time"

	"github.com/gofrs/flock"

	"deckhand/internal/api"
	"deckhand/internal/device/service"
	"deckhand/internal/fault"
	"deckhand/internal/pause"
)

// watchLimit is how long Await waits for a change before it answers anyway.
const awaitLimit = 25 * time.Second

// send makes a request of the supervisor. If there is none, or it ends meanwhile, the status is the one it saved.
func (c Code) send(ctx context.Context, asked request) (api.ClaudeStatus, error) {
	conn, err := atSocket(c.dir, net.Dial)
	if err != nil {
		return c.dir.saved(), nil
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_ = conn.SetDeadline(time.Now().Add(2 * awaitLimit))
	_ = json.NewEncoder(conn).Encode(asked) // if this fails, so does the read
	var reply response
	switch err := json.NewDecoder(conn).Decode(&reply); {
	case ctx.Err() != nil:
		return reply.Status, ctx.Err()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return reply.Status, fault.New(fault.Failed, "the session's supervisor does not answer").
			Fix("End the process `%s claude supervise`.", c.dir.binary())
	case err != nil:
		return c.dir.saved(), nil
	case reply.Version > format:
		return reply.Status, fault.New(fault.BadState, "a newer deckhand started this session").Fix("Update deckhand.")
	case reply.Refusal != nil:
		return reply.Status, reply.Refusal
	}
	return reply.Status, nil
}

// Await returns the status, once its revision is not the given one or a while has passed.
func (c Code) Await(ctx context.Context, revision string) (api.ClaudeStatus, error) {
	deadline := time.Now().Add(awaitLimit)
	for {
		status, err := c.send(ctx, request{After: revision})
		if err != nil || status.Active {
			return status, err
		}
		if status.Revision != revision || time.Now().After(deadline) || pause.For(ctx, 50*time.Millisecond) != nil {
			return c.idleStatus(ctx, status), ctx.Err()
		}
	}
}

// idleStatus is the status while nothing runs. That Claude Code is missing or signed out matters more than
// how the last session ended.
func (c Code) idleStatus(ctx context.Context, last api.ClaudeStatus) api.ClaudeStatus {
	_, now := c.inspect(ctx)
	last.Version, last.Account, last.Plan = now.Version, now.Account, now.Plan
	if now.State != api.Stopped {
		if last.State != api.Failed {
			last.Problem = now.Problem
		}
		last.State = now.State
	}
	return last
}

// Answer passes the owner's answer to Claude Code.
func (c Code) Answer(ctx context.Context, answer api.Answer) (api.ClaudeStatus, error) {
	if status, err := c.send(ctx, request{}); err == nil && !status.Active {
		return status, noQuestion()
	}
	status, err := c.send(ctx, request{Answer: &answer})
	if err == nil && !status.Active {
		status = c.idleStatus(ctx, status)
	}
	return status, err
}

// Stop ends whatever runs, and forgets a failure.
func (c Code) Stop(ctx context.Context) (api.ClaudeStatus, error) {
	unlock, err := c.lock(ctx)
	if err != nil {
		return api.ClaudeStatus{}, err
	}
	defer unlock()
	status, err := c.send(ctx, request{Stop: true})
	if err == nil && status.State != api.Stopped {
		status = api.ClaudeStatus{State: api.Stopped, Revision: newRevision(), Session: status.Session}
		err = c.dir.save(status)
	}
	return c.idleStatus(ctx, status), err
}

// lock is held while a supervisor is started or stopped, by whichever agent.
func (c Code) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(string(c.dir), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	lock := flock.New(c.dir.path("lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fault.New(fault.Busy, "another command is starting or stopping Claude Code: %w", err).
			Fix("Try again in a moment.")
	}
	return func() { _ = lock.Close() }, nil
}

// begin has a supervisor carry out a plan, which prepare makes from the last status once nothing else is under way.
// With replaceLost, a session that has lost its link is stopped, but only when the plan is ready.
func (c Code) begin(
	ctx context.Context, replaceLost bool, prepare func(last api.ClaudeStatus) (plan, error),
) (api.ClaudeStatus, error) {
	unlock, err := c.lock(ctx)
	if err != nil {
		return api.ClaudeStatus{}, err
	}
	defer unlock()
	last, err := c.send(ctx, request{})
	if err != nil {
		return last, err
	}
	if last.Active && (last.State != api.LinkLost || !replaceLost) {
		return last, busy(last)
	}
	work, err := prepare(last)
	if err == nil {
		last, err = c.send(ctx, request{Stop: true})
	}
	if err != nil {
		return last, err
	}
	if work.Status.Session == nil {
		work.Status.Session = last.Session // it can still be resumed after a sign-in
	}
	work.Env = c.environ()
	work.Config = c.config()
	return c.launch(context.WithoutCancel(ctx), work, last.Revision) // the lock must outlast the start
}

func busy(status api.ClaudeStatus) error {
	switch status.State {
	case api.Running:
		return fault.New(fault.Busy, "a session is already running, at %s", status.URL).
			Fix("Use that one, or end it with `deckhand claude stop`.")
	case api.LinkLost:
		return fault.New(fault.Busy, "a session is already open, and has lost its link").
			Fix("Run `deckhand claude resume`, or `deckhand claude stop`.")
	}
	doing := map[api.ClaudeState]string{
		api.Installing: "being installed", api.SigningIn: "signing in",
		api.Starting: "starting", api.Asking: "waiting for an answer",
	}
	return fault.New(fault.Busy, "Claude Code is already %s", doing[status.State]).
		Fix("See `deckhand claude status`, or end it with `deckhand claude stop`.")
}

func (c Code) launch(ctx context.Context, work plan, revision string) (status api.ClaudeStatus, err error) {
	text, err := json.Marshal(work)
	defer os.Remove(c.dir.path(planFile)) // it holds the environment
	if err = errors.Join(err, c.dir.keepBinary(), os.WriteFile(c.dir.path(planFile), text, 0o600)); err != nil {
		return status, err
	}
	if err := service.Start(ctx, "claude", []string{c.dir.binary(), "claude", "supervise"}, nil); err != nil {
		return status, err
	}
	// A supervisor listens before it saves its first status.
	saved := func() bool { return c.dir.saved().Revision != revision }
	if started, _ := pause.Until(ctx, 5*time.Millisecond, 30*time.Second, saved); started {
		return c.Await(ctx, "")
	}
	return status, fault.New(fault.Failed, "the session's supervisor did not start").
		Fix("See `journalctl --user --unit 'deckhand-claude-*'` on the Deck.")
}
