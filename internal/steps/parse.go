package steps

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"deckhand/internal/fault"
)

// Grammar maps a word to what reads the rest of its line.
type Grammar map[string]func(*Words) []Step

var language = Grammar{
	"key":        func(w *Words) []Step { return keyVerbs.read(w, "a key verb") },
	"pad":        func(w *Words) []Step { return padVerbs.read(w, "a pad verb") },
	"mouse":      func(w *Words) []Step { return mouseVerbs.read(w, "a mouse verb") },
	"type":       readText,
	"wait":       readWait,
	"screenshot": func(w *Words) []Step { return []Step{{Verb: Screenshot, Text: w.Name("the file")}} },
	"release":    release(Everything),
	"freeze":     func(*Words) []Step { return []Step{{Verb: Freeze}} },
	"thaw":       func(*Words) []Step { return []Step{{Verb: Thaw}} },
}

var keyVerbs = Grammar{
	"tap": tap(readKeys), "press": tap(readKeys), "key": tap(readKeys),
	"down": down(readKeys), "up": up(readKeys), "release": release(AllKeys),
}

var padVerbs = Grammar{
	"press": tap(readPadButtons), "tap": tap(readPadButtons),
	"down": down(readPadButtons), "up": up(readPadButtons),
	"stick": readStick, "trigger": readTrigger,
	"center": release(PadAxes), "reset": release(AllOfPad), "release": release(AllOfPad),
}

var mouseVerbs = Grammar{
	"move": readMove, "moveto": readMoveTo, "click": readClick, "drag": readDrag,
	"down": down(readMouseButton), "up": up(readMouseButton), "release": release(AllOfMouse),
	"scroll":  func(w *Words) []Step { return []Step{{Verb: Scroll, Y: readNotches(w)}} },
	"hscroll": func(w *Words) []Step { return []Step{{Verb: Scroll, X: readNotches(w)}} },
}

func (g Grammar) read(w *Words, what string) []Step {
	if read := Choose(w, what, g); read != nil {
		return read(w)
	}
	return nil
}

// Parse checks a whole sequence, one step to a line. Blank lines and comments count for a step's position only.
func Parse(lines []string) (sequence []Step, err error) {
	for i, line := range lines {
		read, err := ParseLine(line, fmt.Sprintf("step %d", i+1))
		if err != nil {
			return nil, err
		}
		if sequence = append(sequence, read...); max(len(sequence), len(lines)) > MaxSteps {
			return nil, fault.New(fault.BadStep, "a sequence has at most %d steps", MaxSteps).Fix("Play it in parts.")
		}
	}
	return sequence, nil
}

// TakesWords reports whether a word begins a step that needs more.
func TakesWords(word string) bool {
	_, err := ParseLine(word, "")
	return language[strings.ToLower(word)] != nil && err != nil
}

