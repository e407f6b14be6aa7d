//go:build linux

package lab

import (
	"bytes"
	"encoding/json"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// PlainFont is Debian's DejaVu Sans.
const PlainFont = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"

// Face is a font whose capitals are so many pixels high.
func Face(tb testing.TB, file string, height float64) font.Face {
	tb.Helper()
	data, err := os.ReadFile(file)
	Must(tb, err)
	parsed, err := opentype.Parse(data)
	Must(tb, err)
	sized := func(size float64) font.Face {
		face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: size, DPI: 72})
		Must(tb, err)
		return face
	}
	const large = 1000
	capital, _, _ := sized(large).GlyphBounds('H')
	return sized(large * height / (float64(-capital.Min.Y) / 64))
}

// Write draws text from the left end of its baseline.
func Write(img draw.Image, face font.Face, ink color.Color, at image.Point, text string) {
	(&font.Drawer{Dst: img, Src: image.NewUniform(ink), Face: face, Dot: fixed.P(at.X, at.Y)}).DrawString(text)
}

// WriteCandidate puts into a folder a game to review, as `candidate`. guest/candidate.c has its faults.
func WriteCandidate(tb testing.TB, dir string) {
	tb.Helper()
	for name, label := range map[string]struct {
		text   string
		height int
	}{
		"title": {"Harbour Days", 36}, "start": {"Start Game", 18}, "options": {"Options", 18}, "credits": {"Credits", 18},
		"store": {"Store", 18}, "level": {"Level 1", 24}, "volume": {"Music Volume", 24}, "thanks": {"Thanks for playing", 24},
		"price": {"Golden Anchor", 24}, "buttons": {"Press A to choose", 14}, "launcher": {"Harbour Days Launcher", 20},
		"escape": {"Press Esc to go back", 14}, "tiny": {"Build 1042 nightly", 7}, "field": {"Enter your name:", 18},
		"dim": {"Autosave enabled", 16}, "warning": {"Your graphics card is not supported.", 14},
	} {
		face := Face(tb, PlainFont, float64(label.height))
		img := image.NewRGBA(image.Rect(0, 0, font.MeasureString(face, label.text).Ceil(), 2*label.height))
		draw.Draw(img, img.Rect, image.NewUniform(color.RGBA{24, 40, 72, 255}), image.Point{}, draw.Src)
		ink := color.Gray{255}
		if name == "dim" {
			ink.Y = 80
		}
		Write(img, face, ink, image.Pt(0, label.height*3/2), label.text)
		var file bytes.Buffer
		Must(tb, bmp.Encode(&file, img))
		WriteFiles(tb, dir, map[string]string{name + ".bmp": file.String()})
	}
	Run(tb, dir, "cp", guestProgram(tb, "candidate", "-I/usr/include/SDL2", "-lSDL2"), "candidate")
}

// WithCandidate makes that the computer's game, and sends it.
func (c *Computer) WithCandidate() {
	c.tb.Helper()
	WriteCandidate(c.tb, c.Build)
	Must(c.tb, os.Rename(filepath.Join(c.Build, "candidate"), filepath.Join(c.Build, GameProgram)))
	c.Run(nil, "send")
}

// Without -noreset, a game that connects as another client leaves is turned away, and SDL then draws offscreen.
const deckScript = `
mount -o remount,size=20G / # a send wants room to spare
chmod 666 /dev/uinput
mkdir -m 1777 /tmp/.X11-unix
while :; do chmod 666 /dev/input/event* 2>/dev/null || true; sleep 0.5; done & # as udev would
/usr/bin/setpriv --reuid player --regid player --clear-groups env HOME=/home/player DISPLAY=:0 XDG_SESSION_TYPE=x11 \
	sh -c 'Xvfb :0 -nolisten tcp -noreset -screen 0 1280x800x24 >/dev/null 2>&1 & sleep infinity' &
until [ -S /tmp/.X11-unix/X0 ]; do sleep 0.2; done
exec /usr/sbin/sshd -D -e
`

// StartPadMachine boots a guest with a Deck's name, a screen of its size and the kernel's uinput, and sends it the candidate.
func StartPadMachine(tb testing.TB) *Computer {
	tb.Helper()
	guest := StartGuest(tb, Machine{Script: deckScript, Modules: []string{"uinput", "evdev"}, Deck: true, MemoryMB: 1024})
	computer := guest.Pair(guest.SSHAddr)
	computer.WithCandidate()
	return computer
}

// Reviewed is a review's result, as its JSON has it.
type Reviewed struct {
	Verdict, Report string
	Seconds         float64
	Screens         int
	Notes           []string
	Checks          []struct {
		ID, Status, Summary string
		Findings            []struct {
			ID, Status string
			Accepted   bool
			Height     float64
			Screens    []int
		}
	}
}

// Review runs one, which must come to a verdict that its exit status agrees with.
func (c *Computer) Review(args ...string) (result Reviewed) {
	c.tb.Helper()
	out, err := c.Output(c.tb.Context(), append([]string{"review", "--json"}, args...)...)
	_ = json.Unmarshal(out, &result)
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, out = exit.ExitCode(), append(out, exit.Stderr...)
	}
	if want, judged := map[string]int{"pass": 0, "fail": 1}[result.Verdict]; !judged || status != want {
		c.tb.Fatalf("deckhand review %v: %v\n%s", args, err, out)
	}
	return result
}

// With lists the criteria of a status.
func (r Reviewed) With(status string) string {
	var ids []string
	for _, check := range r.Checks {
		if check.Status == status {
			ids = append(ids, check.ID)
		}
	}
	return strings.Join(ids, " ")
}
