package web

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"deckhand/internal/lab"
)

// Each open page refreshes every second, and what it read before a job's end must not undo what the job changed.
func TestAnOlderRefreshNeverReplacesANewerOne(t *testing.T) {
	withPage(t, func(p page) {
		var pages sync.WaitGroup
		var done atomic.Bool
		defer pages.Wait()
		defer done.Store(true)
		for range 4 {
			pages.Go(func() {
				for !done.Load() {
					p.server.refresh()
				}
			})
		}
		for round := range 100 {
			name := fmt.Sprint("Round ", round)
			file := fmt.Sprintf(`{"games": [{"id": "Sky", "name": %q, "folder": "build", "run": "./sky.sh"}]}`, name)
			lab.WriteFiles(p.T, p.server.Dir, map[string]string{"deckhand.json": file})
			p.server.refresh()
			for range 20 {
				if shown, _, _ := p.server.read(nil); !strings.Contains(string(shown), name) {
					p.Fatalf("after the change to %q, the page shows %s", name, shown)
				}
				runtime.Gosched()
			}
		}
	})
}
