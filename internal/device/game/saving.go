//go:build linux

package game

import (
	"cmp"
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
	clockTick   = 10 * time.Millisecond  // by which a file's time may lag
	scanLimit   = 5000                   // files, in each look through the game's folders
)

// logName matches the files that a game may write whatever it is doing. LevelDB keeps its data in 000003.log.
var logName = regexp.MustCompile(`(?i)[^\d]\d{0,5}\.log$|log\.txt$|\.(csv|jsonl)$|telemetry|(^|/)logs?/|(^|[/._])caches?/|shader_?cache`)

// saving looks for signs that a game which has been asked to quit is still saving.
type saving struct {
	game
	asked, sampled time.Time
	threads        map[int]*mainThread // by process

	files   map[string]*gameFile
	wrote   time.Time
	file    string         // that it wrote then, if that is known
	written map[int]uint64 // the bytes that each process had sent to a disk
}

// gameFile is one that the game has open for writing, or that lies in its folders.
type gameFile struct {
	fs.FileInfo
	open bool

	wasOpen bool // when the game was asked
	routine bool // a log that was being written before then
	changes int  // the samples that have found it changed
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
	s.files = s.listFiles(processes)
	for path, file := range s.files {
		file.wasOpen = file.open
		file.routine = s.isLog(path) && (file.open || time.Since(file.ModTime()) < writeGap)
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
	s.sampleBytes(processes, s.sampleFiles(processes))
}

// sampleFiles notes the latest write to a save. It returns how many bytes the logs can account for.
func (s *saving) sampleFiles(processes []session.Process) (logged int64) {
	for path, now := range s.listFiles(processes) {
		file := cmp.Or(s.files[path], &gameFile{})
		s.files[path] = file
		added := now.Size()
		changed := now.ModTime().After(s.asked.Add(-clockTick)) && now.ModTime().Before(time.Now())
		if file.FileInfo != nil {
			added, changed = now.Size()-file.Size(), !now.ModTime().Equal(file.ModTime())
		}
		file.FileInfo = now.FileInfo
		if changed {
			file.changes++
		}

		// One line in a log is no save, but a file of such a name that is written again and again only now is one.
		isSave := !s.isLog(path) || !file.routine && file.changes > 1
		switch {
		case isSave && now.open && !file.wasOpen && file.changes > 0: // its data may still be in a buffer
			s.wrote, s.file = s.sampled, path
		case isSave && changed && now.ModTime().After(s.wrote):
			s.wrote, s.file = now.ModTime(), path
		case changed && !isSave:
			logged += max(0, added) + 16*int64(os.Getpagesize()) // the kernel counts whole runs of pages
		}
	}
	return logged
}

func (s *saving) sampleThreads(processes []session.Process) {
	for _, thread := range s.threads {
		thread.atWork = false
	}
	for _, p := range processes {
		status, err := p.NewStatus()
		if err != nil {
			continue
		}
		thread := cmp.Or(s.threads[p.PID], &mainThread{sleeps: status.VoluntaryCtxtSwitches, since: s.sampled})
		s.threads[p.PID] = thread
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
func (s *saving) sampleBytes(processes []session.Process, logged int64) {
	grown := -logged
	written := map[int]uint64{}
	for _, p := range processes {
		if io, err := p.IO(); err == nil {
			written[p.PID] = io.WriteBytes
			grown += int64(io.WriteBytes - s.written[p.PID])
		}
	}
	if s.written != nil && grown > 0 && time.Since(s.wrote) > sampleEvery {
		s.wrote = s.sampled
	}
	s.written = written
}

// listFiles goes through the game's own places, the shallowest files first, and then through what it has open.
func (s *saving) listFiles(processes []session.Process) map[string]*gameFile {
	files := map[string]*gameFile{}
	for folders := s.userFolders(); len(folders) > 0 && len(files) < scanLimit; folders = folders[1:] {
		entries, _ := os.ReadDir(folders[0])
		for _, entry := range entries[:min(len(entries), scanLimit)] {
			path := filepath.Join(folders[0], entry.Name())
			if entry.IsDir() {
				folders = append(folders, path)
			} else if info, err := entry.Info(); err == nil {
				files[path] = &gameFile{FileInfo: info}
			}
		}
	}
	for _, p := range processes {
		for path, info := range openForWriting(p) {
			files[path] = &gameFile{FileInfo: info, open: true}
		}
	}
	return files
}

// isLog judges a path by its part below the home folder, whose own name says nothing.
func (s *saving) isLog(path string) bool {
	for _, folder := range []string{s.folder, s.real, s.home} {
		path = strings.TrimPrefix(path, folder+"/")
	}
	return logName.MatchString(path)
}

// openForWriting lists the files on a disk that a process can write to.
func openForWriting(p session.Process) map[string]fs.FileInfo {
	files := map[string]fs.FileInfo{}
	descriptors, _ := p.FileDescriptors()
	for _, descriptor := range descriptors {
		link := fmt.Sprintf("/proc/%d/fd/%d", p.PID, descriptor)
		path, _ := os.Readlink(link)
		inMemory := strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/proc/") ||
			strings.HasSuffix(path, " (deleted)")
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
