//go:build linux

package screen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
	"golang.org/x/sys/unix"

	"deckhand/internal/device/service"
	"deckhand/internal/device/session"
	"deckhand/internal/fault"
	"deckhand/internal/pause"
	"deckhand/internal/picture"
)

const (
	kwinInterface = "org.kde.KWin.ScreenShot2"
	// KWin looks for new desktop entries every 1.5 s at most, and then has to index them.
	permitLimit = 10 * time.Second
)

// qtLayouts are by QImage::Format.
var qtLayouts = map[uint32]picture.Layout{
	4: picture.BGRX, 5: picture.BGRX, 6: picture.BGRX,
	16: picture.RGBX, 17: picture.RGBX, 18: picture.RGBX,
	19: picture.RGB30, 20: picture.RGB30, 21: picture.BGR30, 22: picture.BGR30,
}

// findKWin connects to the session's bus. It gives nil if KWin is not there.
func findKWin(ctx context.Context, env session.Env) *dbus.Conn {
	address := env.Get("DBUS_SESSION_BUS_ADDRESS")
	if !strings.HasPrefix(address, "unix:") {
		folder := cmp.Or(env.Get("XDG_RUNTIME_DIR"), service.RuntimeDir())
		address = "unix:path=" + dbus.EscapeBusAddressValue(filepath.Join(folder, "bus"))
	}
	bus, err := dbus.Connect(address, dbus.WithContext(ctx))
	if err != nil {
		return nil
	}
	if bus.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.GetNameOwner", 0, "org.kde.KWin").Err != nil {
		_ = bus.Close()
		return nil
	}
	return bus
}

type kwinScreen struct {
	home string
	bus  *dbus.Conn
}

func (k kwinScreen) capture(ctx context.Context, pointer bool) (*Frame, error) {
	var deadline time.Time
	for {
		frame, err := askKWin(ctx, k.bus, pointer)
		refusal, _ := errors.AsType[dbus.Error](err)
		switch refusal.Name {
		case "org.freedesktop.DBus.Error.UnknownObject", "org.freedesktop.DBus.Error.UnknownMethod":
			return nil, fault.New(fault.Unsupported, "this KWin does not offer screenshots of the whole desktop").
				Fix("Use Plasma 5.27 or later, with OpenGL compositing and KWin's screenshot effect enabled.")
		case kwinInterface + ".Error.NoAuthorized":
		default:
			return frame, err
		}
		if deadline.IsZero() {
			if err := permit(k.home); err != nil {
				return nil, fmt.Errorf("cannot ask for KWin's permission: %w", err)
			}
			deadline = time.Now().Add(permitLimit)
		} else if time.Now().After(deadline) {
			return nil, fault.New(fault.CaptureFailed,
				"KWin does not permit deckhand to capture the screen, despite its entry in %s", applications(k.home)).
				Fix("Run `kbuildsycoca6` on that desktop (`kbuildsycoca5` on Plasma 5), and try again.")
		}
		if err := pause.For(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// askKWin is answered with the shape of the picture, whose pixels then come down a pipe.
func askKWin(ctx context.Context, bus *dbus.Conn, pointer bool) (*Frame, error) {
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	defer context.AfterFunc(ctx, func() { _ = ours.Close() })()
	_, _ = unix.FcntlInt(theirs.Fd(), unix.F_SETPIPE_SZ, 1<<20)
	options := map[string]any{"include-cursor": pointer, "native-resolution": true}
	var shape map[string]any
	err = bus.Object("org.kde.KWin", "/org/kde/KWin/ScreenShot2").
		CallWithContext(ctx, kwinInterface+".CaptureWorkspace", dbus.FlagNoAutoStart,
			options, dbus.UnixFD(theirs.Fd())).
		Store(&shape)
	taken := time.Now()
	_ = theirs.Close()
	if err != nil {
		return nil, err
	}

	number := func(key string) int {
		value, _ := shape[key].(uint32)
		return int(value)
	}
	size, stride := image.Pt(number("width"), number("height")), number("stride")
	if err := picture.CheckSize(size); err != nil {
		return nil, err
	}
	layout, known := qtLayouts[uint32(number("format"))]
	if !known || stride < size.X*layout.Bytes {
		return nil, fmt.Errorf("KWin's pixel format, %d, is not one that deckhand reads", number("format"))
	}
	pixels := make([]byte, stride*size.Y)
	if _, err := io.ReadFull(ours, pixels); err != nil {
		return nil, fmt.Errorf("KWin's picture was cut short: %w", err)
	}
	return frameOf("kwin", taken, picture.FromRaw(pixels, size, stride, layout)), nil
}
