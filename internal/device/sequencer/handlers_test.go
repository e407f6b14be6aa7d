//go:build linux

package sequencer

import (
	"testing"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/steps"
)

func TestEveryVerbHasAHandler(t *testing.T) {
	for verb, example := range steps.Examples() {
		if handlers[verb] == nil {
			t.Errorf("verb %d (%s) has none", verb, example)
		}
	}
}

func TestAnUnknownVerbIsRefusedBeforeAnythingRuns(t *testing.T) {
	player := New(t.TempDir(), nil)
	defer player.Close()
	request := api.InputRequest{Steps: []steps.Step{{Verb: steps.Wait}, {Verb: 200}}, ReportSteps: true}
	_, err := player.Play(t.Context(), nil, request, func(event api.InputEvent) { t.Errorf("got %+v", event) })
	if !fault.Is(err, fault.BadStep) {
		t.Errorf("got %v", err)
	}
}
