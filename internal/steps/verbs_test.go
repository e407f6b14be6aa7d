package steps

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// device/sequencer checks that each has a handler, and tests/cli runs each.
func TestEveryVerbIsParsedFormattedAndInTheHelp(t *testing.T) {
	owners := map[string]Verb{}
	for verb, example := range Examples() {
		sequence, err := Parse([]string{example})
		if err != nil || len(sequence) != 1 || sequence[0].Verb != verb {
			t.Errorf("the example of verb %d, %q, reads as %+v: %v", verb, example, sequence, err)
			continue
		}
		if lines := Format(sequence); !slices.Equal(lines, []string{example}) {
			t.Errorf("%q is written as %q", example, lines)
		}
		if help := verbs[verb].help; firstWord(help) != firstWord(example) {
			t.Errorf("the help of %q is %q", example, help)
		}
		for line := range strings.SplitSeq(verbs[verb].help, "\n") {
			if !slices.Contains(strings.Split(Summary, "\n"), line) {
				t.Errorf("the summary lacks %q", line)
			}
		}
		for phrase := range verbs[verb].phrases {
			if owners[phrase] != 0 {
				t.Errorf("%q begins both verb %d and verb %d", phrase, owners[phrase], verb)
			}
			owners[phrase] = verb
		}
	}
}

func TestAnUnknownVerbIsNotWrittenAsAnother(t *testing.T) {
	for _, verb := range []Verb{0, endOfVerbs} {
		lines := Format([]Step{{Verb: verb}})
		if _, err := Parse(lines); err == nil {
			t.Errorf("verb %d is written as %q, which parses", verb, lines)
		}
	}
}

func TestAPhraseMayExtendAnother(t *testing.T) {
	phrases := phrasesWith(0)
	phrases["mouse click twice"] = fixed(Step{Text: "longer"})
	for line, want := range map[string]string{"Mouse click TWICE": "longer", "mouse click right": "", "mouse click": ""} {
		if got, err := phrases.after("").Parse(line, ""); err != nil || got[0].Text != want {
			t.Errorf("%s: got %+v, %v", line, got, err)
		}
	}
}

func TestSettingsDecideSomeTraits(t *testing.T) {
	const asked = Presses | UsesKeyboard | UsesPad | UsesMouse
	for line, want := range map[string]Trait{
		"key down a":         Presses | UsesKeyboard,
		"key up a":           UsesKeyboard,
		"pad stick left 0 1": Presses | UsesPad,
		"pad stick left 0 0": UsesPad,
		"mouse click":        Presses | UsesMouse,
		"pad release":        0,
	} {
		sequence, err := ParseLine(line, "")
		if err != nil || Any(sequence, asked&^want) {
			t.Errorf("%s has a trait too many: %v", line, err)
		}
		for trait := Trait(1); trait <= want; trait <<= 1 {
			if want&trait != 0 && !Any(sequence, trait) {
				t.Errorf("%s lacks the trait %#x", line, trait)
			}
		}
	}
}

func TestExpectationsAreWhatIsFound(t *testing.T) {
	got := slices.Collect(maps.Keys(Expectations()))
	if !slices.Contains(got, "log") || !slices.Contains(got, "image") || slices.Contains(got, "change") {
		t.Errorf("flows can expect %q", got)
	}
}

func TestClicksActAsTheyEnd(t *testing.T) {
	for line, want := range map[string]bool{
		"mouse click at 5 5": true, `mouse click text "Play"`: true, "mouse drag 1 1 9 9": true, "mouse up left": true,
		"key up a": false, "mouse down left": false, "key tap a": false, "key down a": false, "mouse moveto 5 5": false, "wait 5": false,
	} {
		sequence, err := Parse([]string{line})
		if err != nil || sequence[len(sequence)-1].ActsAsItEnds() != want {
			t.Errorf("%s: %v", line, err)
		}
	}
}
