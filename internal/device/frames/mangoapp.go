//go:build linux

package frames

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/mangohud"
	"deckhand/internal/pause"
	"deckhand/internal/proc"
)

const mangoappName = "mangoapp"

// logLead is how late a log's first row may come: MangoHud waits for a reading of its sensors.
const logLead = 700 * time.Millisecond

// openMangoapp makes the Deck's overlay write a log, hidden or not. It has one log at a time,
// so one that the owner has started is read as it grows, and left running.
func (m *Meter) openMangoapp(context.Context, *subject) (*feed, error) {
	pid := m.process(mangoappName)
	if pid == 0 {
		return nil, errors.New("mangoapp is not running")
	}
	if _, err := queueOf(pid); err != nil {
		return nil, err
	}
	end := func() {}
	if logOf(pid) == "" {
		keeper := exec.Command("/proc/self/exe", "agent", "mangoapp-log", strconv.Itoa(pid))
		alive, err := keeper.StdinPipe()
		if err != nil {
			return nil, err
		}
		if err := keeper.Start(); err != nil {
			return nil, err
		}
		end = func() {
			_ = alive.Close()
			_ = keeper.Wait()
		}
	}
	size := func() int64 {
		var log syscall.Stat_t
		_ = syscall.Stat(logOf(pid), &log)
		return log.Size
	}
	return &feed{name: api.SourceMangoapp, lead: logLead, progress: size, finish: func() ([]frame, error) {
		defer end()
		return readLog(logOf(pid))
	}}, nil
}

// KeepMangoappLog has mangoapp log until standard input ends, and then deletes the log. It has
// a process of its own, so that the overlay is put back however the agent dies.
func KeepMangoappLog(pidText string) (status int) {
	signal.Ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	pid, _ := strconv.Atoi(pidText)
	q, err := queueOf(pid)
	retry := func(try func() error) bool {
		done, _ := pause.Until(context.Background(), pollEvery, 5*time.Second, func() bool { return try() == nil })
		return done
	}
	// A queue that is full of frames takes no command until mangoapp has caught up.
	set := func(on bool) bool { return retry(func() error { return q.setLogging(on) }) }
	if err != nil || !set(true) {
		return 1
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	log := logOf(pid)
	if !set(false) {
		return 1
	}
	if log != "" {
		_ = os.Remove(log)
		summary := strings.TrimSuffix(log, ".csv") + "_summary.csv"
		retry(func() error { return os.Remove(summary) })
	}
	return 0
}

// logOf is the log that mangoapp is writing, or "". The folder is the owner's to choose.
func logOf(pid int) string {
	for _, path := range proc.OpenFiles(pid) {
		if strings.HasPrefix(filepath.Base(path), mangoappName+"_") && isLog(path) {
			return path
		}
	}
	return ""
}

func isLog(path string) bool {
	return strings.HasSuffix(path, ".csv") && !strings.HasSuffix(path, "_summary.csv")
}

// readLog takes a log's last frame to have ended when the file was last written. For no file it gives no frames.
func readLog(path string) ([]frame, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	log, err := mangohud.Read(io.LimitReader(file, info.Size()))
	if fault.Is(err, fault.NoFrames) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("MangoHud's log: %w", err)
	}
	return endingAt(now()-time.Since(info.ModTime()), log.Frames), nil
}
