//go:build linux

package cli_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"deckhand/internal/fault"
	"deckhand/internal/host/runs/verdict"
	"deckhand/internal/lab"
)

// measure takes a short measurement, which must reach a verdict and exit with a status.
func (u *user) measure(status int, args ...string) (result verdict.Result) {
	u.t.Helper()
	command := u.Command(u.t.Context(), append([]string{"measure", "--json", "--seconds=1.5", "--warmup=0"}, args...)...)
	out, _ := command.Output()
	if err := json.Unmarshal(out, &result); err != nil || result.Run == nil || command.ProcessState.ExitCode() != status {
		u.t.Fatalf("measure %s: %v, %v, want status %d\n%s", args, err, command.ProcessState, status, out)
	}
	return result
}

// startMeasuring returns once frames count, with what has been said so far. Failure waits for an error with a code.
func (u *user) startMeasuring(args ...string) (command *exec.Cmd, said string, failure func(fault.Code) string) {
	u.t.Helper()
	command = u.Command(u.t.Context(), append([]string{"measure", "--json", "--seconds=100", "--warmup=0"}, args...)...)
	var out bytes.Buffer
	command.Stdout = &out
	stderr, err := command.StderrPipe()
	lab.Must(u.t, err)
	lab.Must(u.t, command.Start())
	for lines := bufio.NewScanner(stderr); !strings.Contains(said, "Measuring"); {
		if !lines.Scan() {
			u.t.Fatalf("it ended early: %v\n%s%s", command.Wait(), said, &out)
		}
		said += lines.Text() + "\n"
	}
	return command, said, func(code fault.Code) string {
		u.t.Helper()
		err := command.Wait()
		return wantFailure(u.t, code, out.Bytes(), err)
	}
}

func wantFigure(t *testing.T, result verdict.Result, name string, low, high float64) {
	t.Helper()
	if value, found := result.Run.Measure.Figures[name]; !found || value < low || value > high {
		t.Errorf("%s is not from %v to %v: %v", name, low, high, result.Run.Measure.Figures)
	}
}

func wantSource(t *testing.T, result verdict.Result, source string) {
	t.Helper()
	if got := result.Run.Conditions.Source; got != source {
		t.Errorf("the source is %s, want %s", got, source)
	}
}

func regressed(result verdict.Result, id string) bool {
	return slices.ContainsFunc(result.Comparison.Regressions, func(c verdict.Check) bool { return c.ID == id })
}

func TestMeasuringARealGodotGame(t *testing.T) {
	u := onVirtualDeck(t)
	u.UseForMangoHud("../../examples/hopper")
	u.send()
	u.says("launch", "--", "--cap=10")
	u.awaitLog("Level loaded")
	baseline := u.measure(0, "--attach", "--save=baseline")
	wantSource(t, baseline, "gamescope-displayed")
	wantFigure(t, baseline, "fps", 2, 11)
	wantFigure(t, baseline, "rss_mb.max", 30, 2000)
	if c := baseline.Run.Conditions; c.RefreshHz != 60 || c.FPSCap == nil || c.Build == "" || c.OS == "" || !c.SoftwareRendering || baseline.Run.Game != "Hopper" {
		t.Errorf("%+v", baseline.Run.Setup)
	}

	slower := u.measure(1, "--warmup=2", "--html=report.html", "--", "--cap=10", "--slow=50")
	if !regressed(slower, "main_thread_ms") {
		t.Errorf("%+v", slower.Comparison)
	}
	wantText(t, read(t, filepath.Join(u.Project, "report.html")), "Main thread")
	var status struct{ Registered, Running []string }
	if u.Run(&status, "status"); len(status.Registered) != 1 || len(status.Running) != 0 {
		t.Errorf("afterwards: %+v", status)
	}

	// On a desktop MangoHud goes into the game, and that is another kind of time.
	u.server = lab.StartSSHD(t)
	lab.StartXvfb(t, lab.Xvfb{Home: u.server.Home})
	u.says("pair", "--ssh", u.server.User+"@"+u.server.Addr, "--identity", u.server.KeyFile)
	u.send("--no-build")
	desktop := u.measure(2, "--compare", baseline.Files["baseline"], "--warmup=1", "--", "--cap=10")
	wantSource(t, desktop, "mangohud")
	wantFigure(t, desktop, "fps", 2, 11)
	wantText(t, desktop.Error.Message, "not comparable", "frame source")
}

