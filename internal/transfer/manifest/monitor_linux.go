package manifest

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// notifier is inotify. It is read only when asked, so that an answer covers all that has happened until then,
// which a library that delivers events on a channel cannot promise.
type notifier struct {
	mutex sync.RWMutex
	fd    int
	limit int // the highest watch that may be taken. They count up, so each that ends allows one more
}

func newNotifier() *notifier {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	// Watches come from an allowance that all of the user's programs share.
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	allowance, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	n := &notifier{fd: fd, limit: allowance / 8}
	runtime.SetFinalizer(n, (*notifier).close)
	return n
}

func (n *notifier) close() {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	go unix.Close(n.fd) // the kernel takes some milliseconds over this
	n.fd = -1
}

// A watch ends with its first event, so a game that keeps writing a log pays for one.
const changes = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MODIFY | unix.IN_ATTRIB |
	unix.IN_CLOSE_WRITE | unix.IN_MOVE_SELF | unix.IN_ONLYDIR | unix.IN_ONESHOT

// add returns the watch that a folder has, or else a new one.
func (n *notifier) add(folder string) watch {
	n.mutex.RLock()
	defer n.mutex.RUnlock()
	number, err := unix.InotifyAddWatch(n.fd, folder, changes)
	if err != nil {
		return unwatched
	}
	if number > n.limit {
		_, _ = unix.InotifyRmWatch(n.fd, uint32(number))
		return unwatched
	}
	return watch(number)
}

// events returns the watches that have ended, and whether there may be more.
func (n *notifier) events() (fired map[watch]bool, lost bool) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	fired = map[watch]bool{}
	var buffer [16 << 10]byte
	for {
		size, err := unix.Read(n.fd, buffer[:])
		if err != nil {
			return fired, lost || !errors.Is(err, unix.EAGAIN)
		}
		for rest := buffer[:size]; len(rest) > 0; {
			var event unix.InotifyEvent
			size, _ := binary.Decode(rest, binary.NativeEndian, &event) // the kernel writes whole ones
			fired[watch(event.Wd)] = true
			lost = lost || event.Mask&unix.IN_Q_OVERFLOW != 0
			if event.Mask&unix.IN_IGNORED != 0 {
				n.limit++
			}
			rest = rest[size+int(event.Len):]
		}
	}
}

// A write through a mapping is reported only once the file is closed. One that changed this lately may be having more.
const lately = 2 * time.Second

// hearsOfAll reports whether a change to any of these would be reported to the folder that holds them.
func (m *Monitor) hearsOfAll(infos []fs.FileInfo, now time.Time) bool {
	recent := now.Add(-lately).UnixNano()
	return m != nil && !slices.ContainsFunc(infos, func(info fs.FileInfo) bool {
		stat := info.Sys().(*syscall.Stat_t)
		if !info.Mode().IsRegular() {
			return !info.IsDir() // what a link leads to may be elsewhere
		}
		return m.missesOtherNames(info) || !m.OwnLinks && stat.Ctim.Nano() > recent
	})
}

// missesOtherNames is true of a file with hard links. A write is reported only to the folder of the name that it used.
func (m *Monitor) missesOtherNames(info fs.FileInfo) bool {
	return m != nil && !m.OwnLinks && info.Mode().IsRegular() && info.Sys().(*syscall.Stat_t).Nlink > 1
}

// reportsChanges is false where another machine may write too, as on a network drive or a virtual machine's shared folder.
func reportsChanges(folder string) bool {
	const zfs = 0x2fc12fc1
	var disk unix.Statfs_t
	return unix.Statfs(folder, &disk) == nil && slices.Contains([]int64{
		unix.EXT4_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC, zfs,
	}, disk.Type)
}