// Quote writes text as `type` takes it.
func Quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r\n", `\n`, "\n", `\n`, "\t", `\t`).Replace(text) + `"`
}

// Join makes one line of the words of a step that a shell has split, and has taken the quotes from.
func Join(words []string) string {
	if strings.EqualFold(words[0], "type") {
		return `type "` + strings.ReplaceAll(strings.Join(words[1:], " "), `"`, `\"`) + `"`
	}
	words = slices.Clone(words)
	for i, word := range words {
		if isPattern := len(word) > 1 && word[0] == '/' && word[len(word)-1] == '/'; !isPattern && strings.ContainsFunc(word, unicode.IsSpace) {
			words[i] = `"` + strings.ReplaceAll(word, `"`, `\"`) + `"`
		}
	}
	return strings.Join(words, " ")
}

// ParseLine reads a line, which may come to several steps, as a drag does, or to none.
func ParseLine(line, place string) ([]Step, error) { return language.Parse(line, place) }

// Language is a copy of the grammar, for flows to add their words to.
func Language() Grammar { return maps.Clone(language) }

// Parse is ParseLine in this grammar.
func (g Grammar) Parse(line, place string) ([]Step, error) {
	w := NewWords(line)
	if !w.More() {
		return nil, nil
	}
	read := g.read(w, "a step")
	err := w.End()
	source := withoutTypedText(w.Read())
	if err != nil {
		return nil, &Mistake{place, source, fault.New(fault.BadStep, "%w", err).Fix("Correct it; nothing was pressed. `deckhand input --help` lists the steps.")}
	}
	for i := range read {
		read[i].Source, read[i].Place = source, place
	}
	return read, nil
}

func withoutTypedText(line string) string {
	if NewWords(line).Take("type") {
		return "type …"
	}
	return strings.TrimSpace(line)
}

func release(scope Scope) func(*Words) []Step {
	return func(*Words) []Step { return []Step{{Verb: Release, Scope: scope}} }
}

func tap(controls func(*Words) []Setting) func(*Words) []Step {
	return func(w *Words) []Step {
		return []Step{{Verb: Tap, Settings: controls(w), Duration: readHold(w, DefaultTap)}}
	}
}

func down(controls func(*Words) []Setting) func(*Words) []Step {
	return func(w *Words) []Step { return []Step{{Verb: Set, Settings: controls(w)}} }
}

func up(controls func(*Words) []Setting) func(*Words) []Step {
	return func(w *Words) []Step { return []Step{{Verb: Set, Settings: AtRest(controls(w))}} }
}

// AtRest undoes settings, the last first.
func AtRest(settings []Setting) []Setting {
	rest := make([]Setting, len(settings))
	for i, setting := range settings {
		rest[len(rest)-1-i] = Setting{Control: setting.Control}
	}
	return rest
}

func readHold(w *Words, usual time.Duration) time.Duration {
	if !w.More() {
		return usual
	}
	return w.Duration("the time", MaxTap)
}

var keys = sync.OnceValue(keysByName)

// readChord takes names joined by +, the last of which may be + itself.
func readChord(w *Words, what string, find func(name string) []Setting) (chord []Setting) {
	word := w.Word(what)
	names := strings.Split(word, "+")
	if word == "+" || strings.HasSuffix(word, "++") {
		names = append(names[:len(names)-2], "+")
	}
	for _, name := range names {
		for _, setting := range find(name) {
			if !slices.Contains(chord, setting) {
				chord = append(chord, setting)
			}
		}
	}
	return chord
}

func readKeys(w *Words) []Setting {
	return readChord(w, "the key", func(name string) []Setting { return lookUp(w, "a key", name, keys()) })
}

func readPadButtons(w *Words) []Setting {
	return readChord(w, "the button", func(name string) []Setting { return []Setting{lookUp(w, "a pad button", name, padButtons)} })
}

func readMouseButton(w *Words) []Setting { return []Setting{Choose(w, "a mouse button", mouseButtons)} }

func readStick(w *Words) []Step {
	axes := Choose(w, "a side", sticks)
	return holdOrStay(w, Setting{axes[0], stickValue(w.Number("x", -100, 100))}, Setting{axes[1], stickValue(w.Number("y", -100, 100))})
}

func readTrigger(w *Words) []Step {
	return holdOrStay(w, Setting{Choose(w, "a side", triggers), triggerValue(w.Number("the pull", 0, 100))})
}

func holdOrStay(w *Words, settings ...Setting) []Step {
	if w.More() {
		return []Step{{Verb: Tap, Settings: settings, Duration: readHold(w, 0)}}
	}
	return []Step{{Verb: Set, Settings: settings}}
}

func readNotches(w *Words) int { return w.Number("the notches", -maxNotches, maxNotches) }

func readMove(w *Words) []Step {
	return []Step{{Verb: Move, X: w.Number("dx", -maxMove, maxMove), Y: w.Number("dy", -maxMove, maxMove), Duration: readHold(w, 0)}}
}

func readPoint(w *Words) Step {
	return Step{Verb: MoveTo, X: w.Number("x", 0, maxScreen-1), Y: w.Number("y", 0, maxScreen-1)}
}

func readMoveTo(w *Words) []Step { return inScreen(w, readPoint(w)) }

// inScreen takes the optional size of the picture that a point was chosen in.
func inScreen(w *Words, point Step) []Step {
	if w.More() {
		point.Width, point.Height = w.Number("the width", point.X+1, maxScreen), w.Number("the height", point.Y+1, maxScreen)
	}
	return []Step{point}
}

// Games look for what is under the pointer once a frame, so it rests there before a press.
const hover = 40 * time.Millisecond

func readOptionalButton(w *Words) []Setting {
	if next := w.peek(); next == "" || strings.EqualFold(next, "at") || startsWithDigit(next) {
		return []Setting{mouseButtons["left"]}
	}
	return readMouseButton(w)
}

func readClick(w *Words) (click []Step) {
	button := readOptionalButton(w)
	if w.Take("at") {
		click = []Step{readPoint(w), {Verb: Wait, Duration: hover}}
	}
	return append(click, Step{Verb: Tap, Settings: button, Duration: readHold(w, DefaultClick)})
}

// GlideTick is the time between the parts of a movement.
const GlideTick = 20 * time.Millisecond

func readDrag(w *Words) []Step {
	button, from, to, duration := readOptionalButton(w), readPoint(w), readPoint(w), readHold(w, DefaultDrag)
	drag := []Step{from, {Verb: Wait, Duration: hover}, {Verb: Set, Settings: button}}
	parts := max(1, int(duration/GlideTick))
	for i := 1; i <= parts; i++ {
		drag = append(drag, Step{Verb: Wait, Duration: GlideTick},
			Step{Verb: MoveTo, X: from.X + (to.X-from.X)*i/parts, Y: from.Y + (to.Y-from.Y)*i/parts})
	}
	return append(drag, Step{Verb: Wait, Duration: hover}, Step{Verb: Set, Settings: AtRest(button)})
}

var textEscapes = map[rune]rune{'n': '\n', 't': '\t', '\\': '\\'}

// readText takes the rest of the line as it is where a shell has eaten the quotes. No mistake of it quotes the text.
func readText(w *Words) []Step {
	text, isQuoted := w.quoted(textEscapes)
	if !isQuoted {
		text, w.rest = strings.TrimSpace(w.rest), ""
	}
	switch {
	case w.More():
		w.Failf(`words follow the closing quote: write \" for a quote inside the text`)
	case text == "":
		w.Failf("the text is missing")
	case utf8.RuneCountInString(text) > MaxText:
		w.Failf("the text has more than %d characters", MaxText)
	case strings.ContainsFunc(text, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && r != '\n' && r != '\t' }):
		w.Failf("the text holds a control character, or is not UTF-8")
	}
	return []Step{{Verb: Type, Text: text}}
}

var conditions = Grammar{
	"log":    func(w *Words) []Step { return []Step{{Verb: WaitLog, Text: w.Pattern(), Within: w.Within()}} },
	"image":  func(w *Words) []Step { return []Step{{Verb: WaitImage, Text: w.Name("the file"), Within: w.Within()}} },
	"change": func(w *Words) []Step { return []Step{{Verb: WaitChange, Within: w.Within()}} },
	"still": func(w *Words) []Step {
		still := Step{Verb: WaitStill, Duration: DefaultStill}
		if startsWithDigit(w.peek()) {
			still.Duration = w.Duration("the time", MaxWait)
		}
		still.Within = w.Within()
		return []Step{still}
	},
}

// Condition reads what follows `wait NAME`.
func Condition(name string) func(*Words) []Step { return conditions[name] }

func readWait(w *Words) []Step {
	if next := w.peek(); next == "" || next[0] == '-' || startsWithDigit(next) {
		return []Step{{Verb: Wait, Duration: w.Duration("the time", MaxWait)}}
	}
	return conditions.read(w, "something to wait for")
}

func startsWithDigit(word string) bool { return word != "" && word[0] >= '0' && word[0] <= '9' }
