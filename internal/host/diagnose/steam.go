// Package diagnose looks into a Deck and its Steam, and says what is wrong and what to do.
// The agent gathers the facts.
package diagnose

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
	"deckhand/internal/redact"
)

// Targets lists the pages of Steam's interface.
func Targets(ctx context.Context, deck *session.Session, report progress.Func) ([]api.Target, error) {
	targets, err := session.Do(ctx, deck, api.SteamTargets, api.None{}, nil, report)
	redactor := redact.Credentials()
	for i, target := range targets {
		targets[i].Title = redactor.Text(target.Title)
		targets[i].URL = redactor.Text(target.URL)
	}
	return orEmpty(targets), withoutCredentials(err)
}

// Value is what a script gave, without the credentials that could be recognised in it.
type Value struct {
	Target    string          `json:"target"`
	Value     json.RawMessage `json:"value"`
	Truncated bool            `json:"truncated"`
}

// Eval runs JavaScript in Steam's interface, where it can do whatever the signed-in user can.
func Eval(ctx context.Context, deck *session.Session, request api.EvalRequest, report progress.Func) (Value, error) {
	switch {
	case strings.TrimSpace(request.Expression) == "":
		return Value{}, fault.New(fault.Usage, "there is no script to run").
			Fix("Give an expression, such as Object.keys(SteamClient).")
	case len(request.Expression) > api.MaxScript:
		return Value{}, fault.New(fault.Usage, "the script is longer than 1 MiB").Fix("Send it in parts.")
	case request.Limit < 0 || request.Limit > time.Hour:
		return Value{}, fault.New(fault.Usage, "a script cannot be given %v", request.Limit).Fix("Allow it up to 1h.")
	}
	result, err := session.Do(ctx, deck, api.SteamEval, request, nil, report)
	if err == nil && !json.Valid([]byte(result.JSON)) {
		err = fault.New(fault.ScriptFailed, "the page did not give the value as JSON").
			Fix("Something has replaced its JSON.stringify. Restart Steam.")
	}
	if err != nil {
		return Value{}, withoutCredentials(err)
	}
	redactor := redact.Credentials()
	return Value{redactor.Text(result.Target), redactor.JSON([]byte(result.JSON)), result.Truncated}, nil
}

// withoutCredentials is for an error that quotes a page, as what a script throws may be a token.
func withoutCredentials(err error) error {
	if failure, known := errors.AsType[*fault.Error](err); known {
		failure.Message = redact.Credentials().Text(failure.Message)
	}
	return err
}

// Debugger gives the state of Steam's debugger, after turning it on or off for Steam's next start if that is asked.
func Debugger(
	ctx context.Context, deck *session.Session, request api.DebuggerRequest, report progress.Func,
) (api.Debugger, error) {
	return session.Do(ctx, deck, api.SetDebugger, request, nil, report)
}

// orEmpty makes an empty list [] in JSON.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }
