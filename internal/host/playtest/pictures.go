package playtest

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"maps"
	"slices"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/playtest/flow"
	"deckhand/internal/host/playtest/trace"
	"deckhand/internal/pause"
	"deckhand/internal/picture"
	"deckhand/internal/steps"
)

const capturePause = 50 * time.Millisecond

// gameScreen is the game's screen, without overlays or the pointer.
func (r *run) gameScreen(ctx context.Context) (*image.RGBA, error) {
	png, _, err := r.capture(ctx, ".png", api.Shot{GameOnly: true})
	if err != nil {
		return nil, err
	}
	return picture.Decode(png)
}

// captureUntil shows the screen to met, at least once, until it is satisfied or the time is up. It returns the last one.
func (r *run) captureUntil(
	ctx context.Context, within time.Duration, met func(*image.RGBA) bool,
) (screen *image.RGBA, satisfied bool, err error) {
	for deadline := time.Now().Add(within); err == nil; err = pause.For(ctx, capturePause) {
		last := time.Now().After(deadline)
		if screen, err = r.gameScreen(ctx); err != nil {
			break
		}
		if satisfied = met(screen); satisfied || last {
			break
		}
	}
	return screen, satisfied, err
}

func (r *run) expectScreen(ctx context.Context, line *flow.Line) (note string, err error) {
	var golden *image.RGBA
	data, replaced := r.replacements[line.Picture]
	if !replaced {
		data, err = flow.ReadFile(line.Picture)
	}
	if err == nil {
		golden, err = picture.Decode(data)
	}
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing && !r.updates {
		return "", fault.New(fault.BadStep, "cannot read %s: %w", r.relative(line.Picture), err).
			Fix("Fetch it if it is in Git LFS, or make it again with --update.")
	}
	var difference picture.Difference
	alike := func(a, b *image.RGBA) bool {
		if a == nil || a.Rect != b.Rect {
			return false
		}
		difference = picture.Differ(a, b, line.Masks)
		return difference.Percent() <= line.Tolerance
	}
	// With no golden picture yet, it waits for the screen to come to rest.
	var first *image.RGBA
	var since time.Time
	screen, met, err := r.captureUntil(ctx, line.Within, func(screen *image.RGBA) bool {
		if golden != nil {
			return alike(golden, screen)
		}
		if !alike(first, screen) || picture.Blank(screen) {
			first, since = screen, time.Now()
		}
		return time.Since(since) > steps.DefaultStill
	})
	switch {
	case err != nil:
		return "", err
	case met && difference.Of == 0:
		return "", fault.New(fault.BadStep, "the masks cover the whole screen, so nothing is compared").
			Fix("Make them smaller.")
	case met && golden != nil:
		return fmt.Sprintf("%.3g%% differs", difference.Percent()), nil
	case r.updates && !replaced && !missing && !slices.Contains(r.updated, line.Picture): // a repeat must match the first
		r.replacements[line.Picture] = picture.PNG(screen)
		return "to be updated", nil
	case r.updates && missing:
		if !met {
			r.report.Warnf("%s: the screen never came to rest, so it may not look like this again. Mask what moves.",
				line.Place)
		}
		r.updated = append(r.updated, line.Picture)
		return "updated", savePicture(line.Picture, picture.PNG(screen))
	}
	r.pictures = &trace.Pictures{Actual: picture.PNG(screen)}
	name, remedy := r.relative(line.Picture), "The trace shows both. If the screen is right, keep it with --update."
	if golden == nil {
		return "", unmet("there is no golden picture %s", name).
			Fix("The trace shows the screen. If it is right, keep it with --update.")
	}
	r.pictures.Expected = picture.PNG(golden)
	if golden.Rect != screen.Rect {
		return "", unmet("the screen is %dx%d, and %s is %dx%d", screen.Rect.Dx(), screen.Rect.Dy(), name,
			golden.Rect.Dx(), golden.Rect.Dy()).
			Fix("%s", remedy)
	}
	r.pictures.Difference = picture.PNG(picture.Highlight(golden, screen, line.Masks))
	area := difference.Bounds
	return "", unmet("%.3g%% of the screen still differs from %s after %s, and %g%% may", difference.Percent(), name,
		line.Within, line.Tolerance).
		Fix("%s If that part changes from run to run, add `mask %d %d %d %d`.", remedy, area.Min.X, area.Min.Y,
			area.Dx(), area.Dy())
}

// replacePictures comes after a run that passed, so that a broken game's screen never takes a good picture's place.
func (p *player) replacePictures() error {
	for _, path := range slices.Sorted(maps.Keys(p.replacements)) {
		if err := savePicture(path, p.replacements[path]); err != nil {
			return err
		}
		p.updated = append(p.updated, path)
	}
	clear(p.replacements)
	return nil
}

// showClosest explains an image that did not appear, as far as it can.
func (r *run) showClosest(ctx context.Context, line *flow.Line) {
	data, unread := flow.ReadFile(line.Picture)
	screen, unseen := r.gameScreen(ctx)
	if unread != nil || unseen != nil {
		return
	}
	wanted, part, err := picture.Closest(data, screen)
	r.pictures = &trace.Pictures{Expected: data, Actual: picture.PNG(screen)}
	if err == nil && part != nil {
		r.pictures.Actual, r.pictures.Difference = picture.PNG(part), picture.PNG(picture.Highlight(wanted, part, nil))
		r.pictures.Note = fmt.Sprintf("the closest place, at %d, %d", part.Rect.Min.X, part.Rect.Min.Y)
	}
}
