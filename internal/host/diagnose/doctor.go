package diagnose

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
)

// Level is how much a finding matters.
type Level string

// The levels, from the least.
const (
	OK      Level = "ok"
	Note    Level = "note"    // worth knowing
	Warning Level = "warning" // something does not work, or soon will not
	Problem Level = "problem" // it stands in the way, or is unsafe
)

// The areas that findings belong to, in their order.
const (
	AreaLink         = "link"
	AreaCapabilities = "capabilities"
	AreaSteam        = "steam"
)

// Finding is the outcome of one check. Unless it is OK, it has evidence and a remedy.
type Finding struct {
	Area     string   `json:"area"`
	Check    string   `json:"check"` // a name for scripts; a check can have several findings
	Level    Level    `json:"level"`
	Summary  string   `json:"summary"`
	Backend  string   `json:"backend,omitempty"` // that a capability would use
	Evidence []string `json:"evidence"`
	Remedy   string   `json:"remedy,omitempty"`
}

// Checkup is all that doctor found.
type Checkup struct {
	Deck      *session.Name `json:"deck"` // nil if none is paired
	Reachable bool          `json:"reachable"`
	Problems  int           `json:"problems"`
	Warnings  int           `json:"warnings"`
	Findings  []Finding     `json:"findings"`
	Bundle    string        `json:"bundle,omitempty"` // the file that was written
}

// DoctorRequest may ask for an archive to attach to a bug report.
type DoctorRequest struct {
	Bundle  string // a .zip file
	Version string // of deckhand, for the archive

	NoPowerSave bool // first turn off the Deck's Wi-Fi power saving
}

// facts is what the checks go by.
type facts struct {
	api.Examination
	RoundTrip time.Duration     `json:"round_trip_ns"`
	Skew      time.Duration     `json:"clock_skew_ns"`
	Calls     api.Capability    `json:"debugger_calls"`
	Missing   []string          `json:"missing_calls"`
	logs      map[string]string // the last day's lines that match logPatterns, by name
}

// Doctor checks the link, our capabilities and Steam's health, and changes nothing unasked.
// A Deck that cannot be reached is a finding, and so is a nil one, which means that none is paired.
func Doctor(ctx context.Context, deck *session.Session, request DoctorRequest, report progress.Func) (Checkup, error) {
	if err := checkBundleName(request.Bundle); err != nil {
		return Checkup{}, err
	}
	var checkup Checkup
	if request.NoPowerSave && deck != nil {
		change, err := TurnOffPowerSave(ctx, deck, report)
		if err != nil {
			return checkup, err
		}
		checkup.Findings = []Finding{change}
	}
	var known *facts
	var err error
	if deck == nil {
		checkup.Findings = unpaired()
	} else {
		checkup.Deck = new(deck.Name())
		if known, err = examine(ctx, deck, report); err != nil {
			checkup.Findings = append(checkup.Findings, unreached(ctx, deck.Deck, fault.From(err))...)
		} else {
			checkup.Reachable = true
			checkup.Findings = append(checkup.Findings, known.judge()...)
		}
	}
	for _, finding := range checkup.Findings {
		switch finding.Level {
		case Problem:
			checkup.Problems++
		case Warning:
			checkup.Warnings++
		}
	}
	if ctx.Err() != nil || request.Bundle == "" {
		return checkup, ctx.Err()
	}
	err = writeBundle(ctx, deck, request, checkup, known, report)
	checkup.Bundle = request.Bundle
	return checkup, err
}

// examineLimit is for an agent that is stuck on a drive that no longer answers.
const examineLimit = 45 * time.Second

func examine(ctx context.Context, deck *session.Session, report progress.Func) (*facts, error) {
	if _, err := deck.Agent(ctx, report); err != nil {
		return nil, err
	}
	stuck := fault.New(fault.Failed, "the Deck is connected, but did not finish looking at itself in %v", examineLimit).
		Fix("A drive or card may have stopped answering. See `deckhand shell -- journalctl -k -n 50`.")
	ctx, cancel := context.WithTimeoutCause(ctx, examineLimit, stuck)
	defer cancel()

	f := &facts{logs: map[string]string{}}
	start := time.Now()
	clock, err := session.Do(ctx, deck, api.Clock, api.None{}, nil, report)
	if err != nil {
		return nil, err
	}
	f.RoundTrip = time.Since(start)
	f.Skew = clock.Sub(start.Add(f.RoundTrip / 2))

	var asking sync.WaitGroup
	var mutex sync.Mutex
	for name, pattern := range logPatterns {
		asking.Go(func() {
			request := api.SteamLogsRequest{Names: []string{name}, Since: "24h", Pattern: pattern, Lines: 200}
			if logs, _ := Logs(ctx, deck, request, report); len(logs) > 0 { // a missing log is no fault
				mutex.Lock()
				defer mutex.Unlock()
				f.logs[name] = logs[0].Text
			}
		})
	}
	defer asking.Wait()
	if f.Examination, err = session.Do(ctx, deck, api.Examine, api.None{}, nil, report); err != nil {
		return nil, err
	}
	if f.Debugger.State == api.DebuggerListening {
		var features struct{ Missing []string }
		answer, err := RunSnippet(ctx, deck, SnippetRequest{Name: "features"}, report)
		_ = json.Unmarshal(answer, &features)
		f.Calls = api.CapabilityOf("devtools", err)
		f.Missing = features.Missing
	}
	return f, nil
}

func (f *facts) judge() []Finding {
	return slices.Concat(
		inArea(AreaLink, f.link(), f.wifi(), f.clock(), f.agent()),
		inArea(AreaCapabilities, f.capabilities()...),
		inArea(AreaSteam, f.health()...))
}

// inArea places findings, and drops the empty ones of checks that had nothing to say.
func inArea(area string, findings ...Finding) (placed []Finding) {
	for _, f := range findings {
		if f.Check != "" {
			f.Area = area
			f.Evidence = orEmpty(f.Evidence)
			placed = append(placed, f)
		}
	}
	return placed
}

func found(check string, level Level, format string, args ...any) Finding {
	return Finding{Check: check, Level: level, Summary: printable(fmt.Sprintf(format, args...))}
}

func (f Finding) because(evidence ...string) Finding {
	for _, line := range evidence {
		if line != "" {
			f.Evidence = append(f.Evidence, printable(line))
		}
	}
	return f
}

func (f Finding) fix(remedy string) Finding {
	f.Remedy = remedy
	return f
}

func (f Finding) from(failure *fault.Error) Finding {
	return f.because(failure.Message).fix(failure.Remedy)
}
