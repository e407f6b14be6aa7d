package picture

import (
	"image"
	"image/draw"
)

// Upright undoes what was done for a turned monitor: mirroring left to right, and then quarter turns anticlockwise.
func Upright(img *image.RGBA, turns int, mirrored bool) *image.RGBA {
	if turns == 0 && !mirrored {
		return img
	}
	size := img.Rect.Size()
	// Where the new top left pixel is in img, and the distances to its neighbours.
	corner, right, down := 0, 4, img.Stride
	for range turns {
		corner += (size.Y - 1) * down
		right, down = -down, right
		size.X, size.Y = size.Y, size.X
	}
	if mirrored {
		corner += (size.X - 1) * right
		right = -right
	}
	out := image.NewRGBA(image.Rectangle{Max: size})
	inLines(size, func(y int) {
		for to, from := row(out, y), corner+y*down; len(to) >= 4; to, from = to[4:], from+right {
			*(*[4]byte)(to) = [4]byte(img.Pix[from:])
		}
	})
	return out
}

// Compose scales each part to its area, on black.
func Compose(size image.Point, parts map[image.Rectangle]*image.RGBA) *image.RGBA {
	whole := image.Rectangle{Max: size}
	if only := parts[whole]; only != nil && len(parts) == 1 {
		return Resize(only, size)
	}
	out := image.NewRGBA(whole)
	draw.Draw(out, whole, image.Black, image.Point{}, draw.Src)
	for area, part := range parts {
		draw.Draw(out, area, Resize(part, area.Size()), image.Point{}, draw.Src)
	}
	return out
}
