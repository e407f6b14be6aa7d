// Package runs turns what was recorded of a game into a saved run, and reads runs from files.
//
// A workflow that measures goes through it and the two packages under it:
//
//	plan, err := archive.For(game, deckName).Plan(choice) // first, so that a missing baseline costs no wait
//	take, err := runs.Summarise(recording)                // or runs.FromSDK; once for each of --runs
//	run := runs.New(setup, takes...)
//	result, err := plan.Conclude(run)                     // judges and saves; package report prints the result
package runs

import (
	"cmp"
	"maps"
	"time"
)

// Version is the format of a saved run. glitchless-deck's files have none, and are a subset of it.
const Version = 1

// Run is one saved measurement, of one or several takes.
type Run struct {
	Version int       `json:"version"`
	Name    string    `json:"name"`
	Created time.Time `json:"created,omitzero"`
	Setup
	SecretsDigest string `json:"secrets_digest,omitempty"` // of the secrets that were taken out of Args

	Measure Measure   `json:"measure"`         // of all takes together
	Takes   []Measure `json:"takes,omitempty"` // of each, if there are several
	Notes   []string  `json:"notes,omitempty"`

	Traces []Trace `json:"-"` // of each take that has frames; only files hold them, as they are long
	Path   string  `json:"-"` // the file that it was read from
}

// Setup is what was measured, where and how.
type Setup struct {
	Game       string     `json:"game"`
	Deck       Deck       `json:"deck"`
	Warmup     float64    `json:"warmup"` // seconds
	Args       []string   `json:"args"`
	Git        *Git       `json:"git"`
	Intake     *string    `json:"intake"`
	Conditions Conditions `json:"conditions"`
}

// Deck names the machine.
type Deck struct {
	Name    string `json:"name"`
	Address string `json:"address"`
}

// Git is the state of the game's sources.
type Git struct {
	SHA   string `json:"sha"`
	Dirty bool   `json:"dirty"`
}

// Conditions decide whether two runs can be compared. A zero field is unknown.
type Conditions struct {
	Source     string   `json:"source,omitempty"` // of the frame times; different kinds of time need different names
	Model      string   `json:"model,omitempty"`
	CPU        string   `json:"cpu,omitempty"`
	GPU        string   `json:"gpu,omitempty"`
	OS         string   `json:"os,omitempty"` // with its build
	RefreshHz  float64  `json:"refresh_hz,omitempty"`
	FPSCap     *float64 `json:"fps_cap,omitempty"` // points to 0 when it is known to be off
	PowerLimit float64  `json:"power_limit_w,omitempty"`
	Power      string   `json:"power,omitempty"` // Battery or Mains
	Build      string   `json:"build,omitempty"` // the hash of what was sent
	// SoftwareRendering means that the CPU draws, so that of the game's threads only the main one shows its own work.
	SoftwareRendering bool `json:"software_rendering,omitempty"`
	// FrameLimiter is "on" or "off". Without it, an FPSCap of 0 says nothing: early runs have that whatever the cap was.
	FrameLimiter string `json:"frame_limiter,omitempty"`
}

// Values of Conditions.Source that this package gives, and those of Conditions.Power.
const (
	SourceSDK      = "sdk"
	SourceMangoHud = "mangohud"

	Battery = "battery"
	Mains   = "mains"
)

// TargetFPS is the rate that the cap and the screen allow, or 0 if neither is known.
func (c Conditions) TargetFPS() float64 {
	if c.FPSCap == nil || *c.FPSCap == 0 {
		return c.RefreshHz
	}
	return min(*c.FPSCap, cmp.Or(c.RefreshHz, *c.FPSCap))
}

// Take is one stretch of play, summarised.
type Take struct {
	Measure Measure
	Trace   *Trace // nil from the SDK
	Notes   []string
}

// Trace is what plots are drawn from.
type Trace struct {
	Frames []uint32           `json:"frame_us"`
	Series map[string][]Point `json:"series,omitempty"` // by a sensor's or a cost's name
}

// Point is the seconds into a take, and a value.
type Point [2]float64

// Same reports whether both are one measurement, under whatever names. The time alone does not say: a clock can repeat it.
func (r *Run) Same(other *Run) bool {
	if r.Path != "" && r.Path == other.Path {
		return true
	}
	return !r.Created.IsZero() && r.Created.Equal(other.Created) && maps.Equal(r.Measure.Figures, other.Measure.Figures)
}

// Each returns the measure of each take.
func (r *Run) Each() []Measure {
	if len(r.Takes) == 0 {
		return []Measure{r.Measure}
	}
	return r.Takes
}
