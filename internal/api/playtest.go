package api

import (
	"time"

	"deckhand/internal/steps"
)

// The calls of playtests.
var (
	// FollowGame follows the latest run of a game, until it ends. A raw byte from the caller asks for a status at once.
	FollowGame = Call[FollowRequest, GameStatus, Ending]{"follow"}
	// AwaitEnd only waits for the end of the run of the game with an id.
	AwaitEnd = Call[string, None, Ending]{"await-end"}
	// Record reports what a person does with the controls, until the caller sends a raw byte.
	Record = Call[RecordRequest, RecordEvent, None]{"record"}
)

// FollowRequest names the game.
type FollowRequest struct {
	Game    string
	Freezes bool // the caller does, so a game that is stopped has not hung
}

// GameStatus is a piece of a game's log, or else what has become of the game since the last status.
type GameStatus struct {
	Log string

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
