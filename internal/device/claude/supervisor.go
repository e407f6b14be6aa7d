//go:build linux

package claude

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
)

const (
	planFile    = "plan.json"
	answerLimit = 15 * time.Minute
)

// plan is a supervisor's work. The first status says which kind it is.
type plan struct {
	Argv, Env   []string
	Dir, Config string
	Timeout     time.Duration // for the link, the next question or the end
	Status      api.ClaudeStatus
}

type supervisor struct {
	plan
	dir      stateDir
	terminal *terminal
	stop     chan struct{}
	answers  chan pendingAnswer

	// These belong to run.
	pid      int
	answered string // the question that may still be on the screen
	link     string // the last one that was up

	indicatedDown bool // the last loss of the link showed in the footer's indicator

	mutex   sync.Mutex
	status  api.ClaudeStatus
	changed chan struct{} // closed with the next status
}

// Supervise carries out the plan that the agent has left, and answers for it until it ends.
func Supervise(ctx context.Context) error {
	runtime.LockOSThread() // the child dies with the thread that started it
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(10) // the heap is nearly all the screen, which stays
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	s := &supervisor{
		dir: stateIn(home), stop: make(chan struct{}, 1),
		answers: make(chan pendingAnswer), changed: make(chan struct{}),
	}
	text, err := os.ReadFile(s.dir.path(planFile))
	if err == nil {
		err = json.Unmarshal(text, &s.plan)
	}
	if err != nil {
		return fault.New(fault.Usage, "there is nothing to supervise: %w", err).Fix("Run `deckhand claude start`.")
	}
	listener, err := s.dir.listen()
	if err != nil {
		return err
	}
	s.Status.Active = true
	s.publish(s.Status)
	go s.serve(listener)

	last := s.run(ctx)
	last.Active = false
	last.URL = ""
	last.Revision = newRevision()
	return s.dir.save(last) // callers read it when their connection ends, with this process
}

// run returns the status to leave behind, once the program has gone.
func (s *supervisor) run(ctx context.Context) api.ClaudeStatus {
	var err error
	if s.terminal, err = openTerminal(&exec.Cmd{Path: s.Argv[0], Args: s.Argv, Env: s.Env, Dir: s.Dir}); err != nil {
		problem := fault.New(fault.ClaudeFailed, "cannot run %s: %w", s.Argv[0], err).Fix("Install Claude Code again.")
		return failed(s.Status, problem, "")
	}
	defer s.terminal.stop()
	s.pid = s.terminal.pid

	status := s.Status
	deadline := time.NewTimer(s.Timeout)
	for {
		var poll <-chan time.Time
		if status.State == api.Starting { // the link may come only in Claude Code's processInfo
			poll = time.After(100 * time.Millisecond)
		}
		var answer pendingAnswer
		var refusal error
		select {
		case <-s.terminal.changed:
			s.terminal.awaitFrame()
		case <-poll:
		case answer = <-s.answers:
			refusal = s.answer(status.Question, answer.Answer)
		case <-deadline.C:
			return s.timedOut(status)
		case <-s.terminal.exited:
			if ctx.Err() != nil { // systemd signals the whole service
				return interrupted(status)
			}
			return s.ended(status)
		case <-ctx.Done():
			return interrupted(status)
		case <-s.stop:
			return api.ClaudeStatus{State: api.Stopped, Session: status.Session}
		}

		next := s.nextStatus(status, s.terminal.snapshot())
		if next.State == api.Failed {
			return next
		}
		switch {
		case linked(next):
			deadline.Stop()
		case next.State == api.Asking && !reflect.DeepEqual(next.Question, status.Question):
			deadline.Reset(answerLimit)
		case next.State != status.State:
			deadline.Reset(s.Timeout)
		}
		if !reflect.DeepEqual(next, status) {
			status = next
			s.publish(status)
		}
		if answer.done != nil {
			answer.done <- refusal
		}
	}
}
