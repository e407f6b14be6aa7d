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
)

// watchLimit is how long Await waits for a change before it answers anyway.
const watchLimit = 25 * time.Second

// tell gives the supervisor an order. Without one, or once it has gone, the status is what it left.
func (c Code) tell(ctx context.Context, o order) (api.ClaudeStatus, error) {
	conn, err := atSocket(c.dir, net.Dial)
	if err != nil {
		return c.dir.left(), nil
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_ = conn.SetDeadline(time.Now().Add(2 * watchLimit))
	_ = json.NewEncoder(conn).Encode(o) // if this fails, so does the read
	var reply report
	switch err := json.NewDecoder(conn).Decode(&reply); {
	case ctx.Err() != nil:
		return reply.Status, ctx.Err()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return reply.Status, fault.New(fault.Failed, "the session's supervisor does not answer").Fix("End the process `%s claude supervise`.", c.dir.binary())
	case err != nil:
		return c.dir.left(), nil
	case reply.Version > format:
		return reply.Status, fault.New(fault.BadState, "a newer deckhand started this session").Fix("Update deckhand.")
	case reply.Refusal != nil:
		return reply.Status, reply.Refusal
	}
	return reply.Status, nil
}

// Await returns the status, once its revision is not the given one or a while has passed.
func (c Code) Await(ctx context.Context, revision string) (api.ClaudeStatus, error) {
	for deadline := time.Now().Add(watchLimit); ; time.Sleep(50 * time.Millisecond) {
		status, err := c.tell(ctx, order{After: revision})
		if err != nil || status.Active {
			return status, err
		}
		if status.Revision != revision || time.Now().After(deadline) || ctx.Err() != nil {
			return c.atRest(ctx, status), ctx.Err()
		}
	}
}

// atRest puts what stands in the way of a session before how the last one ended.
func (c Code) atRest(ctx context.Context, left api.ClaudeStatus) api.ClaudeStatus {
	_, now := c.inspect(ctx)
	left.Version, left.Account, left.Plan = now.Version, now.Account, now.Plan
	if now.State != api.Stopped {
		if left.State != api.Failed {
			left.Problem = now.Problem
		}
		left.State = now.State
	}
	return left
}

// Answer passes the owner's answer to Claude Code.
func (c Code) Answer(ctx context.Context, answer api.Answer) (api.ClaudeStatus, error) {
	if status, err := c.tell(ctx, order{}); err == nil && !status.Active {
		return status, noQuestion()
	}
	status, err := c.tell(ctx, order{Answer: &answer})
	if err == nil && !status.Active {
		status = c.atRest(ctx, status)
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
	status, err := c.tell(ctx, order{Stop: true})
	if err == nil && status.State != api.Stopped {
		status = api.ClaudeStatus{State: api.Stopped, Revision: newRevision(), Session: status.Session}
		err = c.dir.save(status)
	}
	return c.atRest(ctx, status), err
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
		return nil, fault.New(fault.Busy, "another command is starting or stopping Claude Code: %w", err).Fix("Try again in a moment.")
	}
	return func() { _ = lock.Close() }, nil
}

// begin has a supervisor carry out a plan, which prepare makes from the last status once nothing else is under way.
// A session that has lost its link makes room, if so allowed, and only when the plan is ready.
func (c Code) begin(ctx context.Context, replaceLost bool, prepare func(last api.ClaudeStatus) (plan, error)) (api.ClaudeStatus, error) {
	unlock, err := c.lock(ctx)
	if err != nil {
		return api.ClaudeStatus{}, err
	}
	defer unlock()
	last, err := c.tell(ctx, order{})
	if err != nil {
		return last, err
	}
	if last.Active && (last.State != api.LinkLost || !replaceLost) {
		return last, busy(last)
	}
	work, err := prepare(last)
	if err == nil {
		last, err = c.tell(ctx, order{Stop: true})
	}
	if err != nil {
		return last, err
	}
	if work.Status.Session == nil {
		work.Status.Session = last.Session // it can still be resumed after a sign-in
	}
	work.Env, work.Config = c.environ(), c.config()
	return c.launch(context.WithoutCancel(ctx), work, last.Revision) // the lock must outlast the start
}

func busy(status api.ClaudeStatus) error {
	switch status.State {
	case api.Running:
		return fault.New(fault.Busy, "a session is already running, at %s", status.URL).Fix("Use that one, or end it with `deckhand claude stop`.")
	case api.LinkLost:
		return fault.New(fault.Busy, "a session is already open, and has lost its link").Fix("Run `deckhand claude resume`, or `deckhand claude stop`.")
	}
	doing := map[api.ClaudeState]string{api.Installing: "being installed", api.SigningIn: "signing in", api.Starting: "starting", api.Asking: "waiting for an answer"}
	return fault.New(fault.Busy, "Claude Code is already %s", doing[status.State]).Fix("See `deckhand claude status`, or end it with `deckhand claude stop`.")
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
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if c.dir.left().Revision != revision { // it listens before it writes
			return c.Await(ctx, "")
		}
	}
	return status, fault.New(fault.Failed, "the session's supervisor did not start").Fix("See `journalctl --user --unit 'deckhand-claude-*'` on the Deck.")
}
