package diagnose

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"deckhand/internal/api"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
)

// Mode is the kind of session that the Deck's user has.
type Mode string

// The modes.
const (
	Gaming    Mode = "gaming"
	Desktop   Mode = "desktop"
	NoSession Mode = "none"
)

// Situation is what decides what can safely be done now. Any of it can change at any moment.
type Situation struct {
	Deck    session.Name `json:"deck"`
	Display Display      `json:"display"`
	Focus   *Focus       `json:"focus"` // in Gaming Mode
	Origin  Origin       `json:"session_origin"`
	Machine api.Machine  `json:"machine"`
}

// Display is the mode, with its evidence.
type Display struct {
	Mode               Mode           `json:"mode"`
	Gamescope          *api.Gamescope `json:"gamescope"`
	GamescopeProcesses []api.Process  `json:"gamescope_processes"`
	DesktopProcesses   []api.Process  `json:"desktop_processes"`
	RuntimeSockets     []string       `json:"runtime_sockets"`
	Capture            string         `json:"capture"` // the back ends
	Input              string         `json:"input"`
	Available          bool           `json:"screenshot_and_input_tools_available"`
	Consequence        string         `json:"consequence"`
}

// Focus is the app that input would reach.
type Focus struct {
	api.App
	Beneath     *api.App `json:"beneath,omitempty"` // the game under one of Steam's menus
	Consequence string   `json:"consequence"`
}

// Origin says what started the caller.
type Origin struct {
	OnDeck         bool          `json:"on_deck"`
	InsidePlugin   bool          `json:"inside_plugin"`
	ClaudePID      int           `json:"claude_pid,omitempty"`
	LoaderPID      int           `json:"loader_pid,omitempty"`
	Unit           string        `json:"systemd_unit"`
	Ancestors      []api.Process `json:"ancestor_chain"`
	DiesWithLoader bool          `json:"restarting_plugin_loader_kills_this_session"`
	Consequence    string        `json:"consequence"`
}

// Context looks at the Deck's session, and at where this very process comes from.
func Context(ctx context.Context, deck *session.Session, report progress.Func) (Situation, error) {
	var request api.LookRequest
	if deck.Deck.Local() {
		request.PID = os.Getpid()
	}
	seen, err := session.Do(ctx, deck, api.Look, request, nil, report)
	situation := Situation{Deck: deck.Name(), Display: displayOf(seen), Origin: originOf(seen), Machine: seen.Machine}
	if situation.Display.Mode == Gaming && seen.Gamescope != nil {
		situation.Focus = focusOf(*seen.Gamescope)
	}
	return situation, err
}

// modeOf is not fooled by a gamescope that is only a window on a desktop.
func modeOf(seen api.Surroundings) Mode {
	switch {
	case len(seen.DesktopProcesses) > 0:
		return Desktop
	case seen.Gamescope != nil || len(seen.GamescopeProcesses) > 0:
		return Gaming
	case seen.Display != "":
		return Desktop
	}
	return NoSession
}

func displayOf(seen api.Surroundings) Display {
	d := Display{
		Mode: modeOf(seen), Gamescope: seen.Gamescope, RuntimeSockets: orEmpty(seen.Sockets),
		GamescopeProcesses: orEmpty(seen.GamescopeProcesses), DesktopProcesses: orEmpty(seen.DesktopProcesses),
		Capture: seen.Capture.Backend, Input: seen.Keyboard.Backend,
	}
	problem := cmp.Or(seen.Capture.Problem, seen.Keyboard.Problem)
	d.Available = problem == nil
	switch {
	case d.Mode == NoSession:
		d.Consequence = "There is no screen to see or to send input to. Logs and doctor still work."
	case !d.Available:
		d.Consequence = "Screenshots or input will fail: " + problem.Message + ". " + problem.Remedy
	case d.Mode == Gaming:
		d.Consequence = "Screenshots and input reach whatever is in front. Restarting Steam ends the session and any game."
	default:
		d.Consequence = "Screenshots show the whole desktop, and input goes to its focused window, whatever that is: look before typing."
	}
	return d
}

const steamAppID = 769

func focusOf(g api.Gamescope) *Focus {
	focus := &Focus{App: g.Focused, Consequence: "Input reaches this game."}
	switch {
	case g.Focused.AppID == 0:
		focus.Consequence = "No app has the input."
	case g.Focused.AppID == steamAppID && g.Shown.AppID != steamAppID && g.Shown.AppID != 0:
		focus.Beneath = &g.Shown
		focus.Consequence = "One of Steam's menus is open over the game, and takes the input."
	case g.Focused.AppID == steamAppID:
		focus.Consequence = "Input reaches Steam's own interface, and no game."
	}
	return focus
}

func originOf(seen api.Surroundings) Origin {
	pidOf := func(names ...string) int {
		for _, process := range seen.Ancestors {
			if slices.Contains(names, process.Name) {
				return process.PID
			}
		}
		return 0
	}
	o := Origin{
		OnDeck: len(seen.Ancestors) > 0, ClaudePID: pidOf("claude"), LoaderPID: pidOf("PluginLoader", "Decky Loader"),
		Unit: seen.Unit, Ancestors: orEmpty(seen.Ancestors),
	}
	o.InsidePlugin = o.LoaderPID != 0 || o.Unit == "plugin_loader.service"
	o.DiesWithLoader = o.InsidePlugin
	switch {
	case o.InsidePlugin:
		o.Consequence = "This session descends from Decky. Restarting plugin_loader.service, or reloading the plugin, ends it at once, and it does not come back."
	case !o.OnDeck:
		o.Consequence = "This session runs on another computer, and survives a restart of Decky, Steam or the Deck."
	case strings.HasPrefix(o.Unit, "deckhand-"):
		o.Consequence = "This session is a service of its own, and survives a restart of Decky or Steam, but not of the Deck."
	default:
		o.Consequence = "This session does not descend from Decky, and survives its restart. A change of mode may close the terminal that it runs in."
	}
	return o
}
