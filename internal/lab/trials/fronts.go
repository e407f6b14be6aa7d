//go:build linux

package trials

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"deckhand/internal/fault"
	"deckhand/internal/lab"
)

var (
	measureArgs = []string{"measure", fmt.Sprint("--seconds=", length), fmt.Sprint("--warmup=", warmup)}
	requests    = map[string]string{"play": "{}", "measure": fmt.Sprintf(`{"seconds":%v,"warmup":%v}`, length, warmup)}
)

func (r *Rig) byCommand(job string) Outcome {
	args := []string{job}
	if job == "measure" {
		args = measureArgs
	}
	out, err := r.ours.Command(r.t.Context(), args...).CombinedOutput()
	return Outcome{Passed: err == nil, Text: string(out)}
}

var failingVerdict = regexp.MustCompile(`(?m)^(Verdict: )?(FAIL|ERROR)\b`)

func (r *Rig) byTool(job string) Outcome {
	answer := r.mcp.Call(job, requests[job])
	return Outcome{Passed: !answer.IsError && !failingVerdict.MatchString(answer.Text), Text: answer.Text}
}

// pageJob is a job as the page hears of it.
type pageJob struct {
	ID     int
	Ended  time.Time
	Error  *fault.Error
	Result struct{ Unmet bool }
}

// byPage does what the page's button does, and follows the state that the page shows.
func (r *Rig) byPage(job string) Outcome {
	ctx := r.t.Context()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.ui.Origin+"/api/jobs/"+job,
		strings.NewReader(requests[job]))
	lab.Must(r.t, err)
	request.Header.Set("Authorization", "Bearer "+r.ui.Secret)
	response, err := http.DefaultClient.Do(request)
	lab.Must(r.t, err)
	lab.Must(r.t, response.Body.Close())
	if response.StatusCode != http.StatusOK {
		r.t.Fatalf("the page answered %s", response.Status)
	}

	//nolint:bodyclose // the socket takes the body over
	socket, _, err := websocket.Dial(ctx, r.ui.Origin+"/api/state", &websocket.DialOptions{HTTPHeader: request.Header})
	lab.Must(r.t, err)
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(-1)
	var lines []string
	for {
		var update struct {
			State struct{ Jobs []pageJob }
			Lines map[int][]string
		}
		lab.Must(r.t, wsjson.Read(ctx, socket, &update))
		last := update.State.Jobs[len(update.State.Jobs)-1]
		lines = append(lines, update.Lines[last.ID]...)
		if !last.Ended.IsZero() {
			return Outcome{Passed: last.Error == nil && !last.Result.Unmet, Text: strings.Join(lines, "\n")}
		}
	}
}
