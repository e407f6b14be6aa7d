package metrics_test

import (
	"os"
	"strings"
	"testing"

	"deckhand/internal/metrics"
)

func TestEachMetricIsDocumentedAndGuardedAgainstDamage(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reports.md")
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, m := range metrics.All {
		if seen[m.ID] {
			t.Errorf("%s is defined twice", m.ID)
		}
		seen[m.ID] = true
		if !strings.Contains(string(manual), "`"+m.ID+"`") {
			t.Errorf("docs/reports.md does not name %s", m.ID)
		}
		for _, path := range m.Paths {
			if path != "" && !metrics.IsQuantity(path) {
				t.Errorf("text at %s would pass as unmeasured", path)
			}
		}
	}
	for _, path := range []string{"", "sdk", "renderer", "memory_delta.nodes"} {
		if metrics.IsQuantity(path) {
			t.Errorf("%q may hold text or a negative number", path)
		}
	}
}
