//go:build linux

// Package stacks_test holds the unwinder and the symbols to what gdb says of real programs.
package stacks_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"deckhand/internal/api"
	"deckhand/internal/device/tracer"
	"deckhand/internal/device/unwind"
	"deckhand/internal/host/symbols"
	"deckhand/internal/lab"
	"deckhand/internal/proc"
)

// build runs a script in a game's folder that holds the sources.
func build(t *testing.T, script string) string {
	t.Helper()
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "devkit-game", "two  spaces")
	lab.Must(t, os.CopyFS(dir, os.DirFS("testdata")))
	lab.Run(t, dir, "sh", "-ec", script)
	return dir
}

// start returns once the program has printed a line.
func start(t *testing.T, command *exec.Cmd) int {
	t.Helper()
	out, err := command.StdoutPipe()
	lab.Must(t, err)
	lab.Must(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	_, err = bufio.NewReader(out).ReadString('\n')
	lab.Must(t, err)
	return command.Process.Pid
}

func startStuck(t *testing.T, dir string) int {
	t.Helper()
	pid := start(t, exec.Command(filepath.Join(dir, "stuck")))
	lab.Eventually(t, "every thread sleeps", func() bool {
		return !slices.ContainsFunc(proc.Threads(pid), func(thread int) bool {
			stat, _ := proc.Of(thread).Stat()
			return stat.State != "S"
		})
	})
	return pid
}

func stacksOf(t *testing.T, pid int) []api.Stack {
	t.Helper()
	space, err := unwind.Open(pid)
	lab.Must(t, err)
	defer space.Close()
	stacks, err := tracer.Stacks(space, pid, proc.Threads(pid))
	lab.Must(t, err)
	return stacks
}

func resolve(t *testing.T, places symbols.Places, stack api.Stack) ([]api.Frame, string) {
	resolved := symbols.Resolve(t.Context(), places, stack.Frames)
	return slices.Concat(resolved.Frames...), strings.Join(resolved.Notes, " ")
}

func functions(frames []api.Frame) string {
	var names []string
	for _, frame := range frames {
		names = append(names, frame.Name())
	}
	return strings.Join(names, " < ")
}

// gdbFrames gives each thread's frames as "file:line", or "" where it has no line. gdb adds calls that have left no
// frame and takes the system's own debug files its own way, so only the program's and its library's are kept.
func gdbFrames(t *testing.T, dir string, pid int) map[int][]string {
	lab.WriteFiles(t, dir, map[string]string{"frames.py": `
for thread in gdb.selected_inferior().threads():
    thread.switch()
    frame = gdb.newest_frame()
    while frame:
        place = frame.find_sal()
        ours = "devkit-game" in (gdb.solib_name(frame.pc()) or "devkit-game")
        if place.symtab and ours and frame.type() != gdb.TAILCALL_FRAME:
            print("frame", thread.ptid[1], "%s:%d" % (place.symtab.filename.split("/")[-1], place.line))
        frame = frame.older()
`})
	out := lab.Run(t, dir, "gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-iex", "set backtrace past-main",
		"-p", fmt.Sprint(pid), "-x", "frames.py")
	frames := map[int][]string{}
	for _, match := range regexp.MustCompile(`(?m)^frame (\d+) (.*)$`).FindAllStringSubmatch(out, -1) {
		var thread int
		_, _ = fmt.Sscan(match[1], &thread)
		frames[thread] = append(frames[thread], match[2])
	}
	return frames
}

const optimised = " -w -g -O2 -fomit-frame-pointer "

const buildCPP = "gcc" + optimised + "-shared -fPIC -o libthrough.so library.c\n" +
	"g++" + optimised + "-o stuck stuck.cpp -L. -lthrough '-Wl,-rpath,$ORIGIN' $FLAGS\n"

const mainCalls = "stay < game::World<int>::step < game::(anonymous namespace)::aligned < through_library < main"

func TestFramesAreGDBs(t *testing.T) {
	for name, c := range map[string]struct{ script, calls string }{
		"C++":                  {buildCPP, mainCalls},
		"C++, DWARF 4, packed": {"FLAGS='-gdwarf-4 -gz -no-pie -flto'\n" + buildCPP, mainCalls},
		"C++, static": {
			"gcc -c" + optimised + "library.c; g++" + optimised + "-static -o stuck stuck.cpp library.o", mainCalls,
		},
		"Rust": {"rustc -g -O stuck.rs", "stuck::world::step < stuck::world::step < stuck::world::step < stuck::main"},
		"Go":   {"go build -o stuck stuck.go", "syscall.Pause < main.step < main.main < runtime.main"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := build(t, c.script)
			pid := startStuck(t, dir)
			stacks := stacksOf(t, pid)
			want := gdbFrames(t, dir, pid)
			if name == "Go" {
				stacks = stacks[:1] // the others are the scheduler's, and wake up
			}
			for i, stack := range stacks {
				frames, notes := resolve(t, symbols.Places{Build: dir}, stack)
				if !stack.Whole || notes != "" || i == 0 && !strings.Contains(functions(frames), c.calls) {
					t.Errorf("whole: %v; %s; %s", stack.Whole, functions(frames), notes)
				}
				var got []string
				for _, frame := range frames {
					if frame.Line > 0 && strings.HasPrefix(frame.Module, dir) {
						got = append(got, fmt.Sprintf("%s:%d", filepath.Base(frame.File), frame.Line))
					}
				}
				if diff := cmp.Diff(want[stack.Thread], got); diff != "" || len(got) == 0 {
					t.Errorf("%s\n-gdb +ours:\n%s", functions(frames), diff)
				}
			}
		})
	}
}

