//go:build linux

package lock

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/lab"
	"deckhand/internal/progress"
)

func job(name string) api.Job { return api.Job{Token: name, By: name, WaitLimit: time.Hour} }

// Each Lock stands for the agent of another build.
func TestJobsTakeTurnsInOrder(t *testing.T) {
	home := t.TempDir()
	folder := filepath.Join(home, api.DataFolder, "lock")
	lab.WriteFiles(t, folder, map[string]string{"queue/00000000000000000001-1": ""}) // of one that was killed
	one, other := New(home), New(home)
	release, err := one.Take(t.Context(), job("first"), progress.Discard)
	lab.Must(t, err)

	turns := make(chan string)
	for i, name := range []string{"second", "third", "fourth"} {
		told := make(chan string, 4)
		go func() {
			if release, err := []*Lock{other, one}[i%2].Take(t.Context(), job(name),
				func(event progress.Event) { told <- event.Text }); err == nil {
				turns <- name
				release()
			}
		}()
		if text := <-told; !strings.Contains(text, "busy with first") {
			t.Error(text)
		}
	}
	// Another call of the job that has the Deck passes the queue, and keeps the Deck after the first has ended.
	releaseCall, err := one.Take(t.Context(), job("first"), progress.Discard)
	lab.Must(t, err)
	release()
	if _, err := other.Take(t.Context(), api.Job{}, progress.Discard); !fault.Is(err, fault.Busy) ||
		!strings.Contains(err.Error(), "with first") {
		t.Error(err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := one.Take(cancelled, job("fifth"), progress.Discard); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	releaseCall()
	if order := []string{<-turns, <-turns, <-turns}; strings.Join(order, " ") != "second third fourth" {
		t.Error(order)
	}
	if left, _ := os.ReadDir(filepath.Join(folder, "queue")); len(left) > 0 {
		t.Error(left)
	}
}
