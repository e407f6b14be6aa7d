package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"deckhand/internal/fault"
	"deckhand/internal/progress"
)

const (
	maxJobs      = 32 // whose results are kept
	maxWarnings  = 20
	newsInterval = 200 * time.Millisecond
)

// job is a call at work. It outlives its request if that would take too long.
type job struct {
	tool      string
	stateless bool
	started   time.Time
	cancel    context.CancelFunc
	done      chan struct{}
	result    *sdk.CallToolResult

	mutex    sync.Mutex
	id       int // 0 until it has outlived a request
	news     string
	warnings []string
}

// jobs are those that a client has been told of.
type jobs struct {
	running sync.WaitGroup
	mutex   sync.Mutex
	told    []*job
	last    int
}

func jobTools() []*tool {
	type args struct {
		Job int `json:"job"`
	}
	return []*tool{define("job", looks, "Wait for the result of a call that answered with a job's number. Call again while it is still running.",
		func(c *call, a args) (err error) {
			c.instead, err = c.jobs.find(a.Job)
			return err
		})}
}

// handle runs a tool as a job, and waits for it as long as a client will.
func (s *server) handle(request context.Context, t *tool, from *sdk.CallToolRequest) *sdk.CallToolResult {
	ctx, cancel := context.WithCancel(s.life)
	stateless := isStateless(from)
	j := &job{tool: t.Name, stateless: stateless, started: time.Now(), cancel: cancel, done: make(chan struct{})}
	c := &call{server: s, ctx: ctx, report: j.note, stateless: stateless}
	if stateless {
		c.ownSight = &sight{}
	}
	s.jobs.running.Go(func() {
		defer close(j.done)
		defer cancel()
		err := c.run(t, from.Params.Arguments)
		j.mutex.Lock()
		defer j.mutex.Unlock()
		j.result = c.result(err, j.warnings)
	})
	if !s.await(request, j, from) {
		return s.jobs.promise(j)
	}
	if c.instead == nil {
		return j.result
	}
	if !s.await(request, c.instead, from) {
		return s.jobs.promise(c.instead)
	}
	return c.instead.result
}

func (c *call) run(t *tool, raw json.RawMessage) (err error) {
	defer func() {
		if crash := recover(); crash != nil {
			err = fault.New(fault.Failed, "deckhand crashed: %v", crash).Fix("Please report this as a bug.")
		}
	}()
	arguments, err := t.check(raw)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(arguments, &c.where); err != nil {
		return err
	}
	if err := c.locate(); err != nil {
		return err
	}
	return t.run(c, arguments)
}

// await passes on the job's news, and its request's cancellation. It reports whether the job has ended.
func (s *server) await(request context.Context, j *job, from *sdk.CallToolRequest) bool {
	patience, tick := time.After(s.Patience), time.Tick(newsInterval)
	for told, count := "", 0.0; ; {
		select {
		case <-j.done:
			return true
		case <-request.Done():
			j.cancel()
			<-j.done
			return true
		case <-patience:
			return false
		case <-tick:
			if token, news := from.Params.GetProgressToken(), j.latest(); token != nil && news != told {
				told, count = news, count+1
				_ = from.Session.NotifyProgress(request, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: count, Message: news})
			}
		}
	}
}

func (j *job) note(event progress.Event) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	switch event.Kind {
	case progress.Bytes:
		j.news = fmt.Sprintf("Sent %s of %s", humanize.Bytes(uint64(event.Done)), humanize.Bytes(uint64(event.Total)))
	case progress.Warning:
		if len(j.warnings) < maxWarnings {
			j.warnings = append(j.warnings, fmt.Sprintf("Warning: %.1000s", event.Text))
		}
	default:
		j.news = fmt.Sprintf("%.300s", event.Text)
	}
}

func (j *job) latest() string {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.news
}

// promise gives a job a number to ask for it by, and forgets the oldest that have ended.
func (all *jobs) promise(j *job) *sdk.CallToolResult {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if j.id == 0 {
		j.id = all.number(j)
		all.told = append(all.told, j)
		newest := len(all.told) - min(len(all.told), maxJobs)
		all.told = slices.Concat(slices.DeleteFunc(slices.Clone(all.told[:newest]), (*job).ended), all.told[newest:])
	}
	text := fmt.Sprintf(`{"job":%d,"running":true}`+"\n%s is still running after %s. %s\nCall job with this number for its result, or stop with it to cancel.",
		j.id, j.tool, time.Since(j.started).Round(time.Second), j.latest())
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

// number counts within a session. Without one, a conversation outlives the server,
// and a number that it has kept must not come to mean another's job.
func (all *jobs) number(j *job) int {
	if j.stateless {
		return 1e9 + rand.IntN(1e9)
	}
	all.last++
	return all.last
}

func (j *job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

func (all *jobs) find(id int) (*job, error) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if i := slices.IndexFunc(all.told, func(j *job) bool { return j.id == id }); i >= 0 {
		return all.told[i], nil
	}
	return nil, fault.New(fault.Usage, "there is no job %d", id).Fix("Use the number from a call that was still running. Jobs end with the server.")
}
