//go:build linux

package game

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/device/session"
)

const (
	sampleEvery = 250 * time.Millisecond
	// Most games have gone by then, and one that asks a question has drawn it and cached the shaders for that.
	firstSample = 500 * time.Millisecond
	writeGap    = 3 * time.Second        // the longest pause that is taken for a part of one save
	workingFrom = 450 * time.Millisecond // away from its event loop for this long, a game is not merely slow
	workLimit   = 10 * time.Second       // a game that hangs looks the same, so this is less than api.SaveLimit
	scanLimit   = 5000                   // files, in each look through the game's folders
)

// notSaves matches the files that a game writes whatever it is doing.
var notSaves = regexp.MustCompile(`(?i)\.log$|log\.txt$|(^|/)logs?(/|$)|(^|[/._])caches?(/|$)|shader_?cache`)

// saving looks for signs that a game which has been asked to quit is still saving.
type saving struct {
	game
	asked, sampled time.Time
	threads        map[int]*mainThread // of the processes that there were when it was asked

	wrote   time.Time
	file    string           // that it wrote then, if that is known
	written map[int]uint64   // the bytes that each process had sent to a disk
	logs    map[string]int64 // their sizes
}

// mainThread tells a thread that is at one long job from one that sleeps after each frame.
type mainThread struct {
	sleeps uint64 // how often it has gone to sleep
	since  time.Time
	woke   bool // it has run since the game was asked
	atWork bool
}

func (g game) watchSaving(processes []session.Process) *saving {
	s := &saving{game: g, asked: time.Now(), threads: map[int]*mainThread{}}
	for _, p := range processes {
		status, _ := p.NewStatus()
		s.threads[p.PID] = &mainThread{sleeps: status.VoluntaryCtxtSwitches, since: s.asked}
	}
	return s
}

// writing is "" unless the game has written lately, and may have more time for it.
func (s *saving) writing() string {
	if !s.wroteLately() || time.Since(s.asked) > api.SaveLimit {
		return ""
	}
	what := "to the disk"
	if s.file != "" {
		what = filepath.Base(s.file)
	}
	return fmt.Sprintf("still writing %s, and gets up to %s", what, api.SaveLimit)
}

func (s *saving) wroteLately() bool { return time.Since(s.wrote) < writeGap }

// working is "" unless the game has left its event loop for a long job, such as putting a save together.
func (s *saving) working() string {
	for _, thread := range s.threads {
		if thread.atWork && time.Since(s.asked) < workLimit {
			return fmt.Sprintf("busy, perhaps with a save, and gets up to %s", workLimit)
		}
	}
	return ""
}

// sample looks at the game if it is time to, or if told to.
func (s *saving) sample(processes []session.Process, now bool) {
	if !now && (time.Since(s.asked) < firstSample || time.Since(s.sampled) < sampleEvery) {
		return
	}
	s.sampled = time.Now()
	s.sampleThreads(processes)

	logs := map[string]int64{}
	for _, path := range s.engineLogs() {
		logs[path] = sizeOf(path)
	}
	for _, p := range processes {
		for path, info := range openForWriting(p) {
			if s.isLog(path) {
				logs[path] = info.Size()
			} else {
				s.noteFile(path, info)
			}
		}
	}
	s.scanFolders()
	s.sampleBytes(processes, logs)
}

func (s *saving) sampleThreads(processes []session.Process) {
	for _, thread := range s.threads {
		thread.atWork = false
	}
	for _, p := range processes {
		thread := s.threads[p.PID]
		status, err := p.NewStatus()
		if thread == nil || err != nil {
			continue
		}
		running := p.Stat.State == "R" || p.Stat.State == "D"
		if status.VoluntaryCtxtSwitches != thread.sleeps {
			thread.sleeps, thread.since, thread.woke = status.VoluntaryCtxtSwitches, s.sampled, true
		}
		// One that waits for input sleeps in poll. One that waits for a worker thread, or a while, does not.
		waitsIn, _ := p.Wchan()
		blocked := thread.woke && (strings.Contains(waitsIn, "futex") || strings.Contains(waitsIn, "nanosleep"))
		thread.atWork = (running || blocked) && time.Since(thread.since) > workingFrom
	}
}

// sampleBytes notices writes to files that are closed again at once, wherever they are.
func (s *saving) sampleBytes(processes []session.Process, logs map[string]int64) {
	var grown int64
	written := map[int]uint64{}
	for _, p := range processes {
		if io, err := p.IO(); err == nil {
			written[p.PID] = io.WriteBytes
			grown += int64(io.WriteBytes - s.written[p.PID])
		}
	}
	for path, size := range logs {
		if added := size - s.logs[path]; added > 0 {
			grown -= added + 16*int64(os.Getpagesize()) // the kernel counts whole runs of pages
		}
	}
	if s.written != nil && grown > 0 && time.Since(s.wrote) > sampleEvery {
		s.wrote = s.sampled
	}
	s.written, s.logs = written, logs
}

// scanFolders goes through the game's own places, the shallowest files first.
func (s *saving) scanFolders() {
	folders := s.userFolders()
	for seen := 0; len(folders) > 0 && seen < scanLimit; folders = folders[1:] {
		entries, _ := os.ReadDir(folders[0])
		for _, entry := range entries[:min(len(entries), scanLimit)] {
			seen++
			path := filepath.Join(folders[0], entry.Name())
			info, err := entry.Info()
			switch {
			case err != nil || s.isLog(path):
			case info.IsDir():
				folders = append(folders, path)
			default:
				s.noteFile(path, info)
			}
		}
	}
}

func (s *saving) noteFile(path string, info fs.FileInfo) {
	const clockTick = 10 * time.Millisecond // by which a file's time may lag
	at := info.ModTime()
	if at.After(s.asked.Add(-clockTick)) && at.After(s.wrote) && !at.After(time.Now()) {
		s.wrote, s.file = at, path
	}
}

// isLog judges a path by its part below the home folder, whose own name says nothing.
func (s *saving) isLog(path string) bool {
	for _, folder := range []string{s.folder, s.real, s.home} {
		path = strings.TrimPrefix(path, folder+"/")
	}
	return notSaves.MatchString(path)
}

// openForWriting lists the files on a disk that a process can write to.
func openForWriting(p session.Process) map[string]fs.FileInfo {
	files := map[string]fs.FileInfo{}
	descriptors, _ := p.FileDescriptors()
	for _, descriptor := range descriptors {
		link := fmt.Sprintf("/proc/%d/fd/%d", p.PID, descriptor)
		path, _ := os.Readlink(link)
		inMemory := strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/proc/") || strings.HasSuffix(path, " (deleted)")
		if access, err := os.Lstat(link); err != nil || access.Mode()&0o200 == 0 || inMemory {
			continue
		}
		if info, err := os.Stat(link); err == nil && info.Mode().IsRegular() && filepath.IsAbs(path) {
			files[path] = info
		}
	}
	return files
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
