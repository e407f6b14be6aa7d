package api

import (
	"time"

	"deckhand/internal/progress"
	"deckhand/internal/stack"
	"deckhand/internal/transfer/manifest"
	"deckhand/internal/transfer/wire"
)

// The calls that put games on a Deck and run them.
var (
	Status        = Call[None, None, DeckStatus]{"status"}
	Send          = Call[SendRequest, progress.Event, SendResult]{"send"} // its raw bytes are package wire's
	Art           = Call[ArtRequest, progress.Event, ArtResult]{"art"}
	Launch        = Call[LaunchRequest, progress.Event, LaunchResult]{"launch"} // a raw byte cancels it
	Stop          = Call[Claim, progress.Event, StopResult]{"stop"}
	Logs          = Call[LogsRequest, Log, None]{"logs"}
	Remove        = Call[Claim, progress.Event, RemoveResult]{"remove"}
	Owner         = Call[string, None, Origin]{"owner"} // takes a game's id
	Builds        = Call[BuildsRequest, None, SentBuilds]{"builds"}
	Crashes       = Call[string, CrashPiece, None]{"crashes"} // takes a game's id
	FindLibraries = Call[LibrariesRequest, None, Libraries]{"libraries"}
	ReachIntake   = Call[string, None, None]{"intake"} // takes a Glitchless server's URL
	Hold          = Call[Job, HoldEvent, None]{"hold"} // keeps the Deck for a job until it is cancelled
)

// DeckStatus is what is on a Deck and what runs there.
type DeckStatus struct {
	Steam          bool           `json:"steam"` // it is running
	SteamInstalled bool           `json:"steam_installed"`
	OnDeck         []string       `json:"on_deck"`
	Registered     []string       `json:"registered"`
	Running        []string       `json:"running"`
	Launches       []LaunchRecord `json:"launches"` // of the games that have been launched
	FreeBytes      int64          `json:"free_bytes"`
	Kept           Kept           `json:"kept"`
	Mode           Mode           `json:"mode"`
	Battery        *Battery       `json:"battery"` // null without one
	Measuring      bool           `json:"measuring"`
	Agent          AgentInfo      `json:"agent"`
}

// Kept is the files that were in a build's way, or that a removed game had made. Only the user deletes them.
type Kept struct {
	Bytes   int64    `json:"bytes"`
	Folders []string `json:"folders,omitempty"`
}

// AgentInfo identifies the process that answered.
type AgentInfo struct {
	PID   int    `json:"pid"`
	Build string `json:"build"`
}

// Job is some work that has the Deck to itself.
type Job struct {
	Token      string        // the same in all its calls
	By         string        // what those who wait for it are told
	WaitLimit  time.Duration // how long it waits for others
	OwnsInput  bool          // it plays or records, so that the input of others would spoil it
	AllowsLive bool          // but for that of a live view
}

// HoldEvent says whom a job waits for, and then that it has the Deck.
type HoldEvent struct {
	Waiting progress.Event
	Granted bool
}

// Claim names the game that a call changes, and the job that the call belongs to.
type Claim struct {
	ID   string
	Job  Job
	Lent bool // the job has a loan, without which it must run nothing
}

// Title is how a game starts.
type Title struct {
	Argv       []string
	Env        map[string]string
	Settings   map[string]string // Steam's
	Proton     bool
	OwnPad     bool          // plug our pad in before it starts
	Page       *Page         // for a web game, whose Argv[0] is the page to open
	QuitTime   time.Duration // how long it has to quit, if more than the usual
	UserFolder string        // where its engine may keep logs, under the home folder
}

// Page is how a web game is shown.
type Page struct {
	Port    int
	Query   string
	Browser string   // a word of its name; by default, the first that is installed
	Flags   []string // for the browser
}

// LibrariesRequest asks which shared libraries a native game would find.
type LibrariesRequest struct {
	Tool     string // Steam's compat_tool
	Names    []string
	Folders  []string // to search besides the usual
	Commands []string // that its scripts run: paths, or names on PATH
}

// Libraries is what a Deck has of them.
type Libraries struct {
	Found           map[string]SharedLibrary
	ContainerRead   bool // the tool is a container, and its files were found
	MissingCommands []string
}

// SharedLibrary is one of those.
type SharedLibrary struct {
	OnDeck, InContainer bool
	Versions            []string // of its symbols
}

// SendRequest replaces a game's build.
type SendRequest struct {
	Claim
	Title
	Intake        string // the Glitchless server that it reports to until the next send, if any
	Verify, Clean bool
	Watching      bool // more sends will follow
	Origin        Origin
	Sender        Sender
	Replace       bool                     // whatever the origin of the game that has this id
	Art           map[string]manifest.Hash // by kind
}

