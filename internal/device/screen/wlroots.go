//go:build linux

package screen

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"deckhand/internal/device/wayland"
	"deckhand/internal/picture"
)

const (
	screencopyInterface = "zwlr_screencopy_manager_v1"
	captureOutput       = 0
	frameCopy           = 0

	frameBuffer = 0
	frameFlags  = 1
	frameReady  = 2
	frameFailed = 3
	upsideDown  = 1

	shmCreatePool    = 0
	poolCreateBuffer = 0
)

// drmLayouts are by the four characters of a DRM format. With alpha, A takes the place of X.
var drmLayouts = map[string]picture.Layout{
	"XR24": picture.BGRX, "XB24": picture.RGBX, "XR30": picture.BGR30, "XB30": picture.RGB30,
	"RX24": {Bytes: 4, Red: 0xff << 24, Green: 0xff << 16, Blue: 0xff << 8},
	"BX24": {Bytes: 4, Red: 0xff << 8, Green: 0xff << 16, Blue: 0xff << 24},
	"RG24": {Bytes: 3, Red: 0xff << 16, Green: 0xff << 8, Blue: 0xff},
	"BG24": {Bytes: 3, Red: 0xff, Green: 0xff << 8, Blue: 0xff << 16},
	"RG16": {Bytes: 2, Red: 0x1f << 11, Green: 0x3f << 5, Blue: 0x1f},
}

// shmLayout reads a wl_shm format: 0, 1, or a DRM one.
func shmLayout(format uint32) (picture.Layout, error) {
	if format <= 1 {
		return picture.BGRX, nil
	}
	name := string(binary.LittleEndian.AppendUint32(nil, format))
	layout, known := drmLayouts[strings.Replace(name, "A", "X", 1)]
	if !known {
		return layout, fmt.Errorf("the compositor's pixel format, %q, is not one that deckhand reads", name)
	}
	return layout, nil
}

// screencopy is the copying of one output.
type screencopy struct {
	*wayland.Output
	frame wayland.Object

	format         uint32
	size           image.Point
	stride, offset int
	flags          uint32
	ready, failed  bool
}

func (c *screencopy) learn(event *wayland.Message) {
	switch event.Opcode {
	case frameBuffer:
		c.format, c.size, c.stride = event.Uint(), image.Pt(event.Int(), event.Int()), event.Int()
	case frameFlags:
		c.flags = event.Uint()
	case frameReady:
		c.ready = true
	case frameFailed:
		c.failed = true
	}
}

type wlrootsScreen struct {
	*Screen
	client *wayland.Client
}

func (s wlrootsScreen) capture(ctx context.Context, pointer bool) (*Frame, error) {
	desktop, err := s.client.Desktop(ctx)
	if err == nil {
		err = picture.CheckSize(desktop.Size)
	}
	if err != nil {
		return nil, err
	}
	copies, err := s.requestFrames(ctx, desktop.Outputs, pointer)
	if err != nil {
		return nil, err
	}
	if err := s.copyAll(ctx, copies); err != nil {
		return nil, err
	}
	taken := time.Now()

	parts := map[image.Rectangle]*image.RGBA{}
	for _, c := range copies {
		if !c.ready {
			continue // an output that is switched off stays black
		}
		layout, err := shmLayout(c.format)
		if err != nil {
			return nil, err
		}
		if c.stride < c.size.X*layout.Bytes {
			return nil, errors.New("the compositor's lines are too short for their pixels")
		}
		img := picture.FromRaw(s.pool.memory[c.offset:], c.size, c.stride, layout)
		if c.flags&upsideDown != 0 {
			img = picture.Upright(img, 2, true)
		}
		parts[c.Area] = picture.Upright(img, c.Transform%4, c.Transform >= 4)
	}
	if len(parts) == 0 {
		return nil, errors.New("the compositor would copy none of its outputs")
	}
	return frameOf("wlroots", taken, picture.Compose(desktop.Size, parts)), nil
}

// requestFrames asks for a frame of each output, and learns what buffers they need.
func (s wlrootsScreen) requestFrames(
	ctx context.Context, outputs []*wayland.Output, pointer bool,
) (copies []*screencopy, err error) {
	manager, err := s.client.BindFirst(screencopyInterface, 1, nil)
	withPointer := 0
	if pointer {
		withPointer = 1
	}
	for _, output := range outputs {
		c := &screencopy{Output: output}
		c.frame = s.client.New(c.learn)
		copies = append(copies, c)
		err = errors.Join(err, s.client.Send(manager, captureOutput, c.frame, withPointer, output.ID))
	}
	if err != nil {
		return nil, err
	}
	return copies, s.awaitAll(ctx, copies, func(c *screencopy) bool { return c.stride > 0 })
}

// copyAll has the outputs copied at once, one after the other in the pool.
func (s wlrootsScreen) copyAll(ctx context.Context, copies []*screencopy) (err error) {
	length := os.Getpagesize() // a pool cannot be empty
	for _, c := range copies {
		c.offset = length
		length += c.stride * c.size.Y
	}
	if s.pool == nil || len(s.pool.memory) < length {
		s.release()
		if s.pool, err = newPool(length); err != nil {
			return err
		}
	}
	shm, err := s.client.BindFirst("wl_shm", 1, nil)
	pool := s.client.New(nil)
	err = errors.Join(err, s.client.Send(shm, shmCreatePool, pool, s.pool.file, length))
	for _, c := range copies {
		if !c.failed {
			buffer := s.client.New(nil)
			err = errors.Join(err,
				s.client.Send(pool, poolCreateBuffer, buffer, c.offset, c.size.X, c.size.Y, c.stride, c.format),
				s.client.Send(c.frame, frameCopy, buffer))
		}
	}
	if err != nil {
		return err
	}
	return s.awaitAll(ctx, copies, func(c *screencopy) bool { return c.ready })
}

func (s wlrootsScreen) awaitAll(ctx context.Context, copies []*screencopy, done func(*screencopy) bool) error {
	return s.client.Await(ctx, func() bool {
		return !slices.ContainsFunc(copies, func(c *screencopy) bool { return !c.failed && !done(c) })
	})
}

// pool is memory for a compositor to write to.
type pool struct {
	file   *os.File
	memory []byte
}

func newPool(length int) (*pool, error) {
	fd, err := unix.MemfdCreate("deckhand-screen", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	p := &pool{file: os.NewFile(uintptr(fd), "screen")}
	if err = p.file.Truncate(int64(length)); err == nil {
		p.memory, err = unix.Mmap(fd, 0, length, unix.PROT_READ, unix.MAP_SHARED)
	}
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *pool) close() {
	if p != nil {
		_ = unix.Munmap(p.memory)
		_ = p.file.Close()
	}
}
