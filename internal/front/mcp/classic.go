package mcp

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/ops"
	"deckhand/internal/lazy"
	"deckhand/internal/steps"
)

// stepTools are the input tools of ElfDeckAI and decky-claude. Each is one step, whose blanks are its arguments.
var stepTools = [][3]string{
	{"key_tap", "key tap {key} {hold_ms?}", "Tap a key."},
	{"key_down", "key down {key}", "Hold a key."},
	{"key_up", "key up {key}", "Let go of a key."},
	{"key_release", "key release", "Let go of all keys."},
	{
		"pad_press", "pad press {button} {hold_ms?}",
		"Tap a pad button: a b x y lb rb l2 r2 select start guide l3 r3 up down left right.",
	},
	{"pad_down", "pad down {button}", "Hold a pad button."},
	{"pad_up", "pad up {button}", "Let go of a pad button."},
	{
		"pad_stick", "pad stick {side} {x} {y} {hold_ms?}",
		"Move the left or right stick, from -100 to 100 with up negative. Without hold_ms it stays.",
	},
	{
		"pad_trigger", "pad trigger {side} {percent} {hold_ms?}",
		"Pull the left or right trigger. Without hold_ms it stays.",
	},
	{"pad_center", "pad center", "Centre the sticks, triggers and D-pad."},
	{"pad_reset", "pad reset", "Let go of the whole pad."},
	{"mouse_move", "mouse move {dx} {dy} {glide_ms?}", "Move the mouse by so much."},
	{"mouse_move_to", "mouse moveto {x} {y}", "Point at a pixel of the last screenshot."},
	{"mouse_click_at", "mouse click {button?} at {x} {y} {hold_ms?}", "Click a pixel of the last screenshot."},
	{"mouse_click", "mouse click {button} {hold_ms?}", "Click left, right or middle."},
	{"mouse_down", "mouse down {button}", "Hold a mouse button."},
	{"mouse_up", "mouse up {button}", "Let go of a mouse button."},
	{"mouse_scroll", "mouse scroll {clicks}", "Turn the wheel; up is positive."},
	{"mouse_hscroll", "mouse hscroll {clicks}", "Scroll sideways; right is positive."},
	{"mouse_release", "mouse release", "Let go of all mouse buttons."},
	{"wait", "wait {ms}", "Wait so many milliseconds."},
	{"send_key", "key tap {key}", "Tap a key or a chord, by xdotool's name, such as Return or ctrl+c."},
	{"type_text", "type {text}", "Type text into the focused window."},
	{"mouse_move_click", "mouse click {button?} at {x} {y}", "Click a pixel of the last screenshot."},
}

var blanks = lazy.Regexp(`\{(\w+)(\??)\}`)

func classicTools() []*tool {
	const glitchless = "glitchless: report to the server on this computer"
	tools := []*tool{
		operation("glitchless_deck_send", replaces, "As send, and can have the game report to a Glitchless server.",
			ops.Send, asJSON, append(sendArgs, glitchless, "intake: the URL of another")...),
		operation("glitchless_deck_measure", replaces,
			"As measure, and can have the game report to a Glitchless server.",
			ops.Measure, showRun, append(timingArgs, glitchless)...),
		define("pad_make_player_one", adds, "Ready the pad and check that it is player one, as it is by itself wherever Steam has a pad of its own.", playerOne),
	}
	for _, row := range stepTools {
		effect := unbounded
		if row[0] == "wait" {
			effect = reads
		}
		t := define(row[0], effect, row[2], func(c *call, args map[string]any) error {
			image, _ := args["image"].(string)
			return input(c, inputArgs{Steps: []string{fill(row[1], args)}, Look: new(false), Image: image})
		})
		t.schema.AdditionalProperties = schemaOf[where]().AdditionalProperties
		for _, match := range blanks().FindAllStringSubmatch(row[1], -1) {
			kind := "integer"
			if slices.Contains([]string{"key", "button", "side", "text"}, match[1]) {
				kind = "string"
			}
			t.addArgument(match[1], &jsonschema.Schema{Type: kind}, match[2] == "")
		}
		if strings.HasPrefix(row[1], "mouse") && t.schema.Properties["x"] != nil {
			t.addArgument("image", schemaOf[inputArgs]().Properties["image"], false)
		}
		tools = append(tools, t)
	}
	return tools
}

func fill(step string, args map[string]any) string {
	return blanks().ReplaceAllStringFunc(step, func(blank string) string {
		return word(blank, args[strings.Trim(blank, "{?}")])
	})
}

// word writes an argument so that it stays one word of its step.
func word(blank string, value any) string {
	switch value := value.(type) {
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case string:
		if blank == "{text}" {
			return steps.Quote(value)
		}
		if value == "#" {
			return "numbersign"
		}
		return cmp.Or(strings.Join(strings.Fields(value), "_"), "?")
	}
	return ""
}

func playerOne(c *call, _ struct{}) error {
	d, err := c.deck()
	if err != nil {
		return err
	}
	harmless, _ := steps.Parse([]string{"pad trigger left 0"})
	result, _, err := c.drive(d, harmless, api.Shot{}, "")
	if err == nil && result.Route.Player > 1 {
		return fault.New(fault.InputFailed, "the pad is player %d", result.Route.Player).
			Fix("On the Deck: Steam button > Controller Settings > Reorder Controllers.")
	}
	return c.answer(result.Route, err)
}