// Origin is the project that a game was sent from. The Deck stores it.
type Origin struct {
	Name       string `json:"name"` // the game's
	Folder     string `json:"folder"`
	Repository string `json:"repository"`
	Remote     string `json:"remote"` // the repository's owner, where it has one
	Computer   string `json:"computer"`
	State      string `json:"state"` // a hash that tells apart the users and CI runners of one computer
}

// Sender is who sends a build.
type Sender struct {
	Name     string // USER@COMPUTER
	Checkout string // a hash that tells apart the copies of a project
}

// BuildsRequest asks about a game for one checkout, or for none.
type BuildsRequest struct{ Game, Checkout string }

// SentBuilds is the build that a Deck has, and the last that the checkout sent there. Either may be zero.
type SentBuilds struct {
	Present, Yours SentBuild
	Owner          Origin // of Present
}

// Library is what became of a game's entry in Steam's library.
type Library string

// The outcomes for a library entry.
const (
	Registered Library = "registered" // Steam was told of it
	Unchanged  Library = "unchanged"  // Steam had it already
	NoSteam    Library = "absent"     // this machine has no Steam
)

// SendResult says what a send did, and which artwork the Deck still needs.
type SendResult struct {
	Transfer   wire.Summary
	Library    Library
	MissingArt []string
	Owner      Origin // with fault.OtherProject: where the Deck's game came from, if that is known
}

// ArtRequest sets library artwork.
type ArtRequest struct {
	Claim
	Pictures map[string][]byte // PNG or JPEG, by kind
}

// ArtResult says where the artwork went.
type ArtResult struct {
	AppID   uint32   `json:"appid"`
	Written []string `json:"written"`
	Grid    string   `json:"grid"`
	Kept    []string `json:"kept,omitempty"` // where pictures that we had not written are now
}

// LaunchRequest starts a game, with extra arguments for this run only.
type LaunchRequest struct {
	Claim
	Title
	Args []string
	// For this run of a native game only: more variables, and a program to start it through.
	RunEnv  map[string]string
	Through []string
}

// LaunchResult is a game that was seen running.
type LaunchResult struct {
	PID     int
	Window  bool // its window was seen too
	BySteam bool
	Errors  ScriptErrors
	Steam   SteamBuild // of an app
}

// SaveLimit is how long a game that is still writing has to quit. Closing one takes CloseLimit at most.
const (
	SaveLimit   = 30 * time.Second
	MaxQuitTime = time.Minute // that a project can ask for
	CloseLimit  = 2*MaxQuitTime + SaveLimit
)

// ClosedBy is what it took to end a game.
type ClosedBy string

// The ways, the gentlest first.
const (
	ByWindow ClosedBy = "window"
	BySignal ClosedBy = "signal"
	ByKill   ClosedBy = "kill"
)

// StopResult counts processes.
type StopResult struct {
	Stopped int      `json:"stopped"`
	Forced  int      `json:"forced"` // those that had to be killed
	By      ClosedBy `json:"by,omitempty"`
	Crash   string   `json:"crash,omitempty"` // the signal of which it died as it quit

	Stacks *stack.Dump `json:"stacks,omitempty"` // of that crash, or of one that came before the stop
}

// LogsRequest asks for what a game printed.
type LogsRequest struct {
	ID     string
	Lines  int  // from the end of each log; 0 is all
	All    bool // the run before too, and the logs of its engine and of Proton
	Follow bool
}

// Log is a piece of a log file.
type Log struct {
	Path     string `json:"path"`
	Modified int64  `json:"modified"` // seconds since the epoch
	Text     string `json:"text"`

	// NewLaunch is set, when following, on the first piece of each launch after the one that was there.
	NewLaunch bool `json:"new_launch,omitempty"`
	// Stacks are those of the run's crash. The computer sets them, on the log of that run.
	Stacks *stack.Dump `json:"stacks,omitempty"`
	// Failed comes in place of text, when the game is found to have crashed or met a fatal error.
	Failed *LaunchRecord `json:"-"`
	// Unread comes in place of text, as ScriptErrors has it.
	Unread bool `json:"-"`
}

// CrashPiece is the next bytes of a crash report's file.
type CrashPiece struct {
	Name     string // to save it under: relative, with slashes
	Path     string
	Modified time.Time
	Data     []byte
	Last     bool
}

// RemoveResult says what went and what was kept.
type RemoveResult struct {
	Removed  []string `json:"removed"`
	Kept     []string `json:"kept"` // where each thing that we had not written is now
	Warnings []string `json:"warnings"`
}
