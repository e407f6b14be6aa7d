package api

import (
	"fmt"
	"image"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/steps"
)

// Input plays a sequence, timed on the Deck, and answers when its input has happened.
var Input = Call[InputRequest, InputEvent, InputResult]{"input"}

// InputRequest is a sequence with all that it needs.
type InputRequest struct {
	Steps  []steps.Step
	Images map[string][]byte // the references of `wait image`, by the name in the step
	Shot   Shot              // how to take its screenshots

	ThenLook string // names a screenshot to take once the steps have succeeded. If that fails, it only warns

	Game   string // the id for `wait log` and `freeze`; by default the one game of ours that runs
	Prefer string // the id to choose if several run, or none
	Token  string // of the job that it is a part of, if any
	OwnPad bool   // never use Steam's pad

	HoldLimit    time.Duration // how long what stays held or frozen may outlive the sequence
	EndsWithLink bool          // and it ends with the connection too

	OnlyInFront bool // fail as Busy, with nothing pressed, unless Game is in front
	WatchGame   bool // fail if the game has crashed, or does so meanwhile
	ReportSteps bool // send an event as each step is done
	WatchedLog  bool // each `wait log` is the next that FollowGame was told to want
}

// Shot says what to make of the screen.
type Shot struct {
	GameOnly bool            // leave out Steam's overlays and the cursor
	Glance   bool            // the cursor may be left out, if that is faster
	Region   image.Rectangle // empty is all of it
	MaxSize  int             // of the longer side; 0 is full size
	Quality  int             // of a JPEG, which a name ending in .jpg or .jpeg asks for; 0 is the usual
}

// InputEvent is a capture, a step that is done, a look that needs a TextAnswer, or a warning.
type InputEvent struct {
	Capture *Capture
	Done    *StepDone
	Look    *TextLook
	Warning string
}

// StepDone says that a step is over.
type StepDone struct {
	Index int
	After time.Duration // from the start of the sequence
	Found *Found        // if it waited on a condition
}

// Capture is a picture of the screen.
type Capture struct {
	Name   string
	Data   []byte          // PNG or JPEG
	Size   image.Point     // of the picture
	Region image.Rectangle // the part of the screen that it shows
	Screen image.Point
	Source string        // gamescope, StreamSource, kwin, wlroots or x11
	At     time.Duration // its planned moment in the sequence
	Late   time.Duration // how long after that it was taken, if that is worth telling
	Blank  bool          // all one colour
}

// StreamSource is gamescope's video stream, from which a picture costs little.
const StreamSource = "gamescope-stream"

// InputResult is a sequence that has happened.
type InputResult struct {
	Took   time.Duration
	Route  Route
	Found  []Found
	Held   int           // controls that are still away from rest
	Frozen bool          // a game is still paused
	Game   *LaunchRecord // with WatchGame: of the game that the steps met, if any
}

// NoLookAfterwards is the warning for a screen that could not be captured after some steps.
func NoLookAfterwards(err error) string {
	return fmt.Sprintf("The screen could not be captured afterwards: %v. %s", err, fault.From(err).Remedy)
}

// Route names the way that each kind of input took. What was not used is empty.
type Route struct {
	Keyboard string `json:"keyboard,omitempty"` // uinput, xtest or wlroots
	Mouse    string `json:"mouse,omitempty"`
	Pointer  string `json:"pointer,omitempty"` // absolute pointing: those, or gamescope
	Text     string `json:"text,omitempty"`
	Pad      string `json:"pad,omitempty"`    // steam or uinput
	Player   int    `json:"player,omitempty"` // the pad's slot in Steam, from 1, where that is known
}

// Found is what ended a wait.
type Found struct {
	Step  string        `json:"step"`
	After time.Duration `json:"-"`              // from the start of the sequence
	Line  string        `json:"line,omitempty"` // of the log, or of the screen as it was read
	At    *Point        `json:"at,omitempty"`   // the middle of the image or the text
}

// Point is a pixel of the screen.
type Point struct {
	X int `json:"x"`
	Y int `json:"y"`
}
