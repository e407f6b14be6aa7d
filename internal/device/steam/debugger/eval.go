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

// remoteObject is a value that stays in the page.
type remoteObject struct {
	Value               json.RawMessage `json:"value,omitempty"`
	UnserializableValue string          `json:"unserializableValue,omitempty"`
	ObjectID            string          `json:"objectId,omitempty"`
	Description         string          `json:"description,omitempty"`
}

type outcome struct {
	Result           remoteObject
	ExceptionDetails *struct {
		Text      string
		Exception remoteObject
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
	attaching, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	p, err := attach(attaching, address, target.ID)
	if err != nil {
		return result, lost(ctx, err)
	}
	defer p.close()
	// describe needs an object to be called on. An answer now also shows that a later hang is our script's.
	var receiver outcome
	if err := p.call(attaching, "Runtime.evaluate", object{"expression": "({})"}, &receiver); err != nil {
		return result, lost(ctx, err)
	}

	limit := cmp.Or(request.Limit, api.EvalLimit)
	running, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	result, err = p.evaluate(running, request.Expression, receiver.Result.ObjectID)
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
	if ctx.Err() != nil {
		return result, ctx.Err()
	}
	return result, fault.New(fault.ScriptTimeout, "the script gave no value in %v: %s", limit, what).
		Fix("Make sure that it ends, or allow it more time.")
}

func (p *page) evaluate(ctx context.Context, expression, receiver string) (result api.Evaluation, err error) {
	value, err := p.run(ctx, "Runtime.evaluate", object{"expression": expression, "replMode": true})
	if err != nil {
		return result, err
	}
	value.Description = ""
	described, err := p.run(ctx, "Runtime.callFunctionOn", object{
		"functionDeclaration": describe, "objectId": receiver, "returnByValue": true,
		"arguments": []any{value, object{"value": api.MaxValue}},
	})
	if err != nil {
		return result, err
	}
	err = json.Unmarshal(described.Value, &result)
	return result, err
}

func (p *page) run(ctx context.Context, method string, params object) (remoteObject, error) {
	var out outcome
	params["awaitPromise"] = true
	if err := p.call(ctx, method, params, &out); err != nil || out.ExceptionDetails == nil {
		return out.Result, err
	}
	thrown := out.ExceptionDetails
	text := cmp.Or(thrown.Exception.Description, string(thrown.Exception.Value), thrown.Text)
	return remoteObject{}, fault.New(fault.ScriptFailed, "the script threw %.2000s", text).
		Fix("Correct the script. Steam's calls change with its updates, so test for each before using it.")
}

// interrupt stops a script that holds the page.
// In a page that is idle, the protocol would stop Steam's next script instead.
func (p *page) interrupt() (wasBusy bool) {
	ask := func(method string, params object) error {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		return p.call(ctx, method, params, &outcome{})
	}
	wasBusy = errors.Is(ask("Runtime.evaluate", object{"expression": "0"}), context.DeadlineExceeded)
	if wasBusy {
		_ = ask("Runtime.terminateExecution", object{})
	}
	return wasBusy
}
