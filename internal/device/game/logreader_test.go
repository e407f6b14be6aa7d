//go:build linux

package game

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/relay"
	"deckhand/internal/lab"
)

func sentRun(t *testing.T) Run {
	t.Helper()
	g, err := NewLibrary(t.TempDir()).game("Sky")
	lab.Must(t, err)
	lab.Must(t, os.MkdirAll(g.folder, 0o700))
	lab.Must(t, os.MkdirAll(g.state(""), 0o700))
	return Run{game: g}
}

// beginLog does what the wrapper and the relay do at a launch.
func beginLog(r Run, limit int64) io.Writer {
	_ = os.Rename(r.state(logFile), r.state(previousFile))
	return relay.NewWriter(r.state(logFile), r.state(previousFile), limit)
}

func TestALogIsReadWholeThroughRotationsInBoundedSpace(t *testing.T) {
	run, random := sentRun(t), rand.New(rand.NewPCG(1, 2))
	out, reader := beginLog(run, 1000), run.ReadLog(LogPosition{})
	var printed, read strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&printed, "line", i)
	}
	keep := func(piece LogPiece) {
		if !piece.Unfinished {
			read.WriteString(piece.Text)
		}
	}
	for rest, writes := printed.String(), 1; rest != ""; writes++ {
		size := min(len(rest), 1+random.IntN(200))
		fmt.Fprint(out, rest[:size])
		rest = rest[size:]
		if writes%12 == 0 || rest == "" {
			lab.Must(t, reader.Read(keep))
			if reader.Lost() {
				t.Fatal("a reader that kept up lost some output")
			}
			reader = run.ReadLog(reader.Position())
		}
	}
	if read.String() != printed.String() {
		t.Errorf("read %d bytes that are not the %d printed", read.Len(), printed.Len())
	}
	if files, _ := filepath.Glob(run.state("*")); len(files) > 10 {
		t.Errorf("kept %q", files)
	}
	late := run.ReadLog(LogPosition{})
	lab.Must(t, late.Read(func(LogPiece) {}))
	if !late.Lost() {
		t.Error("a reader that came after the first parts had gone has lost nothing")
	}
}

func TestOutputThatCannotBeWrittenIsLost(t *testing.T) {
	run := sentRun(t)
	out := beginLog(run, 1)
	fmt.Fprintln(out, "kept")
	lab.Must(t, os.MkdirAll(run.state(logFile+".new/in the way"), 0o700))
	fmt.Fprintln(out, "not kept")
	reader := run.ReadLog(LogPosition{})
	lab.Must(t, reader.Read(func(LogPiece) {}))
	if !reader.Lost() {
		t.Error("nothing was lost")
	}
}

func TestLinesHaveTheTimesAtWhichTheyWerePrinted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run, start := sentRun(t), time.Now()
		out := beginLog(run, 50)
		for _, text := range []string{"\x1b[31mone\r\n", "two\n", "thr", "ee\n", "unfinished"} {
			fmt.Fprint(out, text)
			time.Sleep(time.Second)
		}
		var got []string
		lab.Must(t, run.ReadLog(LogPosition{}).Read(func(piece LogPiece) {
			for end, line := range piece.Lines() {
				got = append(got, fmt.Sprint(piece.Time(end-1).Sub(start), " ", line))
			}
		}))
		if want := []string{"0s one", "1s two", "3s three", "4s unfinished"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestFollowingMarksANewLaunchButNoRotation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := sentRun(t)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			defer cancel()
			for range 2 {
				out := beginLog(run, 1)
				for _, line := range []string{"first", "rotated"} {
					fmt.Fprintln(out, line)
					time.Sleep(time.Second + time.Millisecond)
				}
			}
		}()
		synctest.Wait()
		var got []bool
		lab.Must(t, run.Logs(ctx, api.LogsRequest{ID: run.id, Follow: true}, func(piece api.Log) {
			got = append(got, piece.NewLaunch)
		}))
		if want := []bool{false, false, true, false}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
