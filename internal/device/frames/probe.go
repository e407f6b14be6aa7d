//go:build linux

package frames

import (
	"context"
	"maps"
	"os/exec"
	"slices"

	"deckhand/internal/api"
	"deckhand/internal/device/gamescope"
	"deckhand/internal/device/session"
	"deckhand/internal/fault"
)

// Probe names the source that a measurement would try first, for a game launched for it. It records nothing.
func (m *Meter) Probe(ctx context.Context) (source string, err error) {
	env := session.Find(m.Home)
	if compositor, found := gamescope.Find(env); found {
		if info, err := compositor.Info(ctx); err != nil || info.PerformanceQuery {
			return api.SourceGamescope, err
		}
		if m.process(mangoappName) != 0 {
			return api.SourceMangoapp, nil
		}
		if m.process("gamescope-wl") != 0 {
			return api.SourceQueue, nil
		}
	} else if _, err := exec.LookPath("mangohud"); err == nil && env != nil {
		return api.SourceMangoHud, nil
	}
	if env.Display().Socket() != "" {
		return api.SourceX11, nil
	}
	return "", fault.New(fault.NoFrames, "nothing on this machine can tell a game's frame times").
		Fix("Measure in Gaming Mode, or log in to a desktop there and install MangoHud.")
}

// Hardware gives the model, whether it is a Deck's, the processor and the system, and the sensors that answer.
func (m *Meter) Hardware() (conditions api.Conditions, isDeck bool, sensors []string) {
	machine := findMachine(m.root)
	return machine.conditions(), machine.deckModel() != "", slices.Sorted(maps.Keys(machine.read()))
}
