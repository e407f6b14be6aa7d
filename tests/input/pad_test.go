//go:build linux

package input

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"deckhand/internal/api"
	"deckhand/internal/device/input"
	"deckhand/internal/device/input/evdev"
	"deckhand/internal/fault"
	"deckhand/internal/lab"
	"deckhand/internal/steps"
)

func testPad(t *testing.T) {
	devices := newDevices(t, t.TempDir())
	lab.Must(t, os.Rename(evdev.Uinput, evdev.Uinput+".aside"))
	_, err := devices.Prepare(t.Context(), input.Needs{Pad: true})
	lab.Must(t, os.Rename(evdev.Uinput+".aside", evdev.Uinput))
	wantFault(t, err, fault.InputFailed, input.UdevRule)

	command := exec.Command(witnessProgram(t))
	command.Env = []string{"WITNESS=pads", "SDL_JOYSTICK_DISABLE_UDEV=1"}
	game := lab.StartWitness(t, command, "ready")
	expect := func(events ...string) {
		t.Helper()
		for _, event := range events {
			got, _ := game.Next(t)
			want(t, got, "pad "+event)
		}
	}
	// The first tap follows the pad's creation at once.
	prepare(t, devices, input.Needs{Pad: true}, api.Route{Pad: "uinput"})
	do(t, devices, "pad press a")
	expect("a 1", "a 0")
	for ours, sdl := range map[string]string{
		"a": "a", "b": "b", "x": "x", "y": "y", "lb": "leftshoulder", "rb": "rightshoulder",
		"select": "back", "start": "start", "guide": "guide", "l3": "leftstick", "r3": "rightstick",
	} {
		do(t, devices, "pad down "+ours)
		expect(sdl + " 1")
		do(t, devices, "pad up "+ours)
		expect(sdl + " 0")
	}
	for _, c := range []struct {
		axis     steps.Control
		value    int32
		name     string
		sdlValue int
	}{
		{steps.HatX, -1, "dpleft", 1}, {steps.HatX, 1, "dpright", 1}, {steps.HatY, -1, "dpup", 1}, {steps.HatY, 1, "dpdown", 1},
		{steps.LeftX, -32768, "leftx", -32768}, {steps.LeftY, 32767, "lefty", 32767}, {steps.RightX, 32767, "rightx", 32767}, {steps.RightY, -32768, "righty", -32768},
		{steps.LeftTrigger, 255, "lefttrigger", 32767}, {steps.RightTrigger, 255, "righttrigger", 32767},
	} {
		for _, move := range [][2]int{{int(c.value), c.sdlValue}, {0, 0}} {
			lab.Must(t, devices.Set(steps.Setting{Control: c.axis, Value: int32(move[0])}))
			got, _ := game.Next(t)
			if got == "pad "+c.name+" 0" && move[0] != 0 { // SDL first tells where an axis started
				got, _ = game.Next(t)
			}
			want(t, got, fmt.Sprint("pad ", c.name, " ", move[1]))
		}
	}
	want(t, devices.PadInUse(), true)
	lab.Must(t, game.Process.Kill())
	lab.Eventually(t, "the pad is free", func() bool { return !devices.PadInUse() })
}

// plugSteamPad stands in for Steam's pad for a player, with other ranges than ours.
func plugSteamPad(t *testing.T, slot int) (*evdev.Device, evtest) {
	t.Helper()
	stick, trigger, hat := evdev.Range{Max: 2000}, evdev.Range{Max: 1023}, evdev.Range{Min: -1, Max: 1}
	name := fmt.Sprint("Microsoft X-Box 360 pad ", slot)
	pad, err := evdev.Create(evdev.Model{
		Name: name, Vendor: 0x28de, Product: 0x11ff, Version: 1, Keys: []uint16{0x130, 0x131, 0x133, 0x134},
		Absolute: map[uint16]evdev.Range{0: {Min: -32767, Max: 32767}, 1: {Min: -32767, Max: 32767}, 2: trigger, 3: stick, 4: stick, 5: trigger, 0x10: hat, 0x11: hat},
	})
	lab.Must(t, err)
	t.Cleanup(func() { _ = pad.Close() })
	return pad, startEvtest(t, name)
}

func testSteamPad(t *testing.T) {
	home := t.TempDir()
	lab.WriteFiles(t, home, map[string]string{".local/share/Steam/config/virtualgamepadinfo.txt": "[slot 0]\nname=Steam Deck Controller\nVID=0x28de\nPID=0x1205\n" +
		"[slot 1]\nname=Xbox 360 Controller\nVID=0x045e\nPID=0x028e\n"})
	devices, pad := newDevices(t, home), input.Needs{Pad: true}
	plugSteamPad(t, 1)
	first, steams := plugSteamPad(t, 0)
	prepare(t, devices, pad, api.Route{Pad: "steam", Player: 1})
	want(t, nodeOf("ElfPad"), "")
	do(t, devices, "pad press x", "pad stick left -100 100 1", "pad stick right 100 50 1", "pad trigger left 100 1", "pad down a")
	steams.expect(t, "307 1", "307 0", "ABS_X -32767", "ABS_Y 32767", "ABS_Y 0", "ABS_X 0", "ABS_RX 2000", "ABS_RY 1500", "ABS_RY 1000", "ABS_RX 1000", "ABS_Z 1023", "ABS_Z 0", "304 1")

	lab.Must(t, devices.CreateAll())
	ours := startEvtest(t, "ElfPad")
	prepare(t, devices, input.Needs{Pad: true, OwnPad: true}, api.Route{Pad: "uinput", Player: 2})
	do(t, devices, "pad press b", "pad up a")
	ours.expect(t, "305 1", "305 0")
	steams.expect(t, "304 0")

	// It goes and comes back in the middle of a sequence, as it does when a game restarts.
	prepare(t, devices, pad, api.Route{Pad: "steam", Player: 1})
	do(t, devices, "pad down a")
	lab.Must(t, first.Close())
	first, steams = plugSteamPad(t, 0)
	do(t, devices, "pad up a", "pad down y")
	steams.expect(t, "308 1")
	lab.Must(t, devices.Close())
	steams.expect(t, "308 0")
	lab.Must(t, first.Close())
	prepare(t, devices, pad, api.Route{Pad: "steam", Player: 2})
}
