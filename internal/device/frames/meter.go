//go:build linux

// Package frames records a running game from outside it: the time of every frame, the work of its
// processes and of the GPU, the machine's sensors, and the conditions that all these depend on.
package frames

import (
	"os"
	"path/filepath"

	"deckhand/internal/api"
	"deckhand/internal/device/awake"
	"deckhand/internal/device/game"
	"deckhand/internal/device/gamescope"
	"deckhand/internal/device/session"
	"deckhand/internal/device/steam"
)

// Meter measures the games of the user with one home folder. It keeps nothing between calls.
type Meter struct {
	Home  string
	Games *game.Library

	root string // of /sys, /proc/cpuinfo and /etc
}

// New opens no file.
func New(home string, games *game.Library) *Meter { return &Meter{home, games, "/"} }

// Plan says what a recording would be of, and readies a game's launch for one.
func (m *Meter) Plan(request api.MeasurePlanRequest) (plan api.MeasurePlan, err error) {
	_, gamingMode := gamescope.Find(session.Find(m.Home))
	if gamingMode && awake.ResetTimer(m.Home) != nil {
		plan.SleepsAfter = steam.Client{Home: m.Home}.SleepsAfter(findMachine(m.root).onBattery())
	}
	if !request.Launch {
		s, err := m.findSound(request.Game)
		if err != nil {
			return plan, err
		}
		s.screen.close()
		plan.Game, plan.Sent = s.name, s.run != nil
		return plan, nil
	}

	run, err := m.Games.Run(request.Game)
	if err != nil {
		return plan, err
	}
	plan.Game, plan.Sent, plan.Report = run.ID(), true, reportOf(run)
	if request.Bare && (request.Source == api.SourceMangoHud || request.Source == "" && !gamingMode) {
		planHUD(run, &plan)
	}
	// What an earlier run left must not be taken for this one's.
	if err := os.RemoveAll(run.MeasureFolder()); err != nil {
		return plan, err
	}
	return plan, os.MkdirAll(run.MeasureFolder(), 0o700)
}

// reportOf is where a game with the Glitchless SDK writes its own measurement.
func reportOf(run game.Run) string { return filepath.Join(run.MeasureFolder(), "sdk.json") }
