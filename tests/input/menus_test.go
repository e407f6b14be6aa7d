//go:build linux

package input

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/game"
	"deckhand/internal/device/gamescope"
	"deckhand/internal/device/input"
	"deckhand/internal/device/input/evdev"
	"deckhand/internal/device/sequencer"
	"deckhand/internal/device/session"
	"deckhand/internal/fault"
	"deckhand/internal/lab"
	"deckhand/internal/steps"
	"deckhand/internal/virtual"
)

const someGame = 7

// gamingMode is a virtual Deck with Steam's pad, which is there with no game too. The menus read every pad but that.
type gamingMode struct {
	*virtual.Deck
	t      *testing.T
	steams evtest
}

func startGamingMode(t *testing.T) gamingMode {
	deck, err := virtual.Start(t.Context(), virtual.Options{})
	lab.Must(t, err)
	t.Cleanup(func() { lab.Must(t, deck.Close()) })
	lab.WriteFiles(t, deck.Home, map[string]string{".local/share/Steam/config/virtualgamepadinfo.txt": "[slot 1]\nname=ElfPad\n"})
	_, steams := plugSteamPad(t, 0)
	return gamingMode{deck, t, steams}
}

func (g gamingMode) focus(app int) {
	const name = "GAMESCOPE_FOCUSED_APP"
	command := exec.Command(lab.Tool(g.t, "xprop"), "-root", "-f", name, "32c", "-set", name, fmt.Sprint(app))
	command.Env = session.Find(g.Home)
	lab.Must(g.t, command.Run())
}

func testMenus(t *testing.T) {
	g := startGamingMode(t)
	devices, pad := newDevices(t, g.Home), input.Needs{Pad: true}

	lab.Must(t, os.Rename(evdev.Uinput, evdev.Uinput+".aside"))
	_, err := devices.Prepare(t.Context(), pad)
	lab.Must(t, os.Rename(evdev.Uinput+".aside", evdev.Uinput))
	wantFault(t, err, fault.InputFailed, input.UdevRule)

	want(t, input.Probe(t.Context(), g.Home).Pad.Backend, "uinput")
	prepare(t, devices, pad, api.Route{Pad: "uinput", Player: 2})
	ours := startEvtest(t, "ElfPad")
	do(t, devices, "pad press b", "pad down a", "pad stick left 100 0")
	ours.expect(t, "305 1", "305 0", "304 1", "ABS_X 32767")

	// What is held is no new press in the game, and moves there when it next changes.
	g.focus(someGame)
	want(t, input.Probe(t.Context(), g.Home).Pad.Backend, "steam")
	do(t, devices, "pad up a", "pad stick left -100 0", "pad down x", "pad down y")
	ours.expect(t, "304 0", "ABS_X 0")
	g.steams.expect(t, "ABS_X -32767", "307 1", "308 1")

	// The guide button and its chords are for Steam, whoever has the focus.
	do(t, devices, "pad down guide", "pad press b", "pad up guide")
	ours.expect(t, "316 1", "305 1", "305 0", "316 0")

	g.focus(gamescope.SteamAppID)
	do(t, devices, "pad up x", "pad press y")
	g.steams.expect(t, "307 0", "308 0")
	ours.expect(t, "308 1", "308 0")

	// A new agent lets go of what a dead one left on Steam's pad.
	lab.Must(t, newDevices(t, g.Home).Set(steps.Setting{Control: steps.LeftX}))
	g.steams.expect(t, "ABS_X 0")

	// Outside Gaming Mode nothing says who has the focus.
	lab.Must(t, g.Close())
	do(t, devices, "pad press a")
	g.steams.expect(t, "304 1", "304 0")
}

// Our pad is made in the middle of this sequence, and the time that takes must not come out of the later steps.
func testFromAGameIntoTheMenus(t *testing.T) {
	g := startGamingMode(t)
	g.focus(someGame)
	player := sequencer.New(g.Home, game.NewLibrary(g.Home))
	defer player.Close()
	var request api.InputRequest
	for _, line := range []string{"pad press x", "wait 1000", "pad press guide", "wait 4000", "pad press a"} {
		parsed, err := steps.ParseLine(line, "test")
		lab.Must(t, err)
		request.Steps = append(request.Steps, parsed...)
	}
	played := make(chan error, 1)
	go func() {
		_, err := player.Play(t.Context(), nil, request, func(api.InputEvent) {})
		played <- err
	}()
	g.steams.expect(t, "307 1", "307 0")
	ours := startEvtest(t, "ElfPad")
	opened := time.Now()
	ours.expect(t, "316 1", "316 0")
	g.focus(gamescope.SteamAppID)
	ours.expect(t, "304 1", "304 0")
	lab.Must(t, <-played)
	if took := time.Since(opened); took < 4*time.Second {
		t.Errorf("the steps after the pad was made took only %v", took)
	}
}
