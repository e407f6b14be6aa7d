//go:build linux

package input

import (
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"deckhand/internal/device/input/evdev"
	"deckhand/internal/steps"
)

// steamPad is the pad that Steam makes for a player, whose real one it hides from games.
type steamPad struct {
	node   *evdev.Node
	player int
	ranges map[uint16]evdev.Range
}

// steamPadFinder looks through the devices only when some have come or gone.
type steamPadFinder struct {
	open    map[string]*steamPad
	first   *steamPad
	changed time.Time // the folder's time of change, as of the last scan
}

// find gives the first player's pad, or nil.
func (f *steamPadFinder) find() *steamPad {
	folder, err := os.Stat(evdev.Folder)
	if err != nil {
		return nil
	}
	if !folder.ModTime().Equal(f.changed) || f.first != nil && f.first.gone() {
		f.scan()
		// udev lets us write to a new node a little after it appears.
		if time.Since(folder.ModTime()).Abs() > 2*time.Second {
			f.changed = folder.ModTime()
		}
	}
	return f.first
}

func (f *steamPadFinder) scan() {
	before := f.open
	f.open, f.first = map[string]*steamPad{}, nil
	for _, device := range evdev.List() {
		if !device.IsSteamPad() {
			continue
		}
		path := device.Path
		pad := before[path]
		if pad != nil && !pad.gone() {
			delete(before, path)
		} else if pad = openSteamPad(path, device.Name); pad == nil {
			continue
		}
		f.open[path] = pad
		if f.first == nil || pad.player < f.first.player {
			f.first = pad
		}
	}
	for _, pad := range before {
		_ = pad.node.Close()
	}
}

func (f *steamPadFinder) close() {
	for _, pad := range f.open {
		_ = pad.node.Close()
	}
	*f = steamPadFinder{}
}

func openSteamPad(path, name string) *steamPad {
	node, err := evdev.Open(path)
	if err != nil {
		return nil
	}
	pad := &steamPad{node: node, ranges: map[uint16]evdev.Range{}}
	_, _ = fmt.Sscanf(name, "Microsoft X-Box 360 pad %d", &pad.player)
	pad.player++
	for axis := range padModel.Absolute {
		pad.ranges[axis], _ = node.Range(axis)
	}
	return pad
}

func (p *steamPad) gone() bool {
	_, err := p.node.Range(axisX)
	return err != nil
}

// send rescales the report in place.
func (p *steamPad) send(report []steps.Setting) error {
	for i, setting := range report {
		if setting.Axis {
			report[i].Value = rescale(setting.Value, padModel.Absolute[setting.Code], p.ranges[setting.Code])
		}
	}
	// If Steam has just removed the pad, no game reads it any more.
	if err := p.node.Send(events(report...)...); !errors.Is(err, unix.ENODEV) {
		return err
	}
	return nil
}

// rescale keeps an axis's ends and its rest, which is the middle unless the axis starts at 0, as a trigger does.
func rescale(value int32, from, to evdev.Range) int32 {
	rest, reach, end := to.Min, from.Max, to.Max
	if from.Min < 0 {
		rest = int32(math.Ceil((float64(to.Min) + float64(to.Max)) / 2))
	}
	if value < 0 {
		reach, end = from.Min, to.Min
	}
	return rest + int32(math.Round(float64(value)/float64(reach)*(float64(end)-float64(rest))))
}
