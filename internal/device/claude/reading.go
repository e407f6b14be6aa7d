//go:build linux

package claude

import (
	"cmp"

	"deckhand/internal/api"
	"deckhand/internal/fault"
)

// read works out the next status from the screen.
func (s *supervisor) read(status api.ClaudeStatus, shown screen) api.ClaudeStatus {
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
		status = s.readSession(status, shown)
	}
	switch {
	case status.State == api.Running || status.State == api.LinkLost:
		if !shown.bottom(2).mentions("enter to confirm") { // the others are on the phone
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

func (s *supervisor) readSession(status api.ClaudeStatus, shown screen) api.ClaudeStatus {
	note := presenceOf(s.Config, s.pid)
	if session := *status.Session; note.SessionID != "" { // /clear begins another
		session.ID, status.Session = note.SessionID, &session
	}
	latest, noted := shown.news(), sessionLink().FindString(sessionURL+note.BridgeSessionID)
	footer := shown.bottom(footerLines).news()
	shows, indicatorLine := shown.indicator()
	switch {
	case status.State == api.Running && shows == linkDown && footer.refusal == nil:
		status.State, status.URL, status.Output = api.LinkLost, "", indicatorLine
		status.Problem, s.indicatedDown = lost(linkDropped), true
	case status.State == api.Running && footer.dropped:
		s.indicatedDown = false
		status.State, status.URL, status.Output = api.LinkLost, "", shown.bottom(footerLines).output()
		status.Problem = cmp.Or(footer.refusal, lost(linkDropped))
	case status.State == api.Running:
		if latest.announced {
			s.link = cmp.Or(latest.link, s.link)
		}
		status.URL = cmp.Or(noted, s.link)
	case status.State == api.LinkLost:
		// When the notice fades, the first banner is the last word again, and proves nothing.
		announced := footer.announced && (footer.link != s.link || shown.bottom(1).news().announced)
		// A bare indicator may be one that was cut short, unless it has had room to say that the link was down.
		indicated := shows == linkUp || shows == linkUnsaid && s.indicatedDown
		if (announced || indicated && !footer.dropped) && shows != linkDown {
			s.link = cmp.Or(footer.link, s.link)
			status.State, status.URL, status.Problem, status.Output = api.Running, cmp.Or(noted, s.link), nil, ""
		}
	case status.Question != nil && latest.link == "":
	case latest.refusal != nil:
		return failed(status, latest.refusal, "")
	case !latest.dropped && shows != linkDown && cmp.Or(noted, latest.link) != "":
		s.link = cmp.Or(noted, latest.link)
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

func (s *supervisor) timedOut(status api.ClaudeStatus) api.ClaudeStatus {
	const remedy = "Check the Deck's internet connection and try again."
	problem := fault.New(fault.ClaudeFailed, "%s had not finished after %v", s.name(), s.Patience).Fix(remedy)
	switch status.State {
	case api.Asking:
		problem = fault.New(fault.ClaudeFailed, "nobody answered Claude Code's question in %.0f minutes", answerLimit.Minutes()).Fix("Start again.")
	case api.Starting:
		problem = fault.New(fault.ClaudeNoLink, "%s never connected: no link in %v", s.name(), s.Patience).Fix(remedy)
	}
	return failed(status, problem, s.terminal.look().output())
}

func (s *supervisor) ended(status api.ClaudeStatus) api.ClaudeStatus {
	shown, exit := s.terminal.look(), s.terminal.exit
	linked := status.State == api.Running || status.State == api.LinkLost
	how := "exit status 0"
	if exit != nil {
		how = exit.Error()
	}
	switch {
	case exit == nil && (status.State == api.Running || s.Status.State != api.Starting):
		return api.ClaudeStatus{State: api.Stopped, Session: status.Session}
	case linked:
		status.State, status.Problem, status.Output = api.LinkLost, lost("Claude Code ended by itself ("+how+")"), shown.bottom(footerLines).output()
		return status
	case s.Status.State == api.Starting:
		problem := fault.New(fault.ClaudeNoLink, "%s ended before it had a link (%s)", s.name(), how).Fix("See what it printed, and start again.")
		return failed(status, cmp.Or(shown.news().refusal, problem), shown.output())
	}
	return failed(status, fault.New(fault.ClaudeFailed, "%s failed (%s)", s.name(), how).Fix("See what it printed, and try again."), shown.output())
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
