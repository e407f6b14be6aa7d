package manifest

import (
	"maps"
	"path/filepath"
	"sync"
)

// ManyEntries is the size of a tree from which a Monitor saves more time than it takes.
const ManyEntries = 500

// A Monitor hears from the system in which folders of a Tree something has happened, so that the others need not be
// listed again. It vouches for no folder in which a change could go unreported, and where the system reports
// nothing it vouches for none. A nil Monitor is such a one.
type Monitor struct {
	// OwnLinks says that the caller accounts for writes through a file's other names, of which this folder hears nothing.
	OwnLinks bool

	system *notifier
	mutex  sync.Mutex
	quiet  map[string]watch // the folders in which nothing has happened since they were listed
	doubts bool             // there are others
}

// A watch is the system's name for one folder, until the first thing happens there.
type watch int

const unwatched watch = 0

func (w watch) hears(folder string) bool { return w != unwatched && reportsChanges(folder) }

// NewMonitor returns nil where the system offers none.
func NewMonitor() *Monitor {
	system := newNotifier()
	if system == nil {
		return nil
	}
	return &Monitor{system: system, quiet: map[string]watch{}}
}

// Close gives the watches back to the system, sooner than the garbage collector would.
func (m *Monitor) Close() {
	if m != nil {
		m.system.close()
	}
}

// Reset makes the monitor vouch for no folder.
func (m *Monitor) Reset() {
	if m == nil {
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.quiet, m.doubts = map[string]watch{}, false
}

// Silent reports whether the tree at root is surely as List last gave it.
func (m *Monitor) Silent(root string) bool {
	if m == nil {
		return false
	}
	top := m.watch(root)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.hear()
	return !m.doubts && top != unwatched && m.quiet[""] == top
}

// Restart watches the folders that entries names below root, for a caller that will itself find out what they hold.
func (m *Monitor) Restart(root string, entries Manifest) {
	m.Reset()
	vouch := func(name string) {
		full := filepath.Join(root, name)
		watch := m.watch(full)
		m.note(name, watch, watch.hears(full))
	}
	vouch("")
	for i := range entries {
		if entries[i].Kind == Folder {
			vouch(entries[i].Path)
		}
	}
}

// Doubt has a folder listed again.
func (m *Monitor) Doubt(name string) { m.note(name, unwatched, false) }

// Heed doubts the folders that are not quiet in another tree, which has links to the same files.
func (m *Monitor) Heed(other *Monitor) {
	quiet := other.quietFolders()
	for name := range m.quietFolders() {
		if quiet[name] == unwatched {
			m.Doubt(name)
		}
	}
}

func (m *Monitor) watch(full string) watch {
	if m == nil {
		return unwatched
	}
	return m.system.add(full)
}

func (m *Monitor) note(name string, watch watch, reliable bool) {
	if m == nil {
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if reliable {
		m.quiet[name] = watch
	} else {
		delete(m.quiet, name)
		m.doubts = true
	}
}

func (m *Monitor) quietFolders() map[string]watch {
	if m == nil {
		return nil
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.hear()
	return maps.Clone(m.quiet)
}

func (m *Monitor) hear() {
	fired, lost := m.system.events()
	if len(fired) == 0 && !lost {
		return
	}
	before := len(m.quiet)
	maps.DeleteFunc(m.quiet, func(_ string, w watch) bool { return lost || fired[w] })
	m.doubts = m.doubts || len(m.quiet) < before
}
