// Package glitchless tells a game to report to a Glitchless server, and checks that the server answers.
package glitchless

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Port is where the server listens by default, and where a web game expects it on localhost.
const Port = "7777"

// The arguments that the Glitchless SDK reads.
const (
	Flag       = "--glitchless"
	IntakeFlag = "--glitchless-intake="
)

// Args makes a game report to the server at intake. With none, there are none.
func Args(intake string) []string {
	if intake == "" {
		return nil
	}
	return []string{Flag, IntakeFlag + intake}
}

// Health fails unless a server answers within the limit. It uses no proxy, as games use none.
func Health(ctx context.Context, server string, limit time.Duration) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(server, "/")+"/v1/health", nil)
	if err != nil {
		return err
	}
	client := http.Client{Timeout: limit, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if failure, failed := errors.AsType[*url.Error](err); failed && failure.Timeout() {
		return fmt.Errorf("no answer within %s", limit)
	} else if failed {
		return failure.Err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("/v1/health answered %s", response.Status)
	}
	return nil
}
