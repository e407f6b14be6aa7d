//go:build linux

package debugger

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
)

const (
	answerLimit = 10 * time.Second // for what involves no script of the user's
	sharedTitle = "SharedJSContext"
)

// web uses no proxy and follows no redirect.
var web = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Targets lists the pages of Steam's interface.
func (d Debugger) Targets(ctx context.Context) ([]api.Target, error) {
	_, targets, err := d.list(ctx)
	return targets, err
}

func (d Debugger) list(ctx context.Context) (address string, targets []api.Target, err error) {
	found, err := d.address()
	if err != nil {
		return "", nil, err
	}
	address = found.String() // Linux takes the unspecified address for loopback
	limited, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(limited, http.MethodGet, "http://"+address+"/json", nil)
	if err != nil {
		return "", nil, err
	}
	response, err := web.Do(request)
	if err != nil {
		return "", nil, lost(ctx, err)
	}
	defer response.Body.Close()
	if err := json.NewDecoder(io.LimitReader(response.Body, 4<<20)).Decode(&targets); err != nil {
		return "", nil, lost(ctx, fmt.Errorf("its list of pages came as %s: %w", response.Status, err))
	}
	return address, targets, nil
}

// choose prefers a whole id or title to a part, as "Steam" is both a title and a part of most.
func choose(targets []api.Target, wanted string) (api.Target, error) {
	has := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(wanted)) }
	tests := []func(api.Target) bool{
		func(t api.Target) bool { return t.ID == wanted || strings.EqualFold(t.Title, wanted) },
		func(t api.Target) bool { return has(t.Title) },
		func(t api.Target) bool { return has(t.URL) },
	}
	if wanted == "" || strings.EqualFold(wanted, sharedTitle) {
		// A page of the web can give itself any title, so Steam's own address counts first.
		titles := []string{sharedTitle, "Steam Shared Context presented by Valve™", "Steam", "SP"}
		wanted = sharedTitle
		tests = []func(api.Target) bool{
			func(t api.Target) bool {
				return slices.Contains(titles, t.Title) && strings.HasPrefix(t.URL, "https://steamloopback.host/")
			},
			func(t api.Target) bool { return t.Title == sharedTitle },
		}
	}
	for _, test := range tests {
		if i := slices.IndexFunc(targets, test); i >= 0 {
			return targets[i], nil
		}
	}
	var titles []string
	for _, target := range targets {
		titles = append(titles, target.Title)
	}
	return api.Target{}, fault.New(fault.NoTarget, "Steam has no page like %q, only %.80q", wanted, titles).
		Fix("Name one of them. If Steam has just started, try again in a few seconds.")
}

// lost explains a broken exchange, unless the caller broke it.
func lost(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fault.New(fault.DebuggerLost, "Steam's debugger went away or stopped answering: %w", err).
		Fix("Steam's interface restarts with Steam, Decky and a change of mode. Wait a few seconds and try again; a script may have run in part.")
}
