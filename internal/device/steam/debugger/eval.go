//go:build linux

package debugger

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
)

// describe turns any value into JSON, where the protocol's own way fails on cycles and BigInts and empties Maps.
//
//go:embed describe.js
var describe string

// remote is a value that stays in the page.
type remote struct {
	Value               json.RawMessage `json:"value,omitempty"`
	UnserializableValue string          `json:"unserializableValue,omitempty"`
	ObjectID            string          `json:"objectId,omitempty"`
	Description         string          `json:"description,omitempty"`
}

type outcome struct {
	Result           remote
	ExceptionDetails *struct {
		Text      string
		Exception remote
	}
}

// Eval runs a script as DevTools' console does, and gives the value of its last statement once that has settled.
func (d Debugger) Eval(ctx context.Context, request api.EvalRequest) (result api.Evaluation, err error) {
	address, targets, err := d.list(ctx)
	if err != nil {
		return result, err
	}
	target, err := choose(targets, request.Target)
	if err != nil {
		return result, err
	}
	greeting, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	p, err := attach(greeting, address, target.ID)
	if err != nil {
		return result, lost(ctx, err)
	}
	defer p.close()
	// That the page answers now also shows that a hang later on is our script's.
	var home outcome
	if err := p.call(greeting, "Runtime.evaluate", object{"expression": "({})"}, &home); err != nil {
		return result, lost(ctx, err)
	}

	limit := cmp.Or(request.Limit, api.EvalLimit)
	running, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	result, err = p.evaluate(running, request.Expression, home.Result.ObjectID)
	result.Target = target.Title
	switch {
	case err == nil || fault.Is(err, fault.ScriptFailed):
		return result, err
	case running.Err() == nil:
		return result, lost(ctx, err)
	}
	what := "its promise never settled, and whatever it started may go on"
	if p.interrupt() {
		what = "it kept Steam's interface busy, and was stopped"
	}
	return result, cmp.Or(ctx.Err(), error(fault.New(fault.ScriptTimeout, "the script gave no value in %v: %s", limit, what).
		Fix("Make sure that it ends, or allow it more time.")))
}

func (p *page) evaluate(ctx context.Context, expression, home string) (result api.Evaluation, err error) {
	value, err := p.run(ctx, "Runtime.evaluate", object{"expression": expression, "replMode": true})
	if err != nil {
		return result, err
	}
	value.Description = ""
	described, err := p.run(ctx, "Runtime.callFunctionOn", object{
		"functionDeclaration": describe, "objectId": home, "returnByValue": true,
		"arguments": []any{value, object{"value": api.MaxValue}},
	})
	if err != nil {
		return result, err
	}
	err = json.Unmarshal(described.Value, &result)
	return result, err
}

func (p *page) run(ctx context.Context, method string, params object) (remote, error) {
	var out outcome
	params["awaitPromise"] = true
	if err := p.call(ctx, method, params, &out); err != nil || out.ExceptionDetails == nil {
		return out.Result, err
	}
	thrown := out.ExceptionDetails
	return remote{}, fault.New(fault.ScriptFailed, "the script threw %.2000s", cmp.Or(thrown.Exception.Description, string(thrown.Exception.Value), thrown.Text)).
		Fix("Correct the script. Steam's calls change with its updates, so test for each before using it.")
}

// interrupt stops a script that holds the page. In a page that is idle, the protocol would stop Steam's next script instead.
func (p *page) interrupt() (wasBusy bool) {
	ask := func(method string, params object) error {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		return p.call(ctx, method, params, &outcome{})
	}
	if wasBusy = errors.Is(ask("Runtime.evaluate", object{"expression": "0"}), context.DeadlineExceeded); wasBusy {
		_ = ask("Runtime.terminateExecution", object{})
	}
	return wasBusy
}
