//go:build !linux

package manifest

import (
	"io/fs"
	"time"
)

// Only Linux is asked about changes. Elsewhere there is no Monitor, and every folder is listed.
type notifier struct{}

func newNotifier() *notifier                                { return nil }
func (*notifier) close()                                    {}
func (*notifier) add(string) watch                          { return unwatched }
func (*notifier) events() (fired map[watch]bool, lost bool) { return nil, true }
func (*Monitor) hearsOfAll([]fs.FileInfo, time.Time) bool   { return false }
func (*Monitor) missesOtherNames(fs.FileInfo) bool          { return false }
func reportsChanges(string) bool                            { return false }
