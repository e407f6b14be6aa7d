package steps

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"deckhand/internal/fault"
)

const ms = time.Millisecond

var meaning = cmpopts.IgnoreFields(Step{}, "Source", "Place")

func chord(codes ...uint16) (settings []Setting) {
	for _, code := range codes {
		settings = append(settings, key(code))
	}
	return settings
}

func TestSteps(t *testing.T) {
	for line, want := range map[string]Step{
		"key tap ctrl+s":                {Verb: Tap, Settings: chord(29, 31), Duration: 120 * ms},
		"\tKey  TAP Return 1.5s # note": {Verb: Tap, Settings: chord(28), Duration: 1500 * ms},
		"key tap ctrl++":                {Verb: Tap, Settings: chord(29, 42, 13), Duration: 120 * ms},
		"key down Shift_L+at":           {Verb: Set, Settings: chord(42, 3)},
		"key up ctrl+s":                 {Verb: Set, Settings: []Setting{{key(31).Control, 0}, {key(29).Control, 0}}},
		"pad press x+l2 150":            {Verb: Tap, Settings: []Setting{padButton(0x133), {LeftTrigger, 255}}, Duration: 150 * ms},
		"pad stick left 100 -100":       {Verb: Set, Settings: []Setting{{LeftX, 32767}, {LeftY, -32768}}},
		"pad stick right 50 −50 500":    {Verb: Tap, Settings: []Setting{{RightX, 16384}, {RightY, -16384}}, Duration: 500 * ms},
		"pad trigger right 50":          {Verb: Set, Settings: []Setting{{RightTrigger, 128}}},
		"pad center":                    {Verb: Release, Scope: PadAxes},
		"mouse move 300 -100 60":        {Verb: Move, X: 300, Y: -100, Duration: 60 * ms},
		"mouse moveto 640 400":          {Verb: MoveTo, X: 640, Y: 400},
		"mouse moveto 1 2 30 40":        {Verb: MoveTo, X: 1, Y: 2, Width: 30, Height: 40},
		"mouse click":                   {Verb: Tap, Settings: []Setting{mouseButton(0x110)}, Duration: 100 * ms},
		"mouse hscroll -3":              {Verb: Scroll, X: -3},
		`type "café \"日本\" # x\n"`:      {Verb: Type, Text: "café \"日本\" # x\n"},
		"type “curly”":                  {Verb: Type, Text: "curly"},
		"type no quotes # at all":       {Verb: Type, Text: "no quotes # at all"},
		"wait 200":                      {Verb: Wait, Duration: 200 * ms},
		`wait log "a.b (c)"`:            {Verb: WaitLog, Text: `a\.b \(c\)`, Within: 10 * time.Second},
		`wait log /a/b \d+/ within 50`:  {Verb: WaitLog, Text: `a/b \d+`, Within: 50 * ms},
		"wait still 300 within 2s":      {Verb: WaitStill, Duration: 300 * ms, Within: 2 * time.Second},
		`wait image "C:\new\a b.png"`:   {Verb: WaitImage, Text: `C:\new\a b.png`, Within: 10 * time.Second},
		"screenshot boss.png\r":         {Verb: Screenshot, Text: "boss.png"},
		"freeze":                        {Verb: Freeze},
	} {
		got, err := ParseLine(line, "here")
		if diff := cmp.Diff([]Step{want}, got, meaning); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", line, err, diff)
		}
	}
}

func TestADragEndsWhereItShouldAndLetsGo(t *testing.T) {
	drag, err := ParseLine("mouse drag right 10 20 113 5 100", "here")
	button := []Setting{mouseButton(0x111)}
	ends := []Step{drag[0], drag[2], drag[len(drag)-3], drag[len(drag)-1]}
	want := []Step{{Verb: MoveTo, X: 10, Y: 20}, {Verb: Set, Settings: button}, {Verb: MoveTo, X: 113, Y: 5}, {Verb: Set, Settings: AtRest(button)}}
	if diff := cmp.Diff(want, ends, meaning); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestMistakes(t *testing.T) {
	for line, want := range map[string]string{
		"kye tap a":              `the nearest is "key"`,
		"key tap entr":           `did you mean "enter"?`,
		"key tap ctrl+":          "is not a key",
		"pad press startt":       `did you mean "start"?`,
		"key tap a 5001":         "from 0 to 5000",
		"pad stick left 0":       "y is missing",
		"pad stick left 0 101":   "from -100 to 100",
		"mouse move 1.5 2":       "whole number",
		"mouse moveto 5 5 5 9":   "the width",
		"release now":            "one word too many",
		"wait -1":                "from 0 to",
		"wait stil":              `did you mean "still"?`,
		`wait log "x" withn 5`:   `did you mean "within"?`,
		"wait log /(/":           "missing closing )",
		`wait log "open`:         "not closed",
		`type "hunter2" hunter2`: "closing quote",
		"type hunter2\x07":       "control character",
	} {
		_, err := Parse([]string{"# first", "wait 1", line})
		if !fault.Is(err, fault.BadStep) || !strings.HasPrefix(err.Error(), "step 3 (") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want step 3 and %s", line, err, want)
		}
	}
}

