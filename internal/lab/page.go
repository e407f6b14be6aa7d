//go:build linux

package lab

import (
	"bufio"
	"context"
	"encoding/json"
	"strings"
	"sync"
	"syscall"
)

// UI is a running `deckhand ui`.
type UI struct {
	URL, Origin, Secret string
	PID                 int
	Stop                func()
}

// StartUI serves the page on a free port until the test ends. Env is added to the computer's.
func (c *Computer) StartUI(env []string, flags ...string) (ui UI) {
	c.tb.Helper()
	command := c.Command(context.Background(), append([]string{"ui", "--port=0", "--json"}, flags...)...)
	var problems strings.Builder
	command.Env, command.Stderr = append(command.Env, env...), &problems
	stdout, err := command.StdoutPipe()
	Must(c.tb, err)
	Must(c.tb, command.Start())
	stop := sync.OnceFunc(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		if err := command.Wait(); err != nil || problems.Len() > 0 {
			c.tb.Errorf("deckhand ui ended with %v\n%s", err, &problems)
		}
	})
	c.tb.Cleanup(stop)
	Must(c.tb, json.NewDecoder(bufio.NewReader(stdout)).Decode(&ui))
	ui.Origin, ui.Secret, _ = strings.Cut(ui.URL, "/#key=")
	ui.PID, ui.Stop = command.Process.Pid, stop
	return ui
}

// LanternColour is JavaScript for what the page's live view shows of the lantern game: "red", "blue" or "".
const LanternColour = `(([r, , b]) => r > 200 ? "red" : b > 200 ? "blue" : "")(document.getElementById("screen").getContext("2d").getImageData(640, 400, 1, 1).data)`
