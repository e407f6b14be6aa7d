//go:build linux

package screen

import (
	"context"
	"image"
	"sync"
	"time"

	"github.com/jezek/xgb/xproto"
	"github.com/zeebo/xxh3"

	"deckhand/internal/api"
	"deckhand/internal/device/gamescope"
	"deckhand/internal/device/video"
	"deckhand/internal/picture"
)

const (
	// gamescope sends a frame only when the game draws one. After this long without, it is taken to be still.
	lull = 100 * time.Millisecond
	// A stream that is silent for this long while the screen changes has stalled.
	stallLimit = 5 * time.Second
)

// reading is one run of the feed.
type reading struct {
	*video.Reader
	stop    context.CancelFunc
	started time.Time

	mutex   sync.Mutex
	root    *gamescope.Root // nil once it has ended
	instead uint64          // the digest of the last single capture that was taken for want of a frame

	encoding sync.Mutex
	series   picture.JPEGSeries
}

func (r *reading) close() {
	r.stop()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.root.Close()
	r.root = nil
}

// shows reports whether the stream has what a single capture of the view would have now.
// It has the base layer and Steam's menus, and nothing else.
func (r *reading) shows(view View) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.root == nil {
		return false
	}
	state, err := r.root.State()
	layers, unread := r.root.Layers()
	if err != nil || unread != nil || state.Screen != r.Size { // as after docking: the next look starts again
		r.stop()
		return false
	}
	if view.hasOverlays() {
		return !layers.Notification && !layers.External && (!layers.Pointer || view == AtAGlance)
	}
	if layers.Steam || state.FocusedApp != state.ShownApp {
		return false
	}
	// A single capture of a smaller game is scaled here, and the stream by gamescope, whose filter is another.
	return view == GameToRead || focusedSize(state) == state.Screen
}

// focusedSize is zero if it cannot be learned.
func focusedSize(state gamescope.State) image.Point {
	conn, err := state.FocusDisplay.Open()
	if err != nil {
		return image.Point{}
	}
	defer conn.Close()
	size, _ := conn.Size(xproto.Window(state.Focused.ID))
	return size
}

// frame is nil if the stream gave no picture, or an overlay has come up meanwhile.
func (r *reading) frame(view View, pixels *image.RGBA, taken time.Time) *Frame {
	if pixels == nil || !r.shows(view) {
		return nil
	}
	frame := frameOf(api.StreamSource, taken, pixels)
	frame.jpeg = r.jpeg
	return frame
}

// jpeg encodes only what differs from the last look.
func (r *reading) jpeg(img *image.RGBA, quality int) []byte {
	if !r.encoding.TryLock() { // one look does not wait for another
		return picture.JPEG(img, quality)
	}
	defer r.encoding.Unlock()
	if r.series.Quality != quality {
		r.series = picture.JPEGSeries{Quality: quality}
	}
	return r.series.Encode(img)
}

// missed notes a single capture that was taken for want of a frame. It ends a stalled reader, so that another starts.
func (r *reading) missed(frame *Frame) {
	if frame == nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	digest := xxh3.Hash(frame.content())
	switch {
	case min(time.Since(r.started), r.SilentFor()) < stallLimit:
		r.instead = 0
	case r.instead == 0:
		r.instead = digest
	case r.instead != digest:
		r.stop()
	}
}
