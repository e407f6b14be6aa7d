package api

import (
	"time"

	"deckhand/internal/fault"
)

// The calls for Claude Code. Those that begin something answer at once, and ClaudeAwait follows it.
var (
	ClaudeStart    = Call[ForClaude[ClaudeRequest], None, ClaudeStatus]{"claude.start"}
	ClaudeInstall  = Call[ForClaude[None], None, ClaudeStatus]{"claude.install"}
	ClaudeLogin    = Call[ForClaude[None], None, ClaudeStatus]{"claude.login"}
	ClaudeAnswer   = Call[ForClaude[Answer], None, ClaudeStatus]{"claude.answer"}
	ClaudeStop     = Call[ForClaude[None], None, ClaudeStatus]{"claude.stop"}
	ClaudeAwait    = Call[ForClaude[string], None, ClaudeStatus]{"claude.await"}  // for a revision other than this
	ClaudeSessions = Call[ForClaude[int], None, []PastSession]{"claude.sessions"} // at most this many
	ClaudeFolders  = Call[ForClaude[None], None, []ClaudeFolder]{"claude.folders"}
)

// ForClaude is a request, with the variables that Claude Code gets on top of the agent's.
type ForClaude[Request any] struct {
	Env     []string
	Request Request
}

// LastSession stands, in a resume, for the one that deckhand ran last.
const LastSession = "last"

// ClaudeRequest asks for a remote session. Every field may be empty.
type ClaudeRequest struct {
	Folder, Model, Effort string
	Resume                string        // a session's id, the start of one, or LastSession
	Timeout               time.Duration // for the link
	AllowedTools          []string      // the MCP tools that change nothing, and so need no approval
}

// ClaudeState is the one word for where Claude Code stands on a Deck.
type ClaudeState string

// The states, in the order in which an owner meets them.
const (
	NotInstalled ClaudeState = "not_installed"
	Installing   ClaudeState = "installing"
	SignedOut    ClaudeState = "signed_out"
	SigningIn    ClaudeState = "signing_in"
	Stopped      ClaudeState = "stopped"
	Starting     ClaudeState = "starting"
	Asking       ClaudeState = "asking"
	Running      ClaudeState = "running" // there is a link
	LinkLost     ClaudeState = "lost"
	Failed       ClaudeState = "failed"
)

// ClaudeStatus is stored, and crosses between builds, so its fields keep their meaning.
type ClaudeStatus struct {
	State    ClaudeState    `json:"state"`
	Active   bool           `json:"active"` // there is a process to stop
	Revision string         `json:"revision"`
	URL      string         `json:"url,omitempty"`
	Session  *ClaudeSession `json:"session,omitempty"`
	Question *Question      `json:"question,omitempty"`
	Problem  *fault.Error   `json:"problem,omitempty"`
	Output   string         `json:"output,omitempty"` // the end of what it printed, when that explains something
	Version  string         `json:"version,omitempty"`
	Account  string         `json:"account,omitempty"`
	Plan     string         `json:"plan,omitempty"`
}

// ClaudeSession is how a session was started.
type ClaudeSession struct {
	ID      string    `json:"id"`
	Folder  string    `json:"folder"`
	Model   string    `json:"model"`
	Effort  string    `json:"effort"`
	Started time.Time `json:"started"`
}

// Question is something that Claude Code asks in its terminal. Without options, it takes a line of text.
type Question struct {
	ID      string   `json:"id"`
	Text    string   `json:"text"`
	Options []string `json:"options,omitempty"`
	URL     string   `json:"url,omitempty"` // where the owner gets that text
}

// Answer is an option's number from 1, the start of its words, or the text. An empty Question means the present one.
type Answer struct {
	Question string `json:"question"`
	Text     string `json:"text"`
}

// PastSession is a conversation that Claude Code has kept.
type PastSession struct {
	ID       string    `json:"id"`
	Title    string    `json:"title"`
	Folder   string    `json:"folder"`
	Modified time.Time `json:"modified"`
	Problem  string    `json:"problem,omitempty"` // why it cannot be resumed as it is
}

// ClaudeFolder is a folder to offer for a session.
type ClaudeFolder struct {
	Path  string `json:"path"`
	Label string `json:"label"`
}
