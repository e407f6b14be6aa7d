package runs

import (
	"bytes"
	"encoding/json"

	"deckhand/internal/fault"
)

const sdkKey = `"glitchless_measure"`

// fromSDK reads the result of a game that measured itself with the Glitchless SDK,
// from the SDK's file or from a log that has its line. Without one, the error is fault.NoFrames.
func fromSDK(text []byte) (Measure, error) {
	at := bytes.LastIndex(text, []byte(sdkKey))
	if at < 0 {
		return Measure{}, fault.New(fault.NoFrames, "the game wrote no measurement").
			Fix("Check that it has the Glitchless SDK and plays without input; `deckhand logs` shows what it printed.")
	}
	var m Measure
	object := bytes.TrimLeft(text[at+len(sdkKey):], ": \t\r\n")
	if err := json.NewDecoder(bytes.NewReader(object)).Decode(&m); err != nil {
		return Measure{}, fault.New(fault.BadRun, "the SDK's measurement is cut or damaged: %w", err).
			Fix("Measure again.")
	}
	m.addSDKStalls()
	return m, m.usable()
}

// usable refuses a measure that would pass by having nothing to compare.
func (m Measure) usable() error {
	if problem := m.Details["error"]; problem != nil && problem != "" && problem != false {
		return fault.New(fault.MeasureFailed, "the game's SDK could not measure: %v", problem).
			Fix("See `deckhand logs`, and measure again.")
	}
	if frames, counted := m.Figures["frames"]; counted && frames == 0 || len(m.Figures) == 0 {
		return fault.New(fault.NoFrames, "the measurement has no frames").
			Fix("Check that the game draws, and measure again.")
	}
	return nil
}
