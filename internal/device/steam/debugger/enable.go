//go:build linux

package debugger

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"deckhand/internal/api"
	"deckhand/internal/device/steam"
	"deckhand/internal/durable"
	"deckhand/internal/fault"
)

// Set makes or removes the file that Steam looks for when it starts. It never restarts Steam, which would end a game.
func (d Debugger) Set(_ context.Context, request api.DebuggerRequest) (api.Debugger, error) {
	state, flag := d.State(), steam.Locate(d.Home).DebuggerFlag()
	ours := filepath.Join(d.Home, api.DataFolder, "enabled-debugger") // marks the flag as one that we made
	var err error
	switch {
	case request.On && state.State == api.DebuggerNoSteam:
		return state, state.Problem
	case request.On && !state.Enabled && state.Exposed != "" && !request.EvenIfExposed:
		return state, fault.New(fault.DebuggerOff,
			"the debugger would give everyone on the network your Steam session, without a password: %s",
			state.Exposed).
			Fix("%s On a network that you trust, add --even-if-exposed instead.", api.StopForwarding)
	case request.On && !state.Enabled:
		if err = durable.WriteFile(ours, nil, 0o644); err == nil {
			err = durable.WriteFile(flag, nil, 0o644)
		}
	case request.Off && state.Enabled && !exists(ours):
		return state, fault.New(fault.Usage, "deckhand did not enable the debugger, and what did may need it, as Decky does").
			Fix("If nothing does, delete %s on the Deck yourself.", flag)
	case request.Off && state.Enabled && exists(filepath.Join(d.Home, "homebrew/services/PluginLoader")):
		return state, fault.New(fault.Usage, "Decky is installed, and does not work without the debugger").
			Fix("Uninstall Decky first.")
	case request.Off && state.Enabled:
		err = errors.Join(os.Remove(flag), os.Remove(ours))
	default:
		return state, nil
	}
	return d.State(), err
}
