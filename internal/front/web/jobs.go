package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"deckhand/internal/fault"
	"deckhand/internal/progress"
)

const (
	maxJobs  = 20     // that are remembered
	maxLines = 20_000 // of each
)

// job is a workflow at work, or one that has ended. The board's mutex guards it.
type job struct {
	ID      int          `json:"id"`
	Action  string       `json:"action"`
	Title   string       `json:"title"`
	Deck    string       `json:"deck"`
	Game    string       `json:"game"`
	Started time.Time    `json:"started"`
	Ended   time.Time    `json:"ended,omitzero"`
	Step    string       `json:"step"`
	Done    int64        `json:"done"` // bytes
	Total   int64        `json:"total"`
	Warned  int          `json:"warned"`
	Outcome outcome      `json:"outcome"`
	Error   *fault.Error `json:"error"`

	cancel  context.CancelFunc
	lines   []string // the last of its output. They are only appended to, so a reader needs no copy
	printed int
}

// outcome is a workflow's result in a few words.
type outcome struct {
	Text  string `json:"text"`
	Unmet bool   `json:"unmet"` // where the command would exit 1
}

// work is what a job does.
type work func(context.Context, progress.Func) (outcome, error)

// begin runs a job, which outlives the page that asked for it. A Deck has one at a time, so a double click does no harm.
func (s *Server) begin(j *job, do work) (err error) {
	ctx, cancel := context.WithCancel(s.life)
	b := &s.board
	b.change(func() {
		if i := slices.IndexFunc(b.jobs, func(other *job) bool { return other.Deck == j.Deck && other.Ended.IsZero() }); i >= 0 {
			err = fault.New(fault.Busy, "%q is still running", b.jobs[i].Title).Fix("Wait for it, or cancel it.")
			return
		}
		b.lastJob++
		j.ID, j.Started, j.cancel = b.lastJob, time.Now(), cancel
		b.jobs = slices.DeleteFunc(append(b.jobs, j), func(old *job) bool { return old.ID <= j.ID-maxJobs && !old.Ended.IsZero() })
	})
	if err != nil {
		cancel()
		return err
	}
	s.working.Go(func() {
		defer cancel()
		result, err := do(ctx, func(event progress.Event) { b.change(func() { j.note(event) }) })
		// A page that sees the end also sees what the job changed.
		if s.survey(); j.Deck != "" && err == nil {
			s.ask(ctx, j.Deck)
		}
		b.change(func() { j.end(result, err) })
	})
	return nil
}

func (j *job) note(event progress.Event) {
	switch event.Kind {
	case progress.Bytes:
		j.Done, j.Total = event.Done, event.Total
	case progress.Step:
		j.Step, j.Done, j.Total = event.Text, 0, 0
		j.print(event.Text)
	case progress.Warning:
		j.Warned++
		j.print("Warning: " + event.Text)
	default:
		j.print("  " + event.Text)
	}
}

func (j *job) end(result outcome, err error) {
	if j.Ended = time.Now(); err != nil {
		j.Error = fault.From(err)
		j.print("Error: " + j.Error.Message)
	} else {
		j.Outcome = result
		j.print(result.Text)
	}
}

func (j *job) print(line string) {
	j.lines, j.printed = append(j.lines[max(0, len(j.lines)+1-maxLines):], fmt.Sprintf("%.4000s", line)), j.printed+1
}

func (s *Server) cancelJob(r *http.Request) (any, error) {
	s.board.change(func() {
		for _, j := range s.board.jobs {
			if fmt.Sprint(j.ID) == r.PathValue("job") {
				j.Step = "Cancelling"
				j.cancel()
			}
		}
	})
	return nil, nil
}
