package api

import "time"

// LaunchRecord is what the Deck knows of a game's latest launch. Every command tells of the game from it.
type LaunchRecord struct {
	Game    string       `json:"game"`
	Build   SentBuild    `json:"build"`
	Started time.Time    `json:"started,omitzero"` // zero if it has never been launched
	State   GameState    `json:"state"`
	Fatal   string       `json:"fatal,omitempty"` // the engine's error that the game did not survive
	Errors  ScriptErrors `json:"errors"`
	Ending  *Ending      `json:"ending,omitempty"`
}

// GameState is what a game is doing.
type GameState string

// The states.
const (
	GameStarting GameState = "starting"
	GameDrawing  GameState = "drawing"
	GameRunning  GameState = "running" // nothing tells its frames
	GameFrozen   GameState = "frozen"
	GameHung     GameState = "hung"
	GameAtError  GameState = "error" // it shows its engine's error screen
	GameEnded    GameState = "ended"
)

// SentBuild says which build a Deck has, and who sent it.
type SentBuild struct {
	Hash   string    `json:"hash,omitempty"`
	Commit string    `json:"commit,omitempty"`
	Dirty  bool      `json:"dirty,omitempty"`
	By     string    `json:"by,omitempty"`
	At     time.Time `json:"at,omitzero"`
}

// ScriptErrors are the errors in a game's log that it survived.
type ScriptErrors struct {
	Count int      `json:"count"`
	First []string `json:"first,omitempty"` // the first few that differ
}
