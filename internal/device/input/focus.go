//go:build linux

package input

import (
	"time"

	"deckhand/internal/device/gamescope"
	"deckhand/internal/device/session"
)

// focus tells which app has the input in Gaming Mode. It keeps a connection, as it is asked at every press.
type focus struct {
	home   string
	root   *gamescope.Root
	missed time.Time // when a search last found no gamescope
}

func (f *focus) read() (app uint32, gamingMode bool) {
	if app, answered := f.ask(); answered {
		return app, true
	}
	// A search may read every process, which is too slow for each move of a stick.
	if time.Since(f.missed) < time.Second {
		return 0, false
	}
	if compositor, found := gamescope.Find(session.Find(f.home)); found {
		f.root, _ = compositor.Root()
	}
	app, gamingMode = f.ask()
	if !gamingMode {
		f.missed = time.Now()
	}
	return app, gamingMode
}

// ask drops a connection that has failed, as it does at a mode switch.
func (f *focus) ask() (app uint32, answered bool) {
	if f.root == nil {
		return 0, false
	}
	app, err := f.root.FocusedApp()
	if err != nil {
		f.close()
	}
	return app, err == nil
}

func (f *focus) close() {
	if f.root != nil {
		f.root.Close()
	}
	f.root = nil
	f.missed = time.Time{}
}
