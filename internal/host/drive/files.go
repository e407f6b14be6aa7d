package drive

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/progress"
	"deckhand/internal/steps"
)

const maxReference = 32 << 20

// Screenshot is the result of `screenshot --json`.
type Screenshot struct {
	File    string  `json:"file"`
	Bytes   int     `json:"bytes"`
	Width   int     `json:"width"`
	Height  int     `json:"height"`
	Region  Region  `json:"region"` // the part of the screen that it shows
	Screen  Size    `json:"screen"`
	Source  string  `json:"source"`
	Seconds float64 `json:"seconds"` // its planned moment in the sequence
	LateMS  int64   `json:"late_ms"`
	Blank   bool    `json:"blank"`
}

// Size is in pixels.
type Size struct {
	Width  int `json:"width"`
	Height int `json:"height"`
}

// Region is a rectangle of the screen.
type Region struct {
	api.Point
	Size
}

// files maps the user's file names to numbers, so that no path of this computer goes to the Deck.
type files struct {
	Request
	names map[string]string
}

// packFiles puts the steps in the call with their references, and makes sure that their screenshots can be saved.
func packFiles(call *api.InputRequest, request Request) (f files, err error) {
	f = files{request, map[string]string{}}
	call.Steps, call.Images = slices.Clone(request.Steps), map[string][]byte{}
	references := map[string]string{}
	for i, step := range request.Steps {
		name, alias := step.Text, fmt.Sprint(i, strings.ToLower(filepath.Ext(step.Text)))
		switch {
		case step.Is(steps.WritesFile):
			f.names[alias], err = name, f.checkTarget(name)
		case !step.Is(steps.ReadsFile):
			continue
		case references[name] != "":
			alias = references[name]
		default:
			references[name] = alias
			call.Images[alias], err = readReference(f.path(name))
		}
		if err != nil {
			return f, step.Blame(err)
		}
		call.Steps[i].Text, call.Steps[i].Source = alias, strings.Replace(step.Source, name, filepath.Base(name), 1)
	}
	if request.ThenLook != "" {
		call.ThenLook = "after.jpg"
		f.names[call.ThenLook] = request.ThenLook
	}
	return f, nil
}

func (f files) path(name string) string { return Resolve(f.Folder, name) }

// Resolve finds a file from a folder, by a name that no shell has seen.
func Resolve(folder, name string) string {
	if rest, inHome := strings.CutPrefix(filepath.ToSlash(name), "~/"); inHome {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(folder, name)
}

func readReference(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxReference) {
		err = fmt.Errorf("%s is not a file of at most %d MB", path, maxReference>>20)
	}
	if err != nil {
		return nil, fault.New(fault.BadStep, "%w", err).
			Fix("Make the reference with `deckhand screenshot FILE --region X,Y,W,H`; nothing was pressed.")
	}
	return os.ReadFile(path)
}

func (f files) checkTarget(name string) error {
	if !slices.Contains([]string{".png", ".jpg", ".jpeg"}, strings.ToLower(filepath.Ext(name))) {
		return fault.New(fault.BadStep, "%s does not end in .png or .jpg", name).
			Fix("The name says which format to write.")
	}
	if f.Keep != nil {
		return nil
	}
	path := f.path(name)
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = checkWritable(path)
	}
	if err != nil {
		return fault.New(fault.BadStep, "cannot save a screenshot: %w", err).
			Fix("Name a file that you can write; nothing was pressed.")
	}
	return nil
}

func checkWritable(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err == nil {
		return errors.Join(file.Close(), os.Remove(path))
	}
	if errors.Is(err, fs.ErrExist) {
		if file, err = os.OpenFile(path, os.O_WRONLY, 0); err == nil {
			return file.Close()
		}
	}
	return err
}

func (f files) keep(capture api.Capture, report progress.Func) (Screenshot, error) {
	name := f.names[capture.Name]
	if capture.Late > 0 {
		report.Warnf("%s was taken %s after its moment.", name, capture.Late.Round(time.Millisecond))
	}
	shown := capture.Region
	screenshot := Screenshot{
		File: name, Bytes: len(capture.Data), Width: capture.Size.X, Height: capture.Size.Y,
		Region: Region{api.Point(shown.Min), Size{shown.Dx(), shown.Dy()}},
		Screen: Size{capture.Screen.X, capture.Screen.Y},
		Source: capture.Source, Seconds: seconds(capture.At), LateMS: capture.Late.Milliseconds(), Blank: capture.Blank,
	}
	if f.Keep != nil {
		return screenshot, f.Keep(name, capture.Data)
	}
	screenshot.File = f.path(name)
	return screenshot, os.WriteFile(screenshot.File, capture.Data, 0o644)
}
