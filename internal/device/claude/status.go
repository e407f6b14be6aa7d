//go:build linux

package claude

import (
	"cmp"

	"deckhand/internal/api"
	"deckhand/internal/fault"
)

// nextStatus works out the next status from the screen.
func (s *supervisor) nextStatus(status api.ClaudeStatus, shown screen) api.ClaudeStatus {
	status.Question = nil
	if q := shown.question(); q == nil {
		s.answered = ""
	} else if q.ID != s.answered {
		status.Question = &q.Question
	}
	if s.Status.State == api.Installing {
		status.Output = shown.output()
	}
	if s.Status.State == api.Starting {
		status = s.sessionStatus(status, shown)
	}
	switch {
	case linked(status):
		if !shown.bottom(2).mentions("enter to confirm") { // other questions go to the phone
			status.Question = nil
		}
	case status.State == api.Failed:
	case status.Question != nil:
		status.State = api.Asking
	default:
		status.State = s.Status.State
	}
	return status
}

func (s *supervisor) sessionStatus(status api.ClaudeStatus, shown screen) api.ClaudeStatus {
	info := readProcessInfo(s.Config, s.pid)
	if info.SessionID != "" { // /clear begins another session
		session := *status.Session
		session.ID = info.SessionID
		status.Session = &session
	}
	recorded := sessionLink().FindString(sessionURL + info.BridgeSessionID)
	latest := shown.linkNotice()
	footer := shown.bottom(footerLines).linkNotice()
	shows, indicatorLine := shown.indicator()
	switch {
	case status.State == api.Running && shows == linkDown && footer.refusal == nil:
		s.indicatedDown = true
		return linkLost(status, lost(linkDropped), indicatorLine)
	case status.State == api.Running && footer.dropped:
		s.indicatedDown = false
		return linkLost(status, cmp.Or(footer.refusal, lost(linkDropped)), shown.bottom(footerLines).output())
	case status.State == api.Running:
		if latest.announced {
			s.link = cmp.Or(latest.link, s.link)
		}
		status.URL = cmp.Or(recorded, s.link)
	case status.State == api.LinkLost:
		// When the notice of the loss fades, the banner from the start is the last notice again. That proves nothing.
		announced := footer.announced && (footer.link != s.link || shown.bottom(1).linkNotice().announced)
		// A bare "/rc" may be a cut-off "/rc failed", unless there was room for that when the link went down.
		indicated := shows == linkUp || shows == linkUnstated && s.indicatedDown
		if (announced || indicated && !footer.dropped) && shows != linkDown {
			s.link = cmp.Or(footer.link, s.link)
			status.State, status.URL = api.Running, cmp.Or(recorded, s.link)
			status.Problem, status.Output = nil, ""
		}
	case status.Question != nil && latest.link == "":
	case latest.refusal != nil:
		return failed(status, latest.refusal, "")
	case !latest.dropped && shows != linkDown && cmp.Or(recorded, latest.link) != "":
		s.link = cmp.Or(recorded, latest.link)
		status.State, status.URL = api.Running, s.link
	}
	return status
}

const linkDropped = "Claude Code has lost its link to your phone"

// footerLines is where Claude Code's notices are. Above them is the conversation, which can say anything.
const footerLines = 5

func failed(status api.ClaudeStatus, problem *fault.Error, output string) api.ClaudeStatus {
	status.State, status.Problem, status.Output = api.Failed, problem, output
	return status
}

func linkLost(status api.ClaudeStatus, problem *fault.Error, output string) api.ClaudeStatus {
	status = failed(status, problem, output)
	status.State, status.URL = api.LinkLost, ""
	return status
}

// linked reports whether a session has had a link.
func linked(status api.ClaudeStatus) bool {
	return status.State == api.Running || status.State == api.LinkLost
}

func (s *supervisor) timedOut(status api.ClaudeStatus) api.ClaudeStatus {
	const remedy = "Check the Deck's internet connection and try again."
	problem := fault.New(fault.ClaudeFailed, "%s had not finished after %v", s.name(), s.Timeout).Fix(remedy)
	switch status.State {
	case api.Asking:
		problem = fault.New(fault.ClaudeFailed, "nobody answered Claude Code's question in %.0f minutes",
			answerLimit.Minutes()).Fix("Start again.")
	case api.Starting:
		problem = fault.New(fault.ClaudeNoLink, "%s never connected: no link in %v", s.name(), s.Timeout).Fix(remedy)
	}
	return failed(status, problem, s.terminal.snapshot().output())
}

func (s *supervisor) ended(status api.ClaudeStatus) api.ClaudeStatus {
	shown := s.terminal.snapshot()
	exit := s.terminal.exit
	how := "exit status 0"
	if exit != nil {
		how = exit.Error()
	}
	switch {
	case exit == nil && (status.State == api.Running || s.Status.State != api.Starting):
		return api.ClaudeStatus{State: api.Stopped, Session: status.Session}
	case linked(status):
		return linkLost(status, lost("Claude Code ended by itself ("+how+")"), shown.bottom(footerLines).output())
	case s.Status.State == api.Starting:
		problem := fault.New(fault.ClaudeNoLink, "%s ended before it had a link (%s)", s.name(), how).
			Fix("See what it printed, and start again.")
		return failed(status, cmp.Or(shown.linkNotice().refusal, problem), shown.output())
	}
	problem := fault.New(fault.ClaudeFailed, "%s failed (%s)", s.name(), how).Fix("See what it printed, and try again.")
	return failed(status, problem, shown.output())
}

func (s *supervisor) name() string {
	switch s.Status.State {
	case api.Installing:
		return "Claude Code's installer"
	case api.SigningIn:
		return "the sign-in"
	}
	return "Claude Code " + cmp.Or(s.Status.Version, "(version unknown)")
}
