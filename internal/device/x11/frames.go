//go:build linux

package x11

import (
	"errors"
	"image"
	"net"
	"time"

	"github.com/jezek/xgb/damage"
	"github.com/jezek/xgb/xproto"
	"golang.org/x/sys/unix"
)

// FrameReports gathers the reports of drawing in a window. The server stamps each, so they can wait on a socket
// that nothing listens to, which costs a fraction of waking for every frame.
type FrameReports struct {
	socket int
	unread []byte
	clock  FrameClock
}

// ReportFrames takes over the socket, and closes the Conn.
func (c *Conn) ReportFrames(window xproto.Window) (w *FrameReports, err error) {
	defer c.DiscardEvents() // until xgb has let go of the socket
	defer c.Close()
	if !c.Enable("DAMAGE") {
		return nil, errors.New("the X server does not report drawing")
	}
	id, err := damage.NewDamageId(c.Conn)
	if err != nil {
		return nil, err
	}
	damage.QueryVersion(c.Conn, 1, 1)
	err = damage.CreateChecked(c.Conn, id, xproto.Drawable(window), damage.ReportLevelRawRectangles).Check()
	if err != nil {
		return nil, err
	}
	w = &FrameReports{}
	w.socket, err = c.copySocket()
	return w, err
}

// copySocket gives a descriptor that outlives the Conn, and does not block.
func (c *Conn) copySocket() (socket int, err error) {
	raw, err := c.socket.(*net.UnixConn).SyscallConn()
	if err != nil {
		return 0, err
	}
	closed := raw.Control(func(fd uintptr) { socket, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	return socket, errors.Join(closed, err)
}

// Take gives the frames since the last call.
func (w *FrameReports) Take() (frames []time.Duration, err error) {
	const eventSize, firstOfExtensions = 32, 64
	for {
		var more [4096]byte
		n, err := unix.Read(w.socket, more[:])
		if errors.Is(err, unix.EAGAIN) {
			return frames, nil
		} else if n <= 0 {
			return nil, errors.New("the game's X server has gone")
		}
		w.unread = append(w.unread, more[:n]...)
		for ; len(w.unread) >= eventSize; w.unread = w.unread[eventSize:] {
			if w.unread[0]&0x7f < firstOfExtensions {
				continue
			}
			if frame := w.clock.Damaged(damage.NotifyEventNew(w.unread).(damage.NotifyEvent)); frame > 0 {
				frames = append(frames, frame)
			}
		}
	}
}

// Close ends the connection.
func (w *FrameReports) Close() { _ = unix.Close(w.socket) }

// FrameClock turns the reports of drawing in one window into frames.
type FrameClock struct {
	drawn image.Rectangle // by the frame so far
	last  time.Duration   // when it began, on the monotonic clock
	mean  time.Duration   // a running mean of the frame time
}

// Damaged takes a report. If that begins a frame, it gives the time since the last one began.
func (c *FrameClock) Damaged(event damage.NotifyEvent) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	x, y := int(event.Area.X), int(event.Area.Y)
	area := image.Rect(x, y, x+int(event.Area.Width), y+int(event.Area.Height))
	return c.draw(area, uint32(event.Timestamp), time.Duration(now.Nano()))
}

// draw takes a report, with the server's stamp and the time of its arrival. It gives
// the time since the last frame if this begins a new one, which is when it paints over
// that frame: a large picture may come in strips.
func (c *FrameClock) draw(area image.Rectangle, stamp uint32, arrived time.Duration) time.Duration {
	if c.drawn.Empty() { // the first report is of the whole window as it stands
		c.drawn = area
		return 0
	}
	if !area.Overlaps(c.drawn) {
		c.drawn = c.drawn.Union(area)
		return 0
	}
	// The stamp is the monotonic clock too, in whole milliseconds that wrap. A report that was held
	// up on its way is placed inside its millisecond by the game's pace.
	at := arrived
	if age := uint32(arrived.Milliseconds()) - stamp; age > 0 {
		earliest := arrived.Truncate(time.Millisecond) - time.Duration(age)*time.Millisecond
		at = min(max(c.last+c.mean, earliest), earliest+time.Millisecond)
	}
	previous := c.last
	if at-previous <= time.Millisecond { // the same frame, drawn over again
		return 0
	}
	c.drawn, c.last = area, at
	if previous == 0 {
		return 0
	}
	frame := c.last - previous
	if c.mean == 0 {
		c.mean = frame
	}
	c.mean += (min(frame, 2*c.mean) - c.mean) / 16
	return frame
}
