package api

import (
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/steps"
)

// The calls of playtests.
var (
	// FollowGame follows the latest run of a game, until it ends. A raw byte from the caller asks for a status at once.
	FollowGame = Call[FollowRequest, GameStatus, Ending]{"follow"}
	// Responds says whether the game with an id takes an event within a second.
	Responds = Call[string, None, bool]{"responds"}
	// AwaitEnd only waits for the end of the run of the game with an id.
	AwaitEnd = Call[string, None, Ending]{"await-end"}
	// Record reports what a person does with the controls, until the caller sends a raw byte.
	Record = Call[RecordRequest, RecordEvent, None]{"record"}
)

// FollowRequest names the game.
type FollowRequest struct {
	Game    string
	Freezes bool         // the caller does, so a game that is stopped has not hung
	Log     *LogPatterns // nil leaves the log unread
}

// LogPatterns are the regular expressions of a flow, for one launch.
type LogPatterns struct {
	Wanted   []string // of its `wait log` steps, in order
	Unwanted []string
	Allowed  []string // the script errors that are no offence, if only some are
}

// LogNews is what a game has printed since the last status. All of it was judged, but not all may be sent.
type LogNews struct {
	Offences  map[string]string // the first line that matched each unwanted pattern
	Unallowed string            // the first script error that no allowed pattern matched
	LeftOut   int               // lines before these
	Lines     []LogLine
}

// LogLine is a line of a game's output.
type LogLine struct {
	At   time.Duration // from the start of the call
	Text string
}

// LogLost is the error for a verdict that would rest on output that nobody has read.
func LogLost(game string) error {
	return fault.New(fault.Failed, "some of what %s printed was lost before it could be read", game).
		Fix("The Deck keeps about the last 100 MB of a log, if its disk has room. Free some, or have the game print less.")
}

// GameStatus is what has become of a game since the last status.
type GameStatus struct {
	At     time.Duration // from the start of the call
	Log    LogNews
	Record LaunchRecord
	Age    time.Duration // of the launch

	Answers      int // how many of the caller's bytes came before the log was read
	Frames       int
	Total, Worst time.Duration // of those frames
	Draws        bool          // it has been seen to draw one frame after another, and is not frozen
	NoFrames     bool          // no frame can be expected: nothing tells its frames, or it is frozen
	Silence      time.Duration // since its last frame
}

// RecordRequest says what to record besides the pad.
type RecordRequest struct{ Keyboard bool }

// RecordEvent names a device that is now listened to, or is what was done on one.
type RecordEvent struct {
	Device string
	Played steps.Timed
}
