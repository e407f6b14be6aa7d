//go:build linux

package wayland

import (
	"context"
	"errors"
	"image"
	"slices"
)

const (
	outputGeometry = 0
	outputMode     = 1
	modeIsCurrent  = 1

	getXDGOutput    = 1
	logicalPosition = 0
	logicalSize     = 1
	logicalName     = 3
)

// Output is one monitor of a desktop.
type Output struct {
	ID        Object
	Name      string          // such as eDP-1
	Transform int             // as wl_output has it: quarter turns, plus 4 if mirrored
	Area      image.Rectangle // in the desktop's pixels

	mode, position, size image.Point
}

// Desktop is the outputs as they are laid out. Its pixels are those of a screenshot and of absolute
// pointing: they start at the corner of the layout, and are as fine as those of the densest output.
type Desktop struct {
	Size    image.Point
	Outputs []*Output
}

// Desktop binds every output and learns where it is.
func (c *Client) Desktop(ctx context.Context) (Desktop, error) {
	manager, err := c.BindFirst("zxdg_output_manager_v1", 2, nil)
	var outputs []*Output
	for _, global := range c.Globals {
		if global.Interface == "wl_output" && err == nil {
			output := &Output{}
			if output.ID, err = c.Bind(global, 1, output.learn); err == nil {
				err = c.Send(manager, getXDGOutput, c.New(output.learnPlace), output.ID)
			}
			outputs = append(outputs, output)
		}
	}
	if err == nil {
		err = c.Roundtrip(ctx)
	}
	if err != nil {
		return Desktop{}, err
	}
	outputs = slices.DeleteFunc(outputs, func(o *Output) bool {
		return min(o.size.X, o.size.Y, o.mode.X, o.mode.Y) <= 0
	})
	if len(outputs) == 0 {
		return Desktop{}, errors.New("the desktop has no output")
	}
	return layOut(outputs), nil
}

func (o *Output) learn(event *Message) {
	switch event.Opcode {
	case outputGeometry:
		_, _, _, _, _ = event.Int(), event.Int(), event.Int(), event.Int(), event.Int() // place, millimetres, subpixels
		_, _, o.Transform = event.Text(), event.Text(), event.Int()
	case outputMode:
		if event.Uint()&modeIsCurrent != 0 {
			o.mode = image.Pt(event.Int(), event.Int())
		}
	}
}

func (o *Output) learnPlace(event *Message) {
	switch event.Opcode {
	case logicalPosition:
		o.position = image.Pt(event.Int(), event.Int())
	case logicalSize:
		o.size = image.Pt(event.Int(), event.Int())
	case logicalName:
		o.Name = event.Text()
	}
}

// pixels is the size of the mode, after the output's rotation.
func (o *Output) pixels() image.Point {
	if o.Transform%2 == 1 {
		return image.Pt(o.mode.Y, o.mode.X)
	}
	return o.mode
}

func layOut(outputs []*Output) Desktop {
	densest, corner := outputs[0], outputs[0].position
	for _, o := range outputs {
		if o.pixels().X*densest.size.X > densest.pixels().X*o.size.X {
			densest = o
		}
		corner = image.Pt(min(corner.X, o.position.X), min(corner.Y, o.position.Y))
	}
	// Each axis has its own ratio, as a fractional scale leaves the logical size rounded.
	scale := func(p image.Point) image.Point {
		pixels, size := densest.pixels(), densest.size
		return image.Pt((p.X*pixels.X+size.X/2)/size.X, (p.Y*pixels.Y+size.Y/2)/size.Y)
	}
	var all image.Rectangle
	for _, o := range outputs {
		o.Area = image.Rectangle{Max: scale(o.size)}.Add(scale(o.position.Sub(corner)))
		all = all.Union(o.Area)
	}
	return Desktop{all.Max, outputs}
}
