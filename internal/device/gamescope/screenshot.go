//go:build linux

package gamescope

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"deckhand/internal/device/scratch"
	"deckhand/internal/device/wayland"
	"deckhand/internal/fault"
	"deckhand/internal/pause"
)

const (
	screenshotLimit = 15 * time.Second // gamescope's encoder needs seconds for a 4K display
	askAgainAfter   = 5 * time.Second

	screenshotAtom = "GAMESCOPECTRL_REQUEST_SCREENSHOT"
	atomFile       = "/tmp/gamescope.png"
	pngEnd         = "IEND\xae\x42\x60\x82"
)

// screenshotLock allows one at a time, as gamescope keeps one request and a second replaces it.
var screenshotLock = make(chan struct{}, 1)

// Screenshot is a picture as gamescope wrote it.
type Screenshot struct {
	PNG   []byte
	Taken time.Time // when it was asked for. gamescope copies the next frame, and then takes its time to encode
}

// Screenshot captures the game alone or, with overlays, all that is on the screen.
// From gamescope 3.16.25 the game alone comes at the size that it renders at.
func (c *Compositor) Screenshot(ctx context.Context, overlays bool) (Screenshot, error) {
	select {
	case screenshotLock <- struct{}{}:
		defer func() { <-screenshotLock }()
	case <-ctx.Done():
		return Screenshot{}, ctx.Err()
	}
	layers := basePlaneOnly
	if overlays {
		layers = allRealLayers
	}
	limited, cancel := context.WithTimeout(ctx, screenshotLimit)
	defer cancel()
	shot, err := c.screenshot(limited, layers)
	switch {
	case err == nil:
		return shot, nil
	case ctx.Err() != nil:
		return shot, ctx.Err()
	case limited.Err() != nil:
		err = fmt.Errorf("none came in %v", screenshotLimit)
	}
	return shot, fault.New(fault.CaptureFailed, "gamescope took no screenshot: %w", err).
		Fix("Wake the Deck's screen and try again. gamescope gives its reason in `journalctl --user` on the Deck.")
}

func (c *Compositor) screenshot(ctx context.Context, layers int) (Screenshot, error) {
	var announced string
	ctl, err := c.control(ctx, func(event *wayland.Message) {
		if event.Opcode == controlScreenshotTaken {
			announced = event.Text()
		}
	})
	if err != nil {
		return Screenshot{}, err
	}
	defer ctl.Close()
	if ctl.Version < screenshotVersion {
		return c.screenshotByAtom(ctx, layers)
	}
	// The socket's folder is in memory. Once ours is gone, a request that we gave up on can leave no file.
	folder, err := scratch.Folder(filepath.Dir(c.Socket))
	if err != nil {
		return Screenshot{}, err
	}
	defer os.RemoveAll(folder)

	// Failure is silent, and a screenshot announced for another client may have replaced ours. Either way, ask again.
	asked := map[string]time.Time{}
	for {
		path := filepath.Join(folder, fmt.Sprint(len(asked), ".png"))
		asked[path] = time.Now()
		announced = ""
		if err := ctl.Send(ctl.id, controlTakeScreenshot, path, layers, 0); err != nil {
			return Screenshot{}, err
		}
		attempt, cancel := context.WithTimeout(ctx, askAgainAfter)
		err := ctl.Await(attempt, func() bool { return announced != "" })
		cancel()
		if taken, ours := asked[announced]; ours {
			data, err := os.ReadFile(announced)
			return Screenshot{data, taken}, err
		}
		if err != nil && (ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded)) {
			return Screenshot{}, err
		}
	}
}

// screenshotByAtom is the only way on SteamOS 3.5. gamescope deletes the property when it has
// finished or failed, but may not flush that for a long time, so the file is watched as well.
func (c *Compositor) screenshotByAtom(ctx context.Context, layers int) (Screenshot, error) {
	root, err := c.Root()
	if err != nil {
		return Screenshot{}, err
	}
	defer root.Close()
	old, _ := os.Stat(atomFile)
	taken := time.Now()
	if err := root.set(screenshotAtom, uint32(layers)); err != nil {
		return Screenshot{}, err
	}
	for {
		request, err := root.get(screenshotAtom)
		if err != nil {
			return Screenshot{}, err
		}
		if now, err := os.Stat(atomFile); err == nil && (old == nil || !now.ModTime().Equal(old.ModTime())) {
			if data, _ := os.ReadFile(atomFile); bytes.HasSuffix(data, []byte(pngEnd)) {
				_ = os.Remove(atomFile) // anybody can read it there
				return Screenshot{data, taken}, nil
			}
		}
		if request == nil {
			return Screenshot{}, fmt.Errorf("it did not write %s", atomFile)
		}
		if err := pause.For(ctx, 5*time.Millisecond); err != nil {
			return Screenshot{}, err
		}
	}
}