// paintOnDeck starts a game that we did not send.
func (u *user) paintOnDeck(appID string) (stop func()) {
	game := exec.Command(standIn(u.t, "painter"))
	game.Env = []string{"DISPLAY=" + u.display, "XAUTHORITY=" + u.deckHome + "/.Xauthority", "APP_ID=" + appID}
	lab.Must(u.t, game.Start())
	stop = func() { _, _ = game.Process.Kill(), game.Wait() }
	u.t.Cleanup(stop)
	lab.Eventually(u.t, "it is in front", func() bool {
		look := exec.Command(lab.Tool(u.t, "xprop"), "-root", "GAMESCOPE_FOCUSED_APP")
		look.Env = game.Env
		out, _ := look.Output()
		return strings.Contains(string(out), appID)
	})
	return stop
}

func (u *user) sendPainter(env map[string]string) {
	u.game(map[string]any{"env": env})
	u.script(`echo "started with $*"; [ "$1" != crash ] || { sleep 3; kill -KILL $$; } &` + "\nexec " + standIn(u.t, "painter") + ` "$@"`)
	u.send()
}

func TestAFailedMeasurementNamesItsCauseAndSavesNothing(t *testing.T) {
	u := onVirtualDeck(t)
	u.fails(fault.NotSent, "measure")
	u.sendPainter(nil)
	wantText(t, u.fails(fault.NoRun, "measure", "--compare=baseline"), "--save baseline")
	for _, flags := range []string{"--seconds=0", "--seconds=NaN", "--seconds=1e300", "--warmup=-1", "--runs=0", "--source=eyes", "--save=a/b", "--attach -- --level=2"} {
		u.fails(fault.Usage, append([]string{"measure"}, strings.Fields(flags)...)...)
	}
	u.fails(fault.NotRunning, "measure", "--attach")
	if log := u.says("logs"); strings.Contains(log, "started") {
		t.Errorf("the game was launched: %s", log)
	}

	baseline := u.measure(0, "--save=baseline", "--runs=2", "--seconds=1")
	wantFigure(t, baseline, "frame_ms.p50", 30, 60)
	if len(baseline.Run.Repeats) != 2 || !strings.Contains(u.says("logs", "--all"), "previous") {
		t.Errorf("two runs gave %d takes, or one launch", len(baseline.Run.Repeats))
	}
	saved := read(t, baseline.Files["baseline"])

	_, _, failure := u.startMeasuring("--save=baseline")
	stop := u.paintOnDeck("4242")
	wantText(t, failure(fault.MeasureFailed), "Bench lost the focus")
	other := u.measure(0, "--attach", "--save=baseline")
	if wantFigure(t, other, "main_thread_ms.avg", 0, 20); other.Run.Game != "app4242" {
		t.Errorf("the game in front is %s", other.Run.Game)
	}
	stop()

	command, _, failure := u.startMeasuring("--save=baseline")
	lab.Must(t, command.Process.Signal(os.Interrupt))
	if failure(fault.Cancelled); u.running() {
		t.Error("Ctrl-C left the game running")
	}

	wantText(t, u.fails(fault.MeasureFailed, "measure", "--save=baseline", "--", "crash"), "Bench died with status 137 (SIGKILL)")
	wantText(t, u.fails(fault.NoFrames, "measure", "--save=baseline", "--seconds=0.5", "--warmup=0", "--", "--load=1h"), "no frames")

	lab.Run(t, u.Project, "git", "init")
	lab.Run(t, u.Project, "git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "--allow-empty", "-m", "First")
	lab.WriteFiles(t, u.Build, map[string]string{"news": "built from that commit"})
	u.send()
	// The Deck goes while git is asked for the repository, before the launch, or for the commit, at the last moment.
	for _, asked := range []string{"--git-common-dir", "HEAD"} {
		tools := t.TempDir()
		const git = "#!/bin/sh\ncase $* in *%s*) kill -KILL %d; exec sleep 60; esac\n"
		lab.Must(t, os.WriteFile(filepath.Join(tools, "git"), fmt.Appendf(nil, git, asked, u.AgentPID()), 0o700))
		command = u.Command(t.Context(), "measure", "--json", "--save=baseline", "--seconds=0.5", "--warmup=0")
		command.Env = append(command.Env, "PATH="+tools+":"+os.Getenv("PATH"))
		out, err := command.Output()
		wantFailure(t, fault.Unreachable, out, err)
	}
	if read(t, baseline.Files["baseline"]) != saved {
		t.Error("the baseline has changed")
	}
}

func TestAGameWithTheSDKMeasuresItself(t *testing.T) {
	u := onVirtualDeck(t)
	report := func(drawCalls string) map[string]string {
		return map[string]string{"REPORT": `{"glitchless_measure":{"frames":90,"seconds":1.5,"fps":60,"draw_calls":{"avg":` + drawCalls + `},"sdk":"godot"}}`}
	}
	lab.WriteFiles(t, u.Project, map[string]string{"addons/glitchless/plugin.cfg": ""})
	u.sendPainter(nil)
	wantText(t, u.fails(fault.NoFrames, "measure", "--seconds=1", "--warmup=0"), "has ended, and wrote no measurement", "--source auto")

	u.sendPainter(report("400"))
	lab.WriteFiles(t, u.Project, map[string]string{".glitchless/deck/Bench/baseline.json": `{"game":"Bench","measure":{"frames":600,"draw_calls":{"avg":100}}}`})
	result := u.measure(1, "--", "--level=3")
	wantSource(t, result, "sdk")
	wantFigure(t, result, "rss_mb.max", 1, math.MaxInt)
	if !regressed(result, "draw_calls") || !slices.Equal(result.Run.Args, []string{"--level=3"}) {
		t.Errorf("%+v, %+v", result.Comparison, result.Run.Args)
	}
	wantText(t, u.says("logs"), "started with --level=3 --glitchless-measure=1.5 --glitchless-warmup=0 --glitchless-out=/")
}

func TestTheOverlayIsLeftAsItWas(t *testing.T) {
	u := onVirtualDeck(t)
	u.paintOnDeck("4242")
	overlay := exec.Command(standIn(t, "mangoapp"))
	overlay.Dir, overlay.Env = t.TempDir(), []string{"HOME=" + u.deckHome}
	queue := lab.MangoappQueue(t, overlay.Dir)
	overlay.Args = append(overlay.Args, strconv.Itoa(queue))
	commands := u.start(overlay)
	t.Cleanup(func() { _, _ = overlay.Process.Kill(), overlay.Wait() })
	logs := func() []string { found, _ := filepath.Glob(u.deckHome + "/*.csv"); return found }
	wantOnAndOff := func() {
		t.Helper()
		for _, session := range []string{"1", "2"} {
			if commands.Scan(); commands.Text() != "no_display=0 log_session="+session+" reload_config=0" {
				t.Fatalf("mangoapp was told %q", commands.Text())
			}
		}
		lab.Eventually(t, "the log is deleted", func() bool { return logs() == nil })
	}
	attach := []string{"--attach", "--source=mangoapp"}
	result := u.measure(0, attach...)
	wantSource(t, result, "mangoapp")
	wantFigure(t, result, "fps", 40, 50)
	wantOnAndOff()
	wantText(t, u.fails(fault.NoFrames, "measure", "--attach", "--source=queue"), "mangoapp reads")

	agent := u.AgentPID()
	_, _, failure := u.startMeasuring(attach...)
	lab.Eventually(t, "mangoapp logs", func() bool { return logs() != nil })
	lab.Must(t, syscall.Kill(agent, syscall.SIGKILL))
	failure(fault.Unreachable)
	wantOnAndOff()

	// A log that the owner has started goes on.
	lab.Must(t, overlay.Process.Signal(syscall.SIGUSR1))
	lab.Eventually(t, "mangoapp logs", func() bool { return logs() != nil })
	wantFigure(t, u.measure(0, attach...), "seconds", 1, 10)
	length := len(read(t, logs()[0]))
	lab.Eventually(t, "the owner's log grows", func() bool { return len(read(t, logs()[0])) > length })
}

func TestMeasuringOnAPlainXServer(t *testing.T) {
	u := overSSH(t)
	lab.StartXvfb(t, lab.Xvfb{Home: u.deckHome})
	u.sendPainter(nil)
	u.says("launch", "--", "--load=3s")
	result := u.measure(0, "--attach", "--warmup=0.1")
	wantSource(t, result, "x11")
	wantFigure(t, result, "frame_ms.worst", 0, 1500) // the warm-up has waited for it to load
	wantFigure(t, result, "frame_ms.p50", 30, 60)
	if !u.running() {
		t.Error("--attach closed the game")
	}

	// A caller that plays the game starts and stops sections in it.
	player := u.Command(t.Context())
	player.Path = standIn(t, "player")
	player.Args, player.Stderr = []string{player.Path}, os.Stderr
	out, err := player.Output()
	lab.Must(t, err)
	lab.Must(t, json.Unmarshal(out, &result.Run))
	if wantFigure(t, result, "seconds", 1.5, 60); len(result.Run.Repeats) != 2 {
		t.Errorf("%s", out)
	}
	u.says("stop")
}
