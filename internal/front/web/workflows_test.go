package web

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/decks"
	"deckhand/internal/host/jobs"
	"deckhand/internal/host/session/sessiontest"
	"deckhand/internal/lab"
)

// page makes the requests of a browser, to a server that has one Deck and one project.
type page struct {
	*testing.T
	server *Server
	deck   *sessiontest.Deck
}

func withPage(t *testing.T, test func(page)) {
	lab.EmptyHome(t)
	sessiontest.Run(t, func(t *testing.T, deck *sessiontest.Deck) {
		s := &Server{
			Options: Options{Dir: sessiontest.Project(t).Root, Deck: decks.LocalName},
			ctx:     t.Context(), state: pageState{decks: map[string]*deckState{}},
		}
		deck.Join(&s.sessions)
		t.Cleanup(s.jobs.Wait)
		test(page{t, s, deck})
		synctest.Wait() // for the status that a job's end asks for
	})
}

func (p page) post(path, form string, status int) {
	p.Helper()
	answer := httptest.NewRecorder()
	p.server.routes().ServeHTTP(answer, httptest.NewRequest(http.MethodPost, path, strings.NewReader(form)))
	if answer.Code != status {
		p.Fatalf("%s gave %d, want %d: %s", path, answer.Code, status, answer.Body)
	}
}

// press waits for the job that a button starts.
func (p page) press(action, form string) jobs.State[activity] {
	p.Helper()
	p.post("/api/jobs/"+action, form, http.StatusOK)
	return p.lastJob()
}

func (p page) lastJob() jobs.State[activity] {
	p.server.jobs.Wait()
	all := p.server.jobs.List()
	return all[len(all)-1]
}

func TestADeckHasOneJobWhichCanBeCancelled(t *testing.T) {
	withPage(t, func(p page) {
		p.post("/api/jobs/measure", `{"args": "--name 'Zoë B'"}`, http.StatusOK)
		p.post("/api/jobs/measure", `{}`, http.StatusConflict)
		time.Sleep(5 * time.Second)
		p.post("/api/cancel/1", ``, http.StatusOK)
		if job := p.lastJob(); job.Error == nil || job.Error.Code != fault.Cancelled {
			p.Errorf("%+v", job)
		}
		if got := p.deck.History(); !slices.Equal(got, []string{"launch --name Zoë B", "stop"}) {
			p.Errorf("the Deck did %q", got)
		}
	})
}

func TestAJobShowsItsVerdict(t *testing.T) {
	withPage(t, func(p page) {
		p.press("measure", `{"save_as": "baseline"}`)
		if job := p.press("measure", `{}`); job.Error != nil || job.Result.Unmet || job.Result.Text == "" {
			p.Errorf("a pass: %+v", job)
		}
		p.deck.OnMeasure = func(m *api.Recording) { m.Frames = sessiontest.Steady(time.Second/40, m.Elapsed) }
		if job := p.press("measure", `{}`); job.Error != nil || !job.Result.Unmet {
			p.Errorf("a regression: %+v", job)
		}
		p.deck.OnMeasure = func(m *api.Recording) { m.Conditions.RefreshHz = 90 }
		if job := p.press("measure", `{}`); job.Error == nil || job.Error.Code != fault.NotComparable {
			p.Errorf("other conditions: %+v", job)
		}
	})
}

func TestFlagsAreNamedAsThePageHasThem(t *testing.T) {
	withPage(t, func(p page) {
		for form, want := range map[string]string{
			`{"seconds": 0.1}`:    `"Measure for" is 0.1`,
			`{"warmup": -1}`:      `"Warm up for" is -1`,
			`{"source": "guess"}`: `the command line's --source is "guess"`,
		} {
			if job := p.press("measure", form); job.Error == nil || !strings.HasPrefix(job.Error.Message, want) {
				p.Errorf("%s gave %v", form, job.Error)
			}
		}
	})
}

func TestARecordingGoesOnUntilItIsSavedOrDiscarded(t *testing.T) {
	withPage(t, func(p page) {
		lab.WriteFiles(p, filepath.Join(p.server.Dir, "flows"), map[string]string{"one.flow": "launch\n"})
		p.press("record", `{}`)
		for _, name := range []string{"empty", "a/b"} {
			p.post("/api/recording?name="+name, ``, http.StatusBadRequest)
		}
		if job := p.press("play", `{}`); job.Error == nil || job.Error.Code != fault.Busy {
			p.Errorf("Play during the recording: %+v", job)
		}
		if job := p.press("launch", `{}`); job.Error != nil {
			p.Errorf("Restart during the recording: %v", job.Error)
		}

		p.post("/api/recording", ``, http.StatusOK)
		synctest.Wait()
		if job := p.press("play", `{}`); job.Error != nil || job.Result.Unmet {
			p.Errorf("Play afterwards: %+v", job)
		}
	})
}

func TestTheSameRequestTwiceIsOneJobAndNoError(t *testing.T) {
	withPage(t, func(p page) {
		p.post("/api/jobs/measure", `{}`, http.StatusOK)
		if job := p.press("measure", `{}`); job.ID != 1 || job.Error != nil {
			p.Errorf("%+v", job)
		}
	})
}

func TestAnotherProjectsGameIsNotRemoved(t *testing.T) {
	withPage(t, func(p page) {
		p.deck.Owner = api.Origin{Name: "Sea", Folder: "/elsewhere"}
		if job := p.press("remove?game=Sky", `{}`); job.Error == nil || job.Error.Code != fault.OtherProject {
			p.Errorf("got %+v", job)
		}
	})
}

func TestTheStatusIsFreshWhenAJobHasFailed(t *testing.T) {
	withPage(t, func(p page) {
		api.Status.Handle(p.deck.Server,
			func(context.Context, api.None, api.Stream[api.None]) (status api.DeckStatus, _ error) {
				if p.deck.Running() {
					status.Running = []string{"Sky"}
				}
				return status, nil
			})
		running := func() bool { return len(p.server.state.deck(decks.LocalName).status.Running) > 0 }
		if p.press("launch", `{}`); !running() {
			p.Fatal("the launch went unnoticed")
		}
		p.deck.Exit(1)
		if job := p.press("measure", `{"seconds": 0.1}`); job.Error == nil || running() {
			p.Errorf("the game still counts as running after %+v", job)
		}
	})
}
