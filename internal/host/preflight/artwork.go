package preflight

import (
	"bytes"
	"image"
	_ "image/jpeg" // for image.DecodeConfig
	_ "image/png"
	"maps"
	"math"
	"os"
	"slices"

	"deckhand/internal/fault"
	"deckhand/internal/host/project"
	"deckhand/internal/progress"
)

const maxArtwork = 15 << 20

// shape is the size that Steam draws a kind of picture at. A logo has none.
type shape struct{ width, height int }

var shapes = map[string]shape{"capsule": {600, 900}, "wide": {920, 430}, "hero": {3840, 1240}, "icon": {256, 256}}

// fits allows for the sizes that Steam used before, and for a little cropping.
func (s shape) fits(other shape) bool {
	return math.Abs(math.Log(float64(s.width*other.height)/float64(s.height*other.width))) < 0.18
}

// ReadArtwork returns the game's pictures by kind.
// It refuses one that Steam would not show, and warns of one that it would distort.
func ReadArtwork(game project.Game, report progress.Func) (map[string][]byte, error) {
	pictures := map[string][]byte{}
	for _, kind := range slices.Sorted(maps.Keys(game.Artwork)) {
		file := game.Artwork[kind]
		refuse := func(problem, remedy string) error {
			return fault.New(fault.BadProject, "the %s artwork %s %s", kind, file, problem).Fix("%s", remedy)
		}
		info, err := os.Stat(file)
		var data []byte
		if err == nil && info.Size() > maxArtwork {
			return nil, refuse("is over 15 MiB", "Scale it down, or export it as JPEG.")
		} else if err == nil && info.Mode().IsRegular() {
			data, err = os.ReadFile(file)
		}
		config, format, damage := image.DecodeConfig(bytes.NewReader(data))
		switch {
		case err != nil:
			return nil, fault.New(fault.BadProject, "cannot read the %s artwork: %w", kind, err).
				Fix(`Correct "artwork" in %s.`, game.File)
		case bytes.HasPrefix(data, []byte(lfsPointer)):
			return nil, refuse("is a Git LFS pointer", "Run `git lfs pull`.")
		case format != "png" && format != "jpeg":
			return nil, refuse("is neither PNG nor JPEG", "Export it as PNG or JPEG; changing its name is not enough.")
		case damage != nil:
			report.Warnf("the %s artwork %s may be damaged: %v", kind, file, damage)
		default:
			warnOfShape(kind, file, shape{config.Width, config.Height}, report)
		}
		pictures[kind] = data
	}
	return pictures, nil
}

func warnOfShape(kind, file string, has shape, report progress.Func) {
	wanted, fixed := shapes[kind]
	if !fixed || has.fits(wanted) {
		return
	}
	advice := "Steam will crop or stretch it."
	for other, its := range shapes {
		if has.fits(its) {
			advice = `Is it meant as "` + other + `"?`
		}
	}
	report.Warnf("the %s artwork %s is %dx%d, not the shape of %dx%d. %s", kind, file, has.width, has.height,
		wanted.width, wanted.height, advice)
}
