//go:build linux

package gamescope

import "deckhand/internal/device/wayland"

// bindConsole is gamescope_private, with the one command "help".
func (g *compositor) bindConsole(c *client, id wayland.Object, _ int) object {
	const destroy, execute = 0, 1 // requests
	const log, executed = 0, 1    // events
	return func(request *wayland.Message) error {
		switch {
		case request.Opcode == destroy:
			c.destroy(id)
		case request.Opcode != execute:
			return errNoSuchRequest
		case request.Text() != "help":
			c.send(id, log, "Command not found.")
		default:
			c.send(id, log, "adaptive_sync: Whether adaptive sync is enabled")
			c.send(id, log, "help: List all commands and variables")
			if g.release.displayedTimes {
				c.send(id, log, "mangoapp_use_output_timing: ")
			}
			c.send(id, executed)
		}
		return nil
	}
}
