//go:build linux

// Package proc reads the processes in /proc, cheaply enough to do so beside a game that is being measured.
package proc

import (
	"fmt"
	"iter"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// All lists the id of every process.
func All() []int { return idsIn("/proc") }

// Threads lists the id of each of a process's threads.
func Threads(pid int) []int { return idsIn(fmt.Sprintf("/proc/%d/task", pid)) }

func idsIn(path string) (ids []int) {
	folder, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0)
	for _, name := range names {
		if id, err := strconv.Atoi(name); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// Processors lists the CPUs that are online.
func Processors() ([]int, error) {
	system, err := procfs.NewDefaultFS()
	if err != nil {
		return nil, err
	}
	stat, err := system.Stat()
	var cpus []int
	for cpu := range stat.CPU {
		cpus = append(cpus, int(cpu))
	}
	return cpus, err
}

// Scanner finds the processes that are new, so that the others need not be read again.
type Scanner struct{ seen map[int]bool }

// New lists those that have appeared since the last call: at first, all.
func (s *Scanner) New() (pids []int) {
	before := s.seen
	s.seen = make(map[int]bool, len(before))
	for _, pid := range All() {
		s.seen[pid] = true
		if !before[pid] {
			pids = append(pids, pid)
		}
	}
	return pids
}

var self = sync.OnceValues(procfs.Self)

// Of is procfs.NewProc without its system calls. If there is no such process, reading it fails.
func Of(pid int) procfs.Proc {
	process, _ := self()
	process.PID = pid
	return process
}

// ThreadStat is one thread's own. Of(thread).Stat gives the times of its whole process.
func ThreadStat(pid, thread int) (procfs.ProcStat, error) {
	task, err := Of(pid).Thread(thread)
	if err != nil {
		return procfs.ProcStat{}, err
	}
	return task.Stat()
}

// Ended reports whether a process is a zombie. One whose first thread has ended looks like one while the others run.
func Ended(stat procfs.ProcStat) bool { return stat.State == "Z" && stat.NumThreads <= 1 }

// Booted is when the machine started, by the clock as it is set now.
func Booted() time.Time {
	var sinceBoot unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &sinceBoot)
	return time.Now().Add(-time.Duration(sinceBoot.Nano()))
}

// StartOf is when a process started.
func StartOf(stat procfs.ProcStat) time.Time {
	const tick = 10 * time.Millisecond
	return Booted().Add(time.Duration(stat.Starttime) * tick)
}

// Lineage yields a process and then its ancestors.
func Lineage(pid int) iter.Seq[procfs.ProcStat] {
	return func(yield func(procfs.ProcStat) bool) {
		next := pid
		for range 100 { // ids can be reused meanwhile, and so form a ring
			stat, err := Of(next).Stat()
			if err != nil || !yield(stat) {
				return
			}
			next = stat.PPID
		}
	}
}

// OpenFiles gives what each of a process's descriptors leads to.
func OpenFiles(pid int) map[int]string {
	files := map[int]string{}
	for _, fd := range idsIn(fmt.Sprintf("/proc/%d/fd", pid)) {
		files[fd], _ = os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", pid, fd))
	}
	return files
}
