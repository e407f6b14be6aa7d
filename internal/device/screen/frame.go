//go:build linux

package screen

import (
	"image"
	"path"
	"strings"
	"sync"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/picture"
)

// Frame is the screen at one moment.
type Frame struct {
	Source string    // as in api.Capture
	Taken  time.Time // when the pixels were on the screen, as nearly as is known
	Size   image.Point

	png  []byte // as the display server encoded it, if it did
	jpeg func(img *image.RGBA, quality int) []byte
	// Image gives the frame's own pixels, which no later capture touches.
	Image func() (*image.RGBA, error)
}

func frameOf(source string, taken time.Time, img *image.RGBA) *Frame {
	return &Frame{source, taken, img.Rect.Size(), nil, picture.JPEG, func() (*image.RGBA, error) { return img, nil }}
}

func frameOfPNG(source string, taken time.Time, png []byte) (*Frame, error) {
	size, err := picture.Size(png)
	return &Frame{source, taken, size, png, picture.JPEG, sync.OnceValues(func() (*image.RGBA, error) {
		img, err := picture.Decode(png)
		if err != nil {
			return nil, fault.New(fault.CaptureFailed, "cannot read %s's screenshot: %w", source, err).Fix("Try again.")
		}
		return img, nil
	})}, err
}

// Encode makes a JPEG if the name ends in .jpg or .jpeg, and otherwise a PNG.
func (f *Frame) Encode(name string, shot api.Shot) (api.Capture, error) {
	whole := image.Rectangle{Max: f.Size}
	capture := api.Capture{Name: name, Source: f.Source, Screen: f.Size, Region: whole}
	if region := shot.Region; !region.Empty() {
		if !region.In(whole) {
			return api.Capture{}, fault.New(fault.Usage,
				"the region %d,%d,%d,%d reaches outside the screen, which is %dx%d",
				region.Min.X, region.Min.Y, region.Dx(), region.Dy(), f.Size.X, f.Size.Y).
				Fix("Give X,Y,WIDTH,HEIGHT in the pixels of a full-size screenshot.")
		}
		capture.Region = region
	}
	extension := strings.ToLower(path.Ext(name))
	asJPEG := extension == ".jpg" || extension == ".jpeg"
	fullSize := shot.MaxSize <= 0 || shot.MaxSize >= max(f.Size.X, f.Size.Y)
	pixels := f.Size.X * f.Size.Y
	// The display server's own file will do, unless it was not compressed.
	if !asJPEG && capture.Region == whole && fullSize && len(f.png) < 3*pixels {
		capture.Data, capture.Size = f.png, f.Size
		// One colour deflates to well under this, so a larger file need not be decoded to see that it is not blank.
		if len(f.png) > 1024+pixels/8 {
			return capture, nil
		}
	}

	img, err := f.Image()
	if err != nil {
		return api.Capture{}, err
	}
	img = img.SubImage(capture.Region).(*image.RGBA)
	capture.Blank = picture.Blank(img)
	img = picture.Fit(img, shot.MaxSize)
	capture.Size = img.Rect.Size()
	if asJPEG {
		capture.Data = f.jpeg(img, shot.Quality)
	} else if capture.Data == nil {
		capture.Data = picture.PNG(img)
	}
	return capture, nil
}
