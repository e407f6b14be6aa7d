//go:build linux

package input

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"deckhand/internal/api"
	"deckhand/internal/device/input"
	"deckhand/internal/device/input/evdev"
	"deckhand/internal/fault"
	"deckhand/internal/lab"
	"deckhand/internal/steps"
)

var inGuest = os.Getenv("INPUT_GUEST") != ""

func witnessProgram(t *testing.T) string {
	if inGuest {
		return "/tmp/witness"
	}
	return lab.WitnessProgram(t)
}

// TestKernel boots a machine, and runs itself again in there. Real devices would drive this machine's desktop.
func TestKernel(t *testing.T) {
	if inGuest {
		t.Run("console", testConsole)
		t.Run("Xvfb", testInputStaysInside)
		t.Run("pad", testPad)
		t.Run("Steam's pad", testSteamPad)
		t.Run("Steam's menus", testMenus)
		t.Run("from a game into the menus", testFromAGameIntoTheMenus)
		t.Run("agent", testAgent)
		t.Run("recording", testRecording)
		t.Run("sway", testSwayWithDevices)
		return
	}
	t.Parallel()
	job := t.TempDir()
	self, err := os.Executable()
	lab.Must(t, err)
	for name, program := range map[string]string{"tests": self, "witness": witnessProgram(t), "deckhand": lab.Deckhand(t)} {
		lab.Run(t, job, "cp", program, name)
	}
	output, status := lab.StartVM(t, lab.Machine{
		Job: job, Modules: []string{"uinput", "evdev"}, MemoryMB: 1024,
		// INPUT_GUEST_RUN chooses among the tests above.
		Script: "cp tests witness deckhand /tmp; INPUT_GUEST=1 /tmp/tests -test.v -test.run '^TestKernel$/" + os.Getenv("INPUT_GUEST_RUN") + "'",
	}).Wait()
	if status != 0 || !strings.Contains(output, "--- PASS: TestKernel") {
		t.Fatal("it failed in the guest")
	}
	t.Log(output)
}

// nodeOf is the event node of the device with this name, or "".
func nodeOf(name string) string {
	names, _ := filepath.Glob("/sys/class/input/event*/device/name")
	for _, file := range names {
		if text, _ := os.ReadFile(file); string(text) == name+"\n" {
			return filepath.Join(evdev.Folder, filepath.Base(filepath.Dir(filepath.Dir(file))))
		}
	}
	return ""
}

type evtest struct{ *lab.Witness }

func startEvtest(t *testing.T, name string) evtest {
	t.Helper()
	lab.Eventually(t, name+" exists", func() bool { return nodeOf(name) != "" })
	return evtest{lab.StartWitness(t, exec.Command(lab.Tool(t, "evtest"), nodeOf(name)), "Testing ...")}
}

var evtestEvent = regexp.MustCompile(`EV_(?:KEY|REL|ABS)\), code (\d+) \((\S+)\), value (-?\d+)$`)

// expect takes the next events, each a name or a code, and a value.
func (e evtest) expect(t *testing.T, events ...string) {
	t.Helper()
	for len(events) > 0 {
		if match := evtestEvent.FindStringSubmatch(e.Line(t)); match == nil {
			continue
		} else if events[0] != match[1]+" "+match[3] && events[0] != match[2]+" "+match[3] {
			t.Fatalf("got %s, want %s", match[0], events[0])
		}
		events = events[1:]
	}
}

func testConsole(t *testing.T) {
	devices := newDevices(t, t.TempDir())
	lab.Must(t, devices.CreateAll())
	keys, mouse, pointer := startEvtest(t, "ElfKey"), startEvtest(t, "ElfMouse"), startEvtest(t, "ElfMouse Absolute")
	prepare(t, devices, everything, allBy("uinput"))

	do(t, devices, "mouse move 300 -100", "mouse click right", "mouse scroll -2", "mouse hscroll 1", "mouse down left", "mouse moveto 1 2 4 4", "mouse click middle", "mouse up left")
	mouse.expect(t, "REL_X 300", "REL_Y -100", "BTN_RIGHT 1", "BTN_RIGHT 0", "REL_WHEEL -2", "REL_HWHEEL 1", "BTN_LEFT 1", "BTN_LEFT 0")
	pointer.expect(t, "ABS_X 12289", "ABS_Y 20480", "ABS_X 12288", "BTN_MIDDLE 1", "BTN_MIDDLE 0")

	tty, err := os.OpenFile("/dev/tty1", os.O_RDWR|unix.O_NOCTTY, 0)
	lab.Must(t, err)
	defer tty.Close()
	for _, code := range steps.KeyCodes() {
		// Twice, to leave the locks as they were.
		for range 2 {
			key := steps.Control{Device: steps.Keyboard, Code: code}
			lab.Must(t, devices.Set(steps.Setting{Control: key, Value: 1}, steps.Setting{Control: key}))
			keys.expect(t, fmt.Sprint(code, " 1"), fmt.Sprint(code, " 0"))
		}
	}
	do(t, devices, "key tap capslock", `type "\n"`)
	lab.Must(t, unix.IoctlSetInt(int(tty.Fd()), unix.TCFLSH, unix.TCIFLUSH))
	text := characters(' ', '~') + "\n"
	lab.Must(t, devices.Type(t.Context(), text))
	do(t, devices, "key tap capslock")
	for line := make([]byte, 256); ; {
		n, err := tty.Read(line)
		if lab.Must(t, err); n > 1 {
			want(t, string(line[:n]), text)
			break
		}
	}
	_, err = devices.Prepare(t.Context(), input.Needs{Text: []string{"ab日"}})
	wantFault(t, err, fault.InputFailed, "character 3")

	// A desktop that is somebody else's, or that was not found, has the screen.
	const setMode, textMode, graphics = 0x4b3a, 0, 1
	lab.Must(t, unix.IoctlSetInt(int(tty.Fd()), setMode, graphics))
	_, err = devices.Prepare(t.Context(), everything)
	lab.Must(t, unix.IoctlSetInt(int(tty.Fd()), setMode, textMode))
	wantFault(t, err, fault.NoDisplay, "no display")
}

func testInputStaysInside(t *testing.T) {
	devices := newDevices(t, lab.StartXvfb(t, lab.Xvfb{}).Home)
	prepare(t, devices, everything, allBy("xtest"))
	want(t, nodeOf("ElfKey")+nodeOf("ElfMouse"), "")
}

// testSwayWithDevices has the whole path of a desktop: udev, a seat, and libinput.
func testSwayWithDevices(t *testing.T) {
	for _, daemon := range []string{"/usr/lib/systemd/systemd-udevd", lab.Tool(t, "seatd")} {
		command := exec.Command(daemon)
		command.Env, command.SysProcAttr = []string{"SEATD_VTBOUND=0"}, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		lab.Must(t, command.Start())
		t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	}
	for _, socket := range []string{"/run/udev/control", "/run/seatd.sock"} {
		lab.Eventually(t, socket+" exists", func() bool { return os.Chmod(socket, 0o666) == nil })
	}
	lab.Run(t, "", "udevadm", "trigger", "--settle", "--subsystem-match=input")
	desktop := lab.StartSway(t, lab.Sway{Env: []string{"WLR_BACKENDS=headless,libinput"}, Config: "input type:pointer accel_profile flat"})
	suite(t, openWindow(t, append(desktop.Env, "SDL_VIDEODRIVER=wayland"), api.Route{Keyboard: "uinput", Mouse: "uinput", Pointer: "uinput", Text: "wlroots"}))
}
