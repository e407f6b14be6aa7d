package api

import "time"

// The calls that measure a game.
var (
	PlanMeasure = Call[MeasurePlanRequest, None, MeasurePlan]{"plan-measure"}
	// Measure records a running game. Its one event comes as the warm-up ends. A raw byte from the caller ends it early.
	Measure = Call[MeasureRequest, MeasureBegun, Recording]{"measure"}
)

// The sources of frame times, the best first.
const (
	SourceGamescope = "gamescope" // its performance query
	SourceMangoapp  = "mangoapp"  // a log of the Deck's overlay
	SourceQueue     = "queue"     // what gamescope sends to that overlay, while it is not running
	SourceMangoHud  = "mangohud"  // inside the game
	SourceX11       = "x11"       // the X server's reports of drawing
	SourceSDK       = "sdk"       // the game measures itself, and only when it is asked to
)

// MeasurePlanRequest asks what a measurement needs to know before it starts.
type MeasurePlanRequest struct {
	Game   string // an id; by default the game in front
	Source string // by default the best
	Launch bool   // the game is about to be launched
	Bare   bool   // and runs in no container or sandbox, so that MangoHud can go into it
}

// MeasurePlan says what will be measured, and how to launch it for that.
type MeasurePlan struct {
	Game        string // its id, or a name for one that we did not send
	Sent        bool
	SleepsAfter time.Duration // without input, where a job cannot keep the Deck awake; otherwise 0

	RunEnv  map[string]string
	Through []string
	Report  string // where the SDK is to write
}

// MeasureRequest is one stretch of play.
type MeasureRequest struct {
	Game, Source   string // as in the plan's request
	Warmup, Length time.Duration
}

// MeasureBegun says that frames count from now on.
type MeasureBegun struct{ Source string }

// Recording is the facts of one stretch of play. Judging them is left to the host.
type Recording struct {
	Game       string
	Frames     []time.Duration
	Report     []byte // the SDK's, in place of frames
	Elapsed    time.Duration
	Samples    []Sample
	Conditions Conditions

	BusiestThread string
	BatteryWh     float64 // when full
}

// Sample is the game's counters and the machine's sensors at one moment.
type Sample struct {
	At                  time.Duration
	Tree, Main, Waiting time.Duration // on a CPU, and for the main thread also waiting for one
	Busiest             time.Duration // in the last sample only
	GPU                 time.Duration
	Sensors             map[string]float64 // by their names in a saved run; one that is missing is left out
}

// Limiter says whether gamescope caps the frame rate.
type Limiter string

// Its states.
const (
	LimiterUnknown Limiter = ""
	LimiterOn      Limiter = "on"
	LimiterOff     Limiter = "off"
)

// Conditions are what a game's speed depends on, besides the game. A zero field is unknown.
type Conditions struct {
	Source            string
	Model, CPU, OS    string
	RefreshHz         float64
	FrameLimiter      Limiter
	PowerLimit        float64 // in watts
	OnBattery         bool
	Build             string
	SoftwareRendering bool
}