func TestFIFOLinesAreTheSameSteps(t *testing.T) {
	for device, lines := range map[Device]map[string]string{
		Keyboard: {"key x 150": "key tap x 150", "down [": "key down leftbrace", "quit": "key release", "wait 5": "wait 5"},
		Pad:      {"press a": "pad press a", "stick left 0 -100 5": "pad stick left 0 -100 5", "reset": "pad release"},
		Mouse:    {"click left": "mouse click", "scroll -1": "mouse scroll -1", "moveto 1 2 3 4": "mouse moveto 1 2 3 4"},
	} {
		for line, step := range lines {
			got, err := ParseFIFO(device, line)
			want, _ := ParseLine(step, "")
			if diff := cmp.Diff(want, got, meaning); err != nil || diff != "" || len(got) != 1 {
				t.Errorf("%s: %v\n%s", line, err, diff)
			}
		}
	}
	if got, _ := ParseFIFO(Mouse, "moveto 32767 0"); got[0].Width != 32768 || got[0].X != 32767 {
		t.Errorf("device units gave %+v", got)
	}
	for _, line := range []string{"", "wait 5001", "type a", "screenshot a.png", "press a", "key a" + strings.Repeat(" ", 200)} {
		if _, err := ParseFIFO(Keyboard, line); !fault.Is(err, fault.BadStep) {
			t.Errorf("%q gave %v", line, err)
		}
	}
}

func TestJoin(t *testing.T) {
	for want, words := range map[string][]string{
		`type "say \"hi\" #1"`:    {"type", `say "hi"`, "#1"},
		`wait log "Level loaded"`: {"wait", "log", "Level loaded"},
		`wait log /a b/ within 5`: {"wait", "log", "/a b/", "within", "5"},
	} {
		if got := Join(words); got != want || !TakesWords(words[0]) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if TakesWords("release") || TakesWords("key tap a") {
		t.Error("a whole step takes more words")
	}
}

func TestAChangeIsReckonedFromBeforeItsCause(t *testing.T) {
	for want, lines := range map[int][]string{
		0: {"mouse click at 1 2", "wait change"},
		1: {"wait 5", "key down a", "key up a", "wait change"},
		2: {"key tap a", "wait 5", "wait change"},
	} {
		sequence, _ := Parse(lines)
		if diff := cmp.Diff(map[int]bool{want: true}, Baselines(sequence)); diff != "" {
			t.Errorf("%q: %s", lines, diff)
		}
	}
}

// Whatever is accepted keeps to the limits, and its source means the same again.
func FuzzParse(f *testing.F) {
	for line := range strings.Lines(Summary) {
		f.Add(line)
	}
	for _, line := range []string{"key tap ++", `type "\`, `wait log /\`, "mouse drag 0 0 9 9 0", "pad press a+b 5s", "wait still 1h", "type \xff"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		sequence, err := ParseLine(line, "here")
		if err != nil && (!fault.Is(err, fault.BadStep) || sequence != nil) {
			t.Fatalf("got %v and %v", sequence, err)
		}
		for _, step := range sequence {
			if step.Verb == 0 || step.Duration < 0 || step.Is(Acts) && step.Duration > MaxTap || max(step.Duration, step.Within) > MaxWait {
				t.Fatalf("accepted %+v", step)
			}
			if _, err := step.Pattern(); step.Verb == WaitLog && err != nil {
				t.Fatal(err)
			}
			if again, _ := ParseLine(step.Source, "here"); step.Verb != Type && !cmp.Equal(sequence, again) {
				t.Fatalf("its source %q reads as %+v", step.Source, again)
			}
		}
		for _, device := range []Device{Keyboard, Pad, Mouse} {
			sequence, _ := ParseFIFO(device, line)
			for _, step := range sequence {
				if step.Duration > MaxTap || step.Is(Checks|Captures|Freezes|Thaws) {
					t.Fatalf("a FIFO accepted %+v", step)
				}
			}
		}
	})
}
