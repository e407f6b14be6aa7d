//go:build linux

package cli_test

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"deckhand/internal/front/cli"
	"deckhand/internal/host/measure"
	"deckhand/internal/host/runs"
	"deckhand/internal/host/session"
	"deckhand/internal/lab"
	"deckhand/internal/progress"
)

// The stand-ins are this test binary under another name.
func init() {
	if len(os.Args) > 1 && os.Args[1] == "agent" { // a host brings its own binary as the agent
		os.Exit(cli.Main(os.Args[1:]))
	}
	if role := map[string]func(){"painter": paint, "mangoapp": playMangoapp, "player": playSections}[filepath.Base(os.Args[0])]; role != nil {
		role()
		os.Exit(0)
	}
}

func standIn(t *testing.T, name string) string {
	self, err := os.Executable()
	lab.Must(t, err)
	path := filepath.Join(t.TempDir(), name)
	lab.Must(t, os.Symlink(self, path))
	return path
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// playSections measures two stretches of a running game that it ends itself, and prints the run.
func playSections() {
	ctx := context.Background()
	meter := must(measure.Prepare(ctx, must(session.To("")), measure.Target{Attach: true}, progress.Discard))
	var takes []runs.Summary
	for range 2 {
		section := must(meter.Start(ctx, 0, measure.MaxLength))
		time.Sleep(time.Second)
		takes = append(takes, must(section.Stop()))
	}
	fmt.Printf("%s", must(json.Marshal(must(meter.Combine(ctx, takes...)))))
}

const paintPeriod = 40 * time.Millisecond

// paint is a game that costs nearly nothing. With $APP_ID it poses as one of Steam's, and with $REPORT it has the SDK.
func paint() {
	conn := must(xgb.NewConn())
	window, _ := xproto.NewWindowId(conn)
	xproto.CreateWindow(conn, 0, window, xproto.Setup(conn).DefaultScreen(conn).Root, 0, 0, 64, 64, 0, xproto.WindowClassInputOutput, 0, xproto.CwBackPixel, []uint32{0})
	if id, err := strconv.Atoi(os.Getenv("APP_ID")); err == nil {
		atom, _ := xproto.InternAtom(conn, false, 10, "STEAM_GAME").Reply()
		xproto.ChangeProperty(conn, xproto.PropModeReplace, window, atom.Atom, xproto.AtomCardinal, 32, 1, binary.LittleEndian.AppendUint32(nil, uint32(id)))
	}
	xproto.MapWindow(conn, window)
	for _, arg := range os.Args {
		if length, asked := strings.CutPrefix(arg, "--load="); asked {
			time.Sleep(must(time.ParseDuration(length)))
		}
		if out, asked := strings.CutPrefix(arg, "--glitchless-out="); asked {
			time.AfterFunc(2*time.Second, func() {
				if report := os.Getenv("REPORT"); report != "" {
					_ = os.WriteFile(out, []byte(report), 0o644)
				}
				os.Exit(0)
			})
		}
	}
	for range time.Tick(paintPeriod) {
		if xproto.ClearAreaChecked(conn, false, window, 0, 0, 0, 0).Check() != nil {
			return
		}
	}
}

// playMangoapp obeys the commands on the queue that its argument names, and prints each once it has. Like the real one,
// it opens a log in $HOME for the first row, flushes every row, and adds a summary at the end. SIGUSR1 is its owner starting one.
func playMangoapp() {
	queue, _ := strconv.Atoi(os.Args[1])
	var log *os.File
	var start time.Time
	var rows int
	owner := make(chan os.Signal, 1)
	signal.Notify(owner, syscall.SIGUSR1)
	for range time.Tick(10 * time.Millisecond) {
		var message [83]byte
		const control, noWait = 2, 0o4000
		_, _, errno := syscall.Syscall6(syscall.SYS_MSGRCV, uintptr(queue), uintptr(unsafe.Pointer(&message)), 75, control, noWait, 0)
		if start.IsZero() && (message[17] == 1 || len(owner) > 0) {
			start, rows = time.Now(), 15
		} else if message[17] == 2 && log != nil {
			_ = log.Close()
			_ = os.WriteFile(strings.TrimSuffix(log.Name(), ".csv")+"_summary.csv", nil, 0o644)
			start, log = time.Time{}, nil
		}
		if errno == 0 {
			fmt.Printf("no_display=%d log_session=%d reload_config=%d\n", message[16], message[17], message[82])
		}
		for ; !start.IsZero() && time.Since(start) > time.Duration(rows)*20*time.Millisecond; rows++ {
			if log == nil {
				log, _ = os.Create(filepath.Join(os.Getenv("HOME"), start.Format("mangoapp_2006-01-02_15-04-05.csv")))
				fmt.Fprint(log, "os,cpu,gpu,ram,kernel,driver,cpuscheduler\nSteamOS,,,,,,\nfps,frametime,cpu_load,elapsed\n")
			}
			fmt.Fprintf(log, "50,20,10,%d\n", rows*20e6)
		}
	}
}
