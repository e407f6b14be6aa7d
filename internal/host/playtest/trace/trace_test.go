package trace

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"deckhand/internal/host/playtest/flow"
)

func TestALongRunKeepsItsEndsInABoundedPage(t *testing.T) {
	const budget = 12 << 20
	timeline := NewTimeline(budget)
	for tick := range 4 * 3600 * 2 { // four hours, by moving the start back
		timeline.start = timeline.start.Add(-500 * time.Millisecond)
		timeline.Step(&flow.Line{Kind: flow.ExpectRunning, Source: fmt.Sprint("step ", tick, ".")}, time.Now(), Pass, "")
		timeline.Log(time.Now(), fmt.Sprint("line ", tick, ".", strings.Repeat("<", 1000)))
		timeline.Frames(30, 500*time.Millisecond, 20*time.Millisecond)
		if tick%int(timeline.screenGap/firstScreenGap) == 0 {
			timeline.Screen(time.Now(), append(bytes.Repeat([]byte{1}, 150_000), byte(tick), byte(tick>>8)))
		}
	}
	page := HTML(Result{Flows: []*Flow{{Status: Pass, Timeline: timeline}}})
	for _, want := range []string{"step 0.", "step 28799.", "line 0.", "line 28799.", "steps are left out", "lines are left out"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	screens := timeline.screens
	if len(page) > 30<<20 || len(timeline.spans) > maxSpans || len(screens) < 30 || (screens[len(screens)/2].At-2*time.Hour).Abs() > 20*time.Minute {
		t.Errorf("%d bytes, %d spans and %d screens, of which the middle one is from %s", len(page), len(timeline.spans), len(screens), screens[len(screens)/2].At)
	}
}
