package engine

import (
	"context"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

const (
	// toolSilence is long, as linkers and shader compilers work in silence.
	toolSilence = 30 * time.Minute
	tryAgain    = "Correct that and try again."
)

// failureLine is a line that shows a build to have failed, and what to do about it.
type failureLine struct {
	pattern string // a regular expression
	remedy  string
}

// tool says how to read the log of a program that builds.
type tool struct {
	name     string
	failures []failureLine  // the one that explains most comes first
	success  *regexp.Regexp // outweighs a bad exit status, as editors crash on their way out
	noise    *regexp.Regexp // complaints that good builds make too
	remedy   string         // for a failure that none of the above explains
}

// toolLog is what a log has shown so far.
type toolLog struct {
	tool
	patterns  []*regexp.Regexp // of the failures
	lines     []string         // the first for each of the failures
	succeeded bool
	cause     likelyCause
}

func (r *toolLog) read(line string) {
	line = strings.TrimSpace(line)
	for i, pattern := range r.patterns {
		if strings.HasSuffix(r.lines[i], "failure:") { // the reason has a line of its own
			r.lines[i] += " " + line
		} else if r.lines[i] == "" && pattern.MatchString(line) {
			r.lines[i] = line
		}
	}
	r.succeeded = r.succeeded || r.success != nil && r.success.MatchString(line)
	if r.noise == nil || !r.noise.MatchString(line) {
		r.cause.consider(line)
	}
}

// runTool fails if the log or the exit status shows a failure. The caller checks that something was made.
func (j *job) runTool(ctx context.Context, cmd *exec.Cmd, t tool) (*toolLog, error) {
	log := &toolLog{tool: t, lines: make([]string, len(t.failures))}
	for _, failure := range t.failures {
		log.patterns = append(log.patterns, regexp.MustCompile(failure.pattern))
	}
	state, err := j.run(ctx, cmd, toolSilence, log.read)
	if err != nil {
		return nil, err
	}
	for i, line := range log.lines {
		if line == "" {
			continue
		}
		if remedy := t.failures[i].remedy; remedy != "" {
			return nil, j.failed(remedy, "%s failed: %s", t.name, line)
		}
		// A line with no remedy says only that the build failed, and an earlier line may say better why.
		if log.cause.rank > 0 {
			line = log.cause.line
		}
		return nil, j.failed(t.remedy, "%s failed: %s", t.name, line)
	}
	if !state.Success() && !log.succeeded {
		return nil, j.failed(t.remedy, "%s failed (%s): %s", t.name, state, log.cause)
	}
	return log, nil
}

var (
	complaint = regexp.MustCompile(`(?i)(^|[\s:\[])(error|err!|fatal|failed|panic)([\s:\[\]]|$)` +
		`|[a-z]Error:|not found|not recognized|undefined|no such file|permission denied`)
	harmless = regexp.MustCompile(`(?i)\bwarn(ing)?\b|\b0 (error|failed)`)
	position = regexp.MustCompile(`\.\w+(:\d+:|\(\d+(,\d+)?\))`)
)

// likelyCause finds the line that explains a failure: the first complaint about a
// place in a source file, else the first complaint, else the last line.
type likelyCause struct {
	line string
	rank int
}

func (c *likelyCause) consider(line string) {
	line = strings.TrimSpace(line)
	rank := 0
	if complaint.MatchString(line) && !harmless.MatchString(line) {
		rank++
		if position.MatchString(line) {
			rank++
		}
	}
	if rank > c.rank || c.rank == 0 && line != "" {
		*c = likelyCause{line, rank}
	}
}

func (c likelyCause) String() string {
	if c.line == "" {
		return "it printed nothing"
	}
	return c.line
}
