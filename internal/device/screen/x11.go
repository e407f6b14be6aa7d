//go:build linux

package screen

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/jezek/xgb/shm"
	"github.com/jezek/xgb/xproto"
	"golang.org/x/sys/unix"

	"deckhand/internal/device/x11"
	"deckhand/internal/picture"
)

// x11Screen reads a root window, through shared memory where the server allows.
type x11Screen struct {
	display x11.Display
	conn    *x11.Conn
	layout  picture.Layout
	padding int // a line is a multiple of so many bytes

	canShare bool
	segment  shm.Seg
	shared   []byte
}

func openX11(display x11.Display) (*x11Screen, error) {
	conn, err := display.Open()
	if err != nil {
		return nil, err
	}
	x := &x11Screen{display: display, conn: conn, canShare: conn.Enable("MIT-SHM")}
	setup := xproto.Setup(conn.Conn)
	screen := setup.DefaultScreen(conn.Conn)
	for _, format := range setup.PixmapFormats {
		if format.Depth == screen.RootDepth {
			x.layout.Bytes, x.padding = int(format.BitsPerPixel)/8, int(format.ScanlinePad)/8
		}
	}
	for _, depth := range screen.AllowedDepths {
		for _, visual := range depth.Visuals {
			if visual.VisualId == screen.RootVisual && visual.Class >= xproto.VisualClassTrueColor {
				x.layout.Red, x.layout.Green, x.layout.Blue = visual.RedMask, visual.GreenMask, visual.BlueMask
				return x, nil
			}
		}
	}
	conn.Close()
	return nil, fmt.Errorf("the X server uses a palette of %d bits, not true colour", screen.RootDepth)
}

// capture never shows the pointer.
func (x *x11Screen) capture(ctx context.Context, _ bool) (*Frame, error) {
	x.conn.Allow(captureLimit + time.Second)
	defer context.AfterFunc(ctx, func() { x.conn.Allow(0) })()
	// The size is asked for each time, as docking changes it.
	size, err := x.conn.Size(x.conn.Root())
	if err != nil {
		return nil, fmt.Errorf("the X server does not answer: %w", err)
	}
	if err := picture.CheckSize(size); err != nil {
		return nil, err
	}
	stride := (size.X*x.layout.Bytes + x.padding - 1) / x.padding * x.padding
	x.canShare = x.canShare && x.share(stride*size.Y)

	const format, allPlanes = xproto.ImageFormatZPixmap, math.MaxUint32
	root := xproto.Drawable(x.conn.Root())
	width, height := uint16(size.X), uint16(size.Y)
	pixels := x.shared
	taken := time.Now()
	if x.canShare {
		_, err = shm.GetImage(x.conn.Conn, root, 0, 0, width, height, allPlanes, format, x.segment, 0).Reply()
	} else {
		var reply *xproto.GetImageReply
		if reply, err = xproto.GetImage(x.conn.Conn, format, root, 0, 0, width, height, allPlanes).Reply(); err == nil {
			pixels = reply.Data
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the X server gave no picture: %w", err)
	}
	return frameOf("x11", taken, picture.FromRaw(pixels, size, stride, x.layout)), nil
}

// share reports whether we and the server have so many bytes in common.
func (x *x11Screen) share(length int) bool {
	if len(x.shared) >= length {
		return true
	}
	if x.shared != nil {
		shm.Detach(x.conn.Conn, x.segment)
		x.unshare()
	}
	id, err := unix.SysvShmGet(unix.IPC_PRIVATE, length, unix.IPC_CREAT|0o600)
	if err != nil {
		return false
	}
	x.shared, err = unix.SysvShmAttach(id, 0, unix.SHM_RDONLY)
	// It now ends with its last user, even if we are killed. Linux still lets the server attach it.
	_, _ = unix.SysvShmCtl(id, unix.IPC_RMID, nil)
	if err != nil {
		return false
	}
	x.segment, err = shm.NewSegId(x.conn.Conn)
	if err != nil || shm.AttachChecked(x.conn.Conn, x.segment, uint32(id), false).Check() != nil {
		return false
	}
	// If the server is in another container, the id may have named other memory there.
	var state unix.SysvShmDesc
	_, err = unix.SysvShmCtl(id, unix.IPC_STAT, &state)
	return err == nil && state.Nattch > 1
}

func (x *x11Screen) unshare() {
	_ = unix.SysvShmDetach(x.shared)
	x.shared = nil
}

func (x *x11Screen) close() {
	if x != nil {
		x.conn.Allow(0) // or xgb waits for a stalled server
		x.conn.Close()
		x.unshare()
	}
}