func TestAHandlersStackLeadsToTheFault(t *testing.T) {
	dir := build(t, buildCPP)
	var interrupted []string
	for _, stack := range stacksOf(t, startStuck(t, dir)) {
		frames, _ := resolve(t, symbols.Places{Build: dir, Root: dir}, stack)
		for _, frame := range frames {
			if frame.Interrupted {
				interrupted = append(interrupted, frame.String())
			}
		}
	}
	if want := []string{"fault at stuck.cpp:44"}; !slices.Equal(interrupted, want) {
		t.Errorf("got %q, want %q", interrupted, want)
	}
}

func TestHasteLosesOnlyTheSystemsLines(t *testing.T) {
	dir := build(t, buildCPP)
	for _, stack := range stacksOf(t, startStuck(t, dir)) {
		all := symbols.Resolve(t.Context(), symbols.Places{Build: dir}, stack.Frames).Frames
		for i, frames := range symbols.Resolve(t.Context(), symbols.Places{Build: dir, Hasty: true}, stack.Frames).Frames {
			own, whole := frames[len(frames)-1], all[i][len(all[i])-1]
			if strings.HasPrefix(own.Module, dir) && !slices.Equal(frames, all[i]) ||
				strings.Contains(own.Module, "/libc.so") && (own.Line > 0 || own.Function == "" && whole.Function != "") {
				t.Errorf("got %v in place of %v", frames, all[i])
			}
		}
	}
}

func TestOnlyTheSameBuildGivesNames(t *testing.T) {
	for name, flags := range map[string]string{"build id": "", "no build id": "-Wl,--build-id=none"} {
		t.Run(name, func(t *testing.T) {
			dir := build(t, "FLAGS="+flags+"\n"+buildCPP+`
				mkdir whole split other damaged; cp stuck whole; cp libthrough.so split
				objcopy --only-keep-debug stuck split/names.debug
				head -c 9000 stuck >damaged/stuck
				strip stuck; objcopy --add-gnu-debuglink=split/names.debug stuck; cp stuck split
				sed s/1000/1001/ stuck.cpp >other.cpp
				g++`+optimised+`-o other/stuck other.cpp -L. -lthrough $FLAGS`)
			stack := stacksOf(t, startStuck(t, dir))[0]
			for folder, note := range map[string]string{
				"whole": "", "split": "", "other": "has changed", "damaged": "cannot be read", "absent": "no function names",
			} {
				frames, notes := resolve(t, symbols.Places{Build: filepath.Join(dir, folder)}, stack)
				named, unnamed := strings.Contains(functions(frames), mainCalls), strings.Contains(frames[1].String(), "stuck+0x")
				if named != (note == "") || unnamed == named || !strings.Contains(notes, note) {
					t.Errorf("%s: %s; %s", folder, functions(frames), notes)
				}
			}
		})
	}
}

func TestAStrippedGoProgramHasNames(t *testing.T) {
	for _, linker := range []string{"internal", "external"} { // gcc's puts C before the Go
		t.Run(linker, func(t *testing.T) {
			dir := build(t, "CGO_ENABLED=1 go build -ldflags='-s -w -linkmode="+linker+"' -o stuck stuck.go")
			stack := stacksOf(t, startStuck(t, dir))[0]
			frames, _ := resolve(t, symbols.Places{Build: dir}, stack)
			isStep := func(frame api.Frame) bool { return frame.Function == "main.step" && frame.Line == 15 }
			if !stack.Whole || !slices.ContainsFunc(frames, isStep) {
				t.Errorf("got %v", frames)
			}
		})
	}
}

func TestAWindowsProgramUnwindsUnderWine(t *testing.T) {
	dir := build(t, "x86_64-w64-mingw32-gcc"+optimised+"-o stuck.exe windows.c")
	env := append(os.Environ(), "HOME="+dir, "WINEPREFIX="+filepath.Join(dir, "prefix"), "WINEDEBUG=-all", "DISPLAY=",
		"WINEDLLOVERRIDES=mscoree,mshtml=")
	t.Cleanup(func() {
		stop := exec.Command("sh", "-c", "wineserver -k; wineserver -w") // that of this prefix
		stop.Env = env
		_ = stop.Run()
	})
	wine := exec.Command(lab.Tool(t, "wine"), filepath.Join(dir, "stuck.exe"))
	wine.Env = env
	pid := start(t, wine)
	var frames []api.Frame
	var stack api.Stack
	lab.Eventually(t, "it spins", func() bool {
		stack = stacksOf(t, pid)[0]
		frames, _ = resolve(t, symbols.Places{Build: dir, Root: dir}, stack)
		return frames[0].Function == "innermost"
	})
	calls := functions(frames)
	if !stack.Whole || !strings.HasPrefix(calls, "innermost < with_frame_pointer < with_large_frame < main < ") ||
		!strings.Contains(calls, "BaseThreadInitThunk") || frames[1].String() != "with_frame_pointer at windows.c:16" {
		t.Errorf("got %v", frames)
	}
}
